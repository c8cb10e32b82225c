package infer

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ivbounds/ivbounds/table"
)

// Scores that gain in every class are all taken. Those that lose are given up after the first few.
func TestASourceIsGivenUpOnlyIfItLoses(t *testing.T) {
	l := layout{shape: table.Shape{Arms: 3, Treatments: 3, Outcomes: 3}, strata: 12}
	x := must(analyse(l.random(rand.New(rand.NewPCG(31, 1)), 500)).dealt(t.Context()))
	for _, c := range []struct {
		gain          float64
		solved, taken int
	}{{1, l.strata, 1}, {-1, 3, 0}} {
		solved, others := 0, slices.Repeat([][]float64{make([]float64, x.size())}, l.strata)
		chosen := x.better(&x.folds[0], classFit, func(int) []float64 {
			solved++
			return slices.Repeat([]float64{c.gain}, x.size())
		}, others)
		if solved != c.solved || slices.ContainsFunc(chosen, func(scores []float64) bool { return scores[0] != float64(c.taken) }) {
			t.Errorf("%+v: solved %d classes, and chose %v", c, solved, chosen)
		}
	}
}

// In a population of few types, the outcomes of a third treatment show who switches between the other two.
func TestAReversalKeepsATreatmentsOutcomesApart(t *testing.T) {
	rng, shape := rand.New(rand.NewPCG(35, 1)), table.Shape{Arms: 4, Treatments: 3, Outcomes: 3}
	for range 20 {
		counts := slices.Repeat([]int64{1e9}, shape.Cells())
		for range 4 {
			has, people := rng.Perm(shape.Outcomes), rng.Int64N(1e12)
			for z := range shape.Arms {
				x := rng.IntN(shape.Treatments)
				counts[(z*shape.Treatments+x)*shape.Outcomes+has[x]] += people
			}
		}
		a := analyse(must(table.FromCounts(shape, counts...)))
		lower, upper := must(a.Bound(t.Context(), parse(ace))).Floats()
		checkEnds(t, must(a.Interval(t.Context(), parse(ace), CrossFit, 0.95)), lower, upper, 1e-3)
	}
}

func TestOnlyLargeProgramsTakeFewerDeals(t *testing.T) {
	deals := func(shape table.Shape) (dealt, kept int) {
		a := analyse(layout{shape: shape, strata: 4}.random(rand.New(rand.NewPCG(32, 1)), 500))
		x := must(a.dealt(t.Context()))
		flow := must(a.program.Flow(parse(rr), x.cells))
		return len(x.folds) / foldsInDeal, len(a.affordable(x, flow, x.tablesSolved(flow)).folds) / foldsInDeal
	}
	if dealt, kept := deals(table.Shape{Arms: 3, Treatments: 2, Outcomes: 2}); dealt != mostDeals || kept != dealt {
		t.Errorf("a small shape keeps %d of %d deals", kept, dealt)
	}
	if dealt, kept := deals(table.Shape{Arms: 5, Treatments: 4, Outcomes: 2}); kept < 1 || kept >= dealt {
		t.Errorf("a large shape keeps %d of %d deals", kept, dealt)
	}
}

// The range must hold that of the strata themselves, and for the usual targets be no wider.
func TestTheWholeRangeOfManyStrata(t *testing.T) {
	a := analyse(layout{shape: table.Binary, strata: 300}.random(rand.New(rand.NewPCG(33, 1)), 50))
	own := must(a.program.Within(nil))
	for question, slack := range map[string]float64{att: 0, "E[Y | Z = 1] - E[Y(X=0)]": 1} {
		lower, upper, err := a.wholeRange(t.Context(), parse(question))
		least, greatest := must(own.Bound(t.Context(), parse(question))).Floats()
		if err != nil || lower > least || upper < greatest || !near(lower, least, slack) || !near(upper, greatest, slack) {
			t.Errorf("%s: got %v to %v, want %v to %v (%v)", question, lower, upper, least, greatest, err)
		}
	}
}
