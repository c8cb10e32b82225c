package infer

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// The sources of scores, from the steadiest.
const (
	unconfoundedFit = iota // gives the natural bounds, which are sharp if there are no defiers
	pooledFit
	classFit
	sources
)

// shared returns a source's table for all classes together.
func (f *fold) shared(source int) []float64 {
	if source == unconfoundedFit {
		return f.unconfounded
	}
	return f.pooled
}

// source returns the table that a source has for a class.
func (s *sampling) source(f *fold, class, source int) []float64 {
	if source == classFit {
		return f.fit(class)
	}
	return s.masked(f.shared(source), f.classes[class].stratum)
}

// A scoring gives the scores that one source has for a class. They are worked out only when asked for.
type scoring func(class int) []float64

// led asks only for the scores of a fold's leaders, and for each once.
func (scoresOf scoring) led(f *fold) scoring {
	known := make([][]float64, len(f.classes))
	return func(class int) []float64 {
		leader := f.classes[class].leader
		if known[leader] == nil {
			known[leader] = scoresOf(leader)
		}
		return known[leader]
	}
}

// steadiest returns the scores of the steadiest source, unless a later one's beat them.
func (s *sampling) steadiest(f *fold, from func(source int) scoring) [][]float64 {
	chosen, scoresOf := make([][]float64, len(f.classes)), from(unconfoundedFit)
	for i := range chosen {
		chosen[i] = scoresOf(i)
	}
	for source := pooledFit; source < sources && (source != classFit || len(f.classes) > 1); source++ {
		chosen = s.better(f, source, from(source), chosen)
	}
	return chosen
}

// better returns a source's scores if they beat some others, and otherwise those. It takes the
// classes that promise most first, and gives up once those so far do not beat the others together.
func (s *sampling) better(f *fold, source int, scoresOf scoring, others [][]float64) [][]float64 {
	tried := min(len(f.classes), s.classesTried())
	scores, lead := make([][]float64, 0, tried), 0.0
	for _, i := range f.byPromise {
		own := scoresOf(int(i))
		scores, lead = append(scores, own), lead+s.lead(f, int(i), source, own, others[i])
		if len(scores) >= tried && lead <= 0 {
			return others
		}
	}
	for k, i := range f.byPromise {
		others[i] = scores[k]
	}
	return others
}

// classesTried is the fewest classes on which a source is judged. It is more if they are quick to solve.
func (s *sampling) classesTried() int {
	const fewest, affordable = 3, 1 << 12
	return max(fewest, int(affordable/s.solveWork()))
}

// lead is how much more a source's scores gain on its table for a class than fitting its noise
// would. Each cell whose score they change may flatter them by about its standard error.
func (s *sampling) lead(f *fold, class, source int, own, other []float64) float64 {
	const optimism, rounding = 0.6, 1e-9
	if &own[0] == &other[0] {
		return 0
	}
	c, shares := &f.classes[class], s.source(f, class, source)
	gain, noise := 0.0, 0.0
	for k, share := range shares {
		gain += share * (own[k] - other[k] - rounding*math.Abs(other[k]))
	}
	changes := make([]float64, 0, 16)
	for sample, cells := range s.samples {
		// A change common to a sample's cells has no noise, so measure from the median one.
		changes = floats.SubTo(slices.Grow(changes[:0], cells.to-cells.from)[:cells.to-cells.from], within(own, cells), within(other, cells))
		slices.Sort(changes)
		sum := 0.0
		for k := cells.from; k < cells.to; k++ {
			sum += math.Abs(own[k]-other[k]-changes[len(changes)/2]) * math.Sqrt(shares[k]*max(0, 1-shares[k]))
		}
		noise += sum * s.fitError(f, c, source, sample)
	}
	return c.share * (gain - optimism*noise)
}

// fitError is the standard error of a share in a source's table, over that of one person.
func (s *sampling) fitError(f *fold, c *class, source, sample int) float64 {
	people, prior := f.trained[sample], float64(s.samples[sample].to-s.samples[sample].from)
	switch {
	case source != classFit:
	case s.covariates != nil:
		people /= float64(s.covariates.terms)
	default:
		people, prior = people*c.share, borrowed
	}
	return math.Sqrt(people) / (people + prior)
}

// rankClasses orders a fold's classes by how much they may gain from scores of their own. That is mostly
// where a cell is commonest in another arm than in the pooled table, and a little for any departure from it.
func (s *sampling) rankClasses(f *fold) {
	const forDeparture = 0.05
	width := len(s.cells)
	commonest := make([]int, width)
	for cell := range commonest {
		commonest[cell] = cell
		for position := cell; position < len(f.pooled); position += width {
			if f.pooled[position] > f.pooled[commonest[cell]] {
				commonest[cell] = position
			}
		}
	}
	promise := make([]float64, len(f.classes))
	f.byPromise = make([]int32, len(f.classes))
	for i, c := range f.classes {
		fit := f.fit(i)
		sum := forDeparture * floats.Distance(fit, f.pooled, 1)
		for position, share := range fit {
			sum += max(0, share-fit[commonest[position%width]])
		}
		promise[i], f.byPromise[i] = c.share*sum, int32(i)
	}
	slices.SortFunc(f.byPromise, func(a, b int32) int { return cmp.Or(cmp.Compare(promise[b], promise[a]), cmp.Compare(a, b)) })
}

// solveWork is about the cost of finding one table's scores.
func (s *sampling) solveWork() float64 {
	size := float64(s.size())
	return size * size * math.Sqrt(ways(s.table.Shape()))
}
