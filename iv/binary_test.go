package iv_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/table"
)

func TestPublishedBounds(t *testing.T) {
	for _, c := range []struct {
		counts       []int64
		target       iv.Target
		lower, upper float64
	}{
		{vitaminCounts, iv.ACE, -0.1946, 0.0054},
		{vitaminCounts, iv.RR, 0.8042, 1.0054},
		{lipidCounts, iv.ACE, 0.3913, 0.7792},
	} {
		b := analyzed(t, counted(t, table.Binary, c.counts), asking(c.target)).Bounds[0]
		if b.Status != bounds.Sharp || math.Abs(float64(b.Lower)-c.lower) > 1e-4 || math.Abs(float64(b.Upper)-c.upper) > 1e-4 {
			t.Errorf("%s of %v is %s, %v; published: %v to %v", c.target, c.counts, b.Status, b.Span, c.lower, c.upper)
		}
	}
}

func TestUsualEstimates(t *testing.T) {
	want := map[string]float64{
		iv.ITT:         90.0/165 - 14.0/172,
		iv.AsTreated:   78.0/101 - 26.0/236,
		iv.PerProtocol: 78.0/101 - 14.0/172,
		iv.Wald:        (90.0/165 - 14.0/172) / (101.0 / 165),
	}
	estimates := analyzed(t, counted(t, table.Binary, lipidCounts), iv.Options{}).Estimates
	if len(estimates) != len(want) {
		t.Fatalf("got %d estimates", len(estimates))
	}
	for _, e := range estimates {
		if math.Abs(float64(e.Value)-want[e.Name]) > 1e-12 || !(e.Interval.Span().Lower < e.Value && e.Value < e.Interval.Span().Upper) {
			t.Errorf("%s is %v in %v, want %v", e.Name, e.Value, e.Interval, want[e.Name])
		}
	}
}

// closedForm is Balke and Pearl's (1997) formula, and Pearl's (2003) inequalities
// (3.26) and (3.27), in integers over the product of the arms' sizes.
func closedForm(n []int64) (lower, upper *big.Rat, instrument, monotone bool) {
	sizes := [2]int64{n[0] + n[1] + n[2] + n[3], n[4] + n[5] + n[6] + n[7]}
	whole := sizes[0] * sizes[1]
	p := func(y, x, z int) int64 { return n[4*z+2*x+y] * sizes[1-z] }
	least := func(p func(y, x, z int) int64) int64 {
		return max(
			p(1, 1, 1)+p(0, 0, 0)-whole,
			p(1, 1, 0)+p(0, 0, 1)-whole,
			p(1, 1, 0)-p(1, 1, 1)-p(1, 0, 1)-p(0, 1, 0)-p(1, 0, 0),
			p(1, 1, 1)-p(1, 1, 0)-p(1, 0, 0)-p(0, 1, 1)-p(1, 0, 1),
			-p(0, 1, 1)-p(1, 0, 1),
			-p(0, 1, 0)-p(1, 0, 0),
			p(0, 0, 1)-p(0, 1, 1)-p(1, 0, 1)-p(0, 1, 0)-p(0, 0, 0),
			p(0, 0, 0)-p(0, 1, 0)-p(1, 0, 0)-p(0, 1, 1)-p(0, 0, 1))
	}
	instrument, monotone = true, true
	for x := range 2 {
		for y := range 2 {
			instrument = instrument && p(y, x, 0)+p(1-y, x, 1) <= whole
			monotone = monotone && p(y, x, x) >= p(y, x, 1-x)
		}
	}
	flipped := func(y, x, z int) int64 { return p(1-y, x, z) }
	return big.NewRat(least(p), whole), big.NewRat(-least(flipped), whole), instrument, monotone
}

// randomBinary gives tiny tables, which often lie on a boundary, as well as large and lopsided ones.
func randomBinary(random *rand.Rand) []int64 {
	for {
		counts, most := make([]int64, 8), []int64{2, 4, 30, 100_000}[random.IntN(4)]
		for i := range counts {
			if random.IntN(4) > 0 {
				counts[i] = random.Int64N(most)
			}
		}
		if slices.Max(counts[:4]) > 0 && slices.Max(counts[4:]) > 0 {
			return counts
		}
	}
}

func TestSolversMatchTheClosedForm(t *testing.T) {
	for _, name := range []string{"native", "gonum"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options, random := asking(iv.ACE, iv.Natural), rand.New(rand.NewPCG(1, 2))
			var err error
			if options.Solver, err = lp.SolverNamed(name); err != nil {
				t.Fatal(err)
			}
			var infeasible, boundary int
			for range 2000 {
				counts := randomBinary(random)
				lower, upper, instrument, monotone := closedForm(counts)
				r := analyzed(t, counted(t, table.Binary, counts), options)
				ace, natural := r.Bounds[0], r.Bounds[1]
				for i, want := range []bool{instrument, monotone} {
					if c := r.Checks[i]; c.Holds != want || (len(c.Violated) == 0) != want {
						t.Fatalf("%v: the %s check holds: %v, and violates %d", counts, c.Name, c.Holds, len(c.Violated))
					}
				}
				if !instrument {
					if infeasible++; ace.Status != bounds.Incompatible || natural.Status != bounds.Incompatible ||
						!(ace.Fitted.Lower <= ace.Fitted.Upper && natural.Fitted.Lower <= ace.Fitted.Lower && ace.Fitted.Upper <= natural.Fitted.Upper) {
						t.Fatalf("%v: nothing fits, but got %+v and %+v", counts, ace, natural)
					}
					continue
				}
				if ace.Status != bounds.Sharp || ace.Exact.Lower != lower.RatString() || ace.Exact.Upper != upper.RatString() {
					t.Fatalf("%v: got %s %v, want %v to %v", counts, ace.Status, ace.Exact, lower, upper)
				}
				if !holds(t, natural, lower) || !holds(t, natural, upper) {
					t.Fatalf("%v: the natural bounds %v are inside the sharp ones", counts, natural.Span)
				}
				// Without defiers the natural bounds are sharp (Balke and Pearl 1997).
				if monotone && *natural.Exact != *ace.Exact {
					t.Fatalf("%v: the natural bounds %v are not the sharp ones", counts, natural.Span)
				}
				boundary += indicator(slices.ContainsFunc(r.Checks[0].Inequalities, func(q effect.Inequality) bool { return q.Margin == 0 }))
			}
			if infeasible < 100 || boundary < 100 {
				t.Errorf("only %d infeasible tables and %d on the boundary", infeasible, boundary)
			}
		})
	}
}

func TestFeasibilityIsExact(t *testing.T) {
	const half = 500_000_000_000
	for past, want := range []bool{true, false} {
		counts := []int64{half + int64(past), 0, half - int64(past), 0, 0, half, half, 0}
		r := analyzed(t, counted(t, table.Binary, counts), asking(iv.ACE))
		if c := r.Checks[0]; c.Holds != want || len(c.Violated) != past {
			t.Errorf("%d past the boundary: holds is %v, with %d violated", past, c.Holds, len(c.Violated))
		}
	}
}

func TestComplianceShares(t *testing.T) {
	// Nobody is treated without being assigned to be, which fixes every share.
	want := map[string]string{"complier": "101/165", "never-taker": "64/165", "always-taker": "0", "defier": "0"}
	shares := analyzed(t, counted(t, table.Binary, lipidCounts), asking(iv.ACE)).Compliance
	if len(shares) != len(want) {
		t.Fatalf("got %d shares", len(shares))
	}
	for _, e := range shares {
		if e.Exact.Lower != want[e.Target] || e.Exact.Upper != want[e.Target] {
			t.Errorf("%s: got %v, want %s", e.Target, e.Exact, want[e.Target])
		}
	}
}
