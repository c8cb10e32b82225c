package bounds_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ivbounds/ivbounds/table"
)

// A measuredKind is a compliance type, with the beta laws of its two potential outcomes.
type measuredKind struct {
	share    float64
	takes    [2]int
	outcomes [2]distuv.Beta
}

func randomKinds(random *rand.Rand, defiers float64) []measuredKind {
	rest := 1 - defiers
	kinds := []measuredKind{{share: defiers, takes: [2]int{1, 0}}, {share: 0.6 * rest, takes: [2]int{0, 1}},
		{share: 0.25 * rest}, {share: 0.15 * rest, takes: [2]int{1, 1}}}
	for i := range kinds {
		for x := range 2 {
			kinds[i].outcomes[x] = distuv.Beta{Alpha: 1 + 9*random.Float64(), Beta: 1 + 9*random.Float64(), Src: random}
		}
	}
	return kinds
}

func drawMeasured(t *testing.T, random *rand.Rand, kinds []measuredKind, perArm int) *table.Table {
	t.Helper()
	r := &table.Records{Measurement: &table.Measurement{Highest: 1}}
	choice := distuv.NewCategorical([]float64{kinds[0].share, kinds[1].share, kinds[2].share, kinds[3].share}, random)
	for i := range 2 * perArm {
		kind := kinds[int(choice.Rand())]
		x := kind.takes[i%2]
		r.Z, r.X = append(r.Z, int32(i%2)), append(r.X, int32(x))
		r.Measurement.Values = append(r.Measurement.Values, kind.outcomes[x].Rand())
	}
	data, err := table.FromRecords(table.Numbered("Z", 2), table.Numbered("X", 2), table.Variable{}, table.Variable{}, table.Design{}, r)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// leastMean is the sharp lower bound on the mean score under treatment x, in closed form
// (Kitagawa 2021). Each arm shows some people under x. The mean is least when as many
// as can be are the same people in both, those with the highest scores first.
func leastMean(kinds []measuredKind, x int, score func(float64) float64) float64 {
	const bins = 2000
	type bin struct{ score, shared float64 }
	var all []bin
	var mean, elsewhere float64
	for i := range bins {
		y := (float64(i) + 0.5) / bins
		var mass [2][2]float64 // by treatment and arm
		for _, kind := range kinds {
			for z, took := range kind.takes {
				mass[took][z] += kind.share * kind.outcomes[took].Prob(y) / bins
			}
		}
		mean += score(y) * floats.Sum(mass[x][:])
		elsewhere += floats.Max(mass[1-x][:])
		all = append(all, bin{score(y), floats.Min(mass[x][:])})
	}
	slices.SortFunc(all, func(a, b bin) int { return cmp.Compare(b.score, a.score) })
	room := 1 - elsewhere
	for _, b := range all {
		mean -= b.score * min(b.shared, room)
		room -= min(b.shared, room)
	}
	return mean
}

func TestKnotsApproachTheSharpBounds(t *testing.T) {
	random := rand.New(rand.NewPCG(13, 14))
	up, down := func(y float64) float64 { return y }, func(y float64) float64 { return 1 - y }
	const populations = 5
	var worst, total float64
	for range populations {
		kinds := randomKinds(random, 0.25)
		r, err := newProgram(t, drawMeasured(t, random, kinds, 20_000)).Bound(t.Context(), parse(t, averageEffect))
		if err != nil {
			t.Fatal(err)
		}
		lower, upper := r.Floats()
		for _, gap := range []float64{leastMean(kinds, 1, up) + leastMean(kinds, 0, down) - 1 - lower, upper - 1 + leastMean(kinds, 1, down) + leastMean(kinds, 0, up)} {
			worst, total = max(worst, math.Abs(gap)), total+gap
		}
	}
	t.Logf("the bounds are %.4f wider on average at each end, and at worst %.4f off", total/populations/2, worst)
	if !(worst < 0.01) {
		t.Error("they are too far from the sharp bounds")
	}
}

func TestKnotsGiveTheNaturalBoundsWithoutDefiers(t *testing.T) {
	random := rand.New(rand.NewPCG(15, 16))
	const trials = 40
	differ := 0
	for range trials {
		data := drawMeasured(t, random, randomKinds(random, 0), 300)
		var seen, unseenLow, unseenHigh float64
		for i, y := range data.Records.Measurement.Values {
			switch z := data.Records.Z[i]; z {
			case data.Records.X[i]:
				seen += float64(2*z-1) * y / 300
			case 0:
				unseenLow += 1.0 / 300
			default:
				unseenHigh += 1.0 / 300
			}
		}
		lower, upper := proved(t, newProgram(t, data), averageEffect).Floats()
		if math.Abs(lower-seen+unseenLow)+math.Abs(upper-seen-unseenHigh) > 1e-9 {
			differ++
		}
	}
	if differ > 1 {
		t.Errorf("%d of %d trials have other bounds", differ, trials)
	}
}
