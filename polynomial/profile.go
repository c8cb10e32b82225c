package polynomial

import (
	"cmp"
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/ivbounds/ivbounds/polynomial/internal/newton"
	"github.com/ivbounds/ivbounds/query"
)

// Profile returns the least and greatest values of a question over the populations whose
// deviance is within rise of the best fit's. It searches locally, from that fit and
// from the witnesses of from, which is the result for the same counts or for their fit.
func Profile(ctx context.Context, p Problem, question query.Expr, from *Result, rise float64) (lower, upper float64, err error) {
	l, err := newLikelihood(p, question, false)
	if err != nil {
		return 0, 0, err
	}
	part := l.Parts()[0]
	best, err := l.maximise(ctx, part)
	if err != nil {
		return 0, 0, err
	}
	var ends [2]float64
	var both sync.WaitGroup
	for i, sign := range [...]float64{1, -1} {
		both.Go(func() {
			starts := [][]float64{best}
			if from.witnesses[i] != nil {
				starts = append(starts, l.settle(ctx, part, l.resembling(from.witnesses[i])))
			}
			ends[i] = sign * l.follow(ctx, *part, starts, sign, rise)
		})
	}
	both.Wait()
	if math.IsNaN(ends[0]+ends[1]) && !math.IsInf(ends[0], 0) {
		return 0, 0, cmp.Or(ctx.Err(), ErrNoFit)
	}
	return ends[0], ends[1], ctx.Err()
}

// follow returns the least of sign times the question while the deviance stays within rise of
// that at the first start. It minimises half the deviance plus a multiple of the question, and
// seeks the multiple that spends the rise. Every multiple gives a bound, by weak duality.
func (l *likelihood) follow(ctx context.Context, part newton.Problem, starts [][]float64, sign, rise float64) float64 {
	const maxTries, closeEnough, feasible = 12, 0.03, 1e-5
	base := part.Loss(part.At(starts[0]))
	unit := l.question.unit()
	value := func(at newton.Point) float64 { return sign * at.Value(part.Num) / at.Value(part.Den) }
	pull, tooWeak, tooStrong := math.Sqrt(rise*l.size)/unit, 0.0, math.Inf(1)
	bound := math.NaN()
	for try := 0; try < maxTries && ctx.Err() == nil; try++ {
		part.Pull = sign * pull / l.size
		least, spent := math.Inf(1), 0.0
		var winner []float64
		for _, start := range starts {
			at := part.Minimise(ctx, l.offBoundary(start), min(1e-3*pull*unit/l.size, 1e-3), l.precision(&part))
			deviance := 2 * l.size * (part.Loss(at) - base)
			dual := value(at) - (rise-deviance)/(2*pull)
			if part.Violation(at) < feasible && dual < least {
				least, spent, winner = dual, deviance, at.X
			}
		}
		if winner == nil {
			spent = math.Inf(1)
		} else if !(least < bound) {
			bound = least
		}
		// The bound is within this of the best that any multiple gives.
		settled := math.Abs(spent/rise-1) < closeEnough || spent < rise && rise/(2*pull) < 1e-6*unit
		if settled {
			break
		}
		if spent < rise {
			tooWeak, starts = pull, [][]float64{winner}
		} else {
			tooStrong = pull
		}
		pull *= max(0.1, min(math.Sqrt(rise/max(spent, 0)), 30))
		if pull <= tooWeak || pull >= tooStrong {
			pull = math.Sqrt(tooWeak * tooStrong)
		}
	}
	if bound < -maxRatio*unit {
		return math.Inf(-1)
	}
	return bound
}

// offBoundary moves a start a little towards the centre, from where the interior-point method can turn.
func (l *likelihood) offBoundary(x []float64) []float64 {
	share := min(1e-3, 1/l.size)
	moved := l.lawOf(0, nil)
	for j := range moved {
		moved[j] = share*moved[j] + (1-share)*x[j]
	}
	return moved
}

// resembling returns a start whose shares are those of a crowd drawn from a witness, which has cliques of its own.
func (l *likelihood) resembling(w *witness) []float64 {
	const crowd = 1000
	random := rand.New(rand.NewPCG(1, 16))
	ids := map[string]int{}
	for r := range w.system.responses {
		ids[w.system.name(r)] = r
	}
	theirs := make([]int, len(l.responses))
	for r := range theirs {
		theirs[r] = none
		if id, ok := ids[l.name(r)]; ok {
			theirs[r] = id
		}
	}
	draw := w.sampler(random)
	return l.lawOf(crowd, func(levels []int) {
		person := draw()
		for r := range levels {
			levels[r] = random.IntN(l.levelsOf(r))
			if theirs[r] != none {
				levels[r] = person[theirs[r]]
			}
		}
	})
}

// sampler returns a function that draws a person's responses, clique by clique.
func (w *witness) sampler(random *rand.Rand) func() []int {
	type entry struct {
		levels []int
		share  float64
	}
	tables := make([][]entry, len(w.Laws))
	for i, c := range w.system.cliques {
		for _, k := range slices.Sorted(maps.Keys(w.Laws[i].Shares)) {
			tables[i] = append(tables[i], entry{c.levelsAt(k), w.Laws[i].Shares[k].Float()})
		}
	}
	return func() []int {
		person := slices.Repeat([]int{none}, len(w.system.responses))
		for i, c := range w.system.cliques {
			var chosen []int
			total := 0.0
			for _, e := range tables[i] {
				fits := true
				for at, r := range c.responses {
					fits = fits && (person[r] == none || person[r] == e.levels[at])
				}
				if !fits {
					continue
				}
				total += e.share
				if random.Float64()*total <= e.share {
					chosen = e.levels
				}
			}
			for at, level := range chosen {
				person[c.responses[at]] = level
			}
		}
		return person
	}
}
