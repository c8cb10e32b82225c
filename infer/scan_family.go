package infer

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ivbounds/ivbounds/table"
)

// An event is a set of an arm's complete cells, as stretches of them in x, y order.
type event [3]stretch

// holds reports whether someone recorded in a cell is surely in the event.
func (e event) holds(shape table.Shape, c table.Cell) bool {
	first := c.X*shape.Outcomes + c.LowestY()
	for _, s := range e {
		if c.X >= 0 && s.from <= first && first < s.to && (c.Y >= 0 || s.to%shape.Outcomes == 0) {
			return true
		}
	}
	return false
}

// runningTotals give the total of the cells that an event holds, in constant time.
type runningTotals struct {
	outcomes int
	// complete adds up the complete cells before each place. all has too the partial ones that begin before it.
	complete, all []float64
	everyone      float64
}

func newRunningTotals(shape table.Shape, cells []table.Cell, totals []float64) runningTotals {
	places := shape.Treatments*shape.Outcomes + 1
	r := runningTotals{shape.Outcomes, make([]float64, places), make([]float64, places), floats.Sum(totals)}
	for i, c := range cells {
		if after := c.X*shape.Outcomes + c.LowestY() + 1; c.X >= 0 {
			r.all[after] += totals[i]
			if c.Y >= 0 {
				r.complete[after] += totals[i]
			}
		}
	}
	floats.CumSum(r.complete, r.complete)
	floats.CumSum(r.all, r.all)
	return r
}

func (r *runningTotals) add(weight float64, other runningTotals) {
	if r.all == nil {
		*r = runningTotals{other.outcomes, make([]float64, len(other.all)), make([]float64, len(other.all)), 0}
	}
	floats.AddScaled(r.complete, weight, other.complete)
	floats.AddScaled(r.all, weight, other.all)
	r.everyone += weight * other.everyone
}

func (r *runningTotals) of(e event) (total float64) {
	for _, s := range e {
		if s.to%r.outcomes == 0 {
			total += r.all[s.to] - r.all[s.from]
		} else {
			total += r.complete[s.to] - r.complete[s.from]
		}
	}
	return total
}

// An inequality says that nobody is in one event in some arm and in the other in a
// later arm, or in an earlier one if descending is set.
type inequality struct {
	one, other event
	descending bool
	// last is the last cell of its run of outcomes.
	last table.Cell
	// weight is its share of the family's error rate.
	weight float64
}

// newFamily lists inequalities for each treatment and run of outcomes. Whoever takes the
// treatment in two arms has one outcome, so it cannot be inside the run in one arm and outside
// it in the other (Pearl 1995). With no defiers, the treatment cannot fall either, which for
// two treatments gives the inequalities of Balke and Pearl (1997) and Kitagawa (2015).
func newFamily(shape table.Shape, monotone bool) []inequality {
	var family []inequality
	outcomes, cells, total := shape.Outcomes, shape.Treatments*shape.Outcomes, 0.0
	for _, run := range outcomeRuns(outcomes) {
		fromLowest, toHighest := run.from == 0, run.to == outcomes
		for x := range shape.Treatments {
			first, end := x*outcomes, (x+1)*outcomes
			lower, higher := stretch{0, first}, stretch{end, cells}
			add := func(descending bool, withOne, withOther stretch) {
				one := event{{first + run.from, first + run.to}, withOne}
				other := event{{first, first + run.from}, {first + run.to, end}, withOther}
				family, total = append(family, inequality{one, other, descending, table.Cell{X: x, Y: run.to - 1}, run.weight}), total+run.weight
			}
			// Those that are left out repeat another, or cannot fail.
			switch {
			case monotone:
				if x > 0 {
					add(false, higher, lower)
				}
				if end < cells && (!fromLowest || !toHighest) {
					add(true, lower, higher)
				}
			case !fromLowest || !toHighest:
				add(false, stretch{}, stretch{})
				if outcomes > 2 {
					add(true, stretch{}, stretch{})
				}
			}
		}
	}
	for i := range family {
		family[i].weight /= total
	}
	return family
}

type weightedRun struct {
	stretch
	weight float64
}

// outcomeRuns lists runs of levels, so that any other run has much the same levels as
// one of them. Each length has the same weight in all.
func outcomeRuns(levels int) []weightedRun {
	var runs []weightedRun
	for length := 1; length < levels; length += (length + 1) / 2 {
		step := (length + 2) / 3
		count := (levels-length+step-1)/step + 1
		for k := range count {
			from := min(k*step, levels-length)
			runs = append(runs, weightedRun{stretch{from, from + length}, 1 / float64(count)})
		}
	}
	return append(runs, weightedRun{stretch{0, levels}, 0.5})
}

// unshared is about the chance that a run which passes a deviate is not joined by the run most like
// it. Only that part need count in Bonferroni's sum (Worsley 1982, in the form of Efron 1997).
func unshared(levels int, deviate float64) float64 {
	const fewest, correlation = 6, 0.8
	if levels < fewest {
		return 1
	}
	return math.Erf(deviate * math.Acos(correlation) / 2 / math.Sqrt2)
}
