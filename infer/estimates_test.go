package infer

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/ivbounds/ivbounds/table"
)

var plain = Contrast{HighArm: 1, LowArm: 0, High: 1, Low: 0}

// Newcombe's interval joins two of Wilson's, which have a closed form.
func TestNewcombeMatchesWilson(t *testing.T) {
	z := normalQuantile(0.95)
	wilson := func(events, size int64) (p, below, above float64) {
		k, n := float64(events), float64(size)
		centre, half := (k+z*z/2)/(n+z*z), z*math.Sqrt(k*(n-k)/n+z*z/4)/(n+z*z)
		return k / n, k/n - centre + half, centre + half - k/n
	}
	for _, c := range [][4]int64{{56, 70, 48, 80}, {0, 10, 0, 20}, {10, 10, 0, 20}, {1, 1, 0, 1}, {3, 1e12, 0, 1e12}, {4e14, 1e15, 3e14, 1e15}} {
		got := must(analyse(binaryTable(c[3]-c[2], c[2], 0, 0, 0, 0, c[1]-c[0], c[0])).ITT(t.Context(), plain, 0.95))
		high, highBelow, highAbove := wilson(c[0], c[1])
		low, lowBelow, lowAbove := wilson(c[2], c[3])
		lower, upper := high-low-math.Hypot(highBelow, lowAbove), high-low+math.Hypot(highAbove, lowBelow)
		checkEnds(t, *got.Interval, lower, upper, 1e-6*(upper-lower))
	}
}

func TestUsualEstimates(t *testing.T) {
	data := binaryTable(lipid...)
	for _, c := range []struct {
		estimate func(*Analysis, context.Context, Contrast, float64) (*Estimate, error)
		value    float64
		people   int64
	}{
		{(*Analysis).ITT, 90.0/165 - 14.0/172, 337},
		{(*Analysis).AsTreated, 78.0/101 - 26.0/236, 337},
		{(*Analysis).PerProtocol, 78.0/101 - 14.0/172, 273},
		{(*Analysis).Wald, (90.0/165 - 14.0/172) / (101.0 / 165), 337},
	} {
		got := must(c.estimate(analyse(data), t.Context(), plain, 0.95))
		if !near(got.Value, c.value, 1e-14) || got.Participants != c.people || !got.Interval.Contains(c.value) {
			t.Errorf("got %+v, want %v from %d", got, c.value, c.people)
		}
		if must(c.estimate(analyse(binaryTable(5, 5, 0, 0, 0, 0, 0, 0)), t.Context(), plain, 0.95)) != nil {
			t.Error("one arm gave an estimate")
		}
	}
}

func TestFieller(t *testing.T) {
	wald := func(counts ...int64) Interval {
		return *must(analyse(binaryTable(counts...)).Wald(t.Context(), plain, 0.95)).Interval
	}
	checkEnds(t, wald(lipid...), 0.63623, 0.88519, 1e-5)
	checkEnds(t, wald(30, 20, 25, 25, 28, 20, 25, 27), math.Inf(-1), math.Inf(1), 0)
	if got := wald(100, 0, 0, 0, 20, 0, 80, 0); got.Lower > -0.03 || got.Upper < 0.03 {
		t.Errorf("with no events, got %+v", got)
	}
}

func TestUsualEstimatesCover(t *testing.T) {
	rng := rand.New(rand.NewPCG(10, 1))
	for _, c := range []struct {
		name                   string
		strata, size, outcomes int
		compliance, base, gain float64
		twoSample              bool
	}{
		{"rare events", 1, 100, 2, 0.8, 0, 0.02, false},
		{"a weak instrument", 1, 100, 2, 0.05, 0.3, 0.2, false},
		{"a skewed scale", 1, 25, 6, 0.7, 0.02, 0.1, false},
		{"tiny strata", 40, 2, 2, 0.7, 0.2, 0.2, false},
		{"two samples", 2, 50, 3, 0.7, 0.2, 0.2, true},
	} {
		const trials = 1000
		var itt, wald float64
		effect := c.gain * float64(c.outcomes-1)
		for range trials {
			data := must(table.New(table.Numbered("Z", 2), table.Numbered("X", 2), table.Numbered("Y", c.outcomes), table.Numbered("S", c.strata)))
			for i := range 2 * c.strata * c.size {
				draw := func() table.Cell {
					cell := table.Cell{Stratum: i / 2 % c.strata, Z: i % 2}
					if cell.Z == 1 && rng.Float64() < c.compliance {
						cell.X = 1
					}
					for range c.outcomes - 1 {
						if rng.Float64() < c.base*float64(1+cell.Stratum%2)+c.gain*float64(cell.X) {
							cell.Y++
						}
					}
					return cell
				}
				cells := []table.Cell{draw()}
				if c.twoSample {
					cells = append(cells, draw())
					cells[0].X, cells[1].Y = table.Unmeasured, table.Unmeasured
				}
				for _, cell := range cells {
					if err := data.Add(cell, 1); err != nil {
						t.Fatal(err)
					}
				}
			}
			a := analyse(data)
			if must(a.ITT(t.Context(), plain, 0.95)).Interval.Contains(effect * c.compliance) {
				itt++
			}
			e := must(a.Wald(t.Context(), plain, 0.95))
			if e == nil || e.Interval.Contains(effect) {
				wald++
			}
		}
		if t.Logf("%s: %v and %v of %d", c.name, itt, wald, trials); min(itt, wald) < 0.925*trials {
			t.Errorf("%s: too few intervals cover", c.name)
		}
	}
}
