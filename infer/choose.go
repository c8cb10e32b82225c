package infer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ivbounds/ivbounds/bounds"
)

// weights combine a question's numerator and denominator.
type weights [2]float64

func (w weights) negated() weights { return weights{-w[0], -w[1]} }

// A choice has scores for each class of a fold. On any table in the model, their
// product with it is at most the class's value of the question.
type choice struct {
	scores [][]float64
	// slopes has, for each class and arm, what one more person there adds to the bound
	// by changing the arms' shares. It is nil if the question does not depend on them.
	slopes []float64
}

// A chooser picks a fold's scores for the lower bound on a question, using only what
// the fold has learnt. It may be quicker for weights near its last.
type chooser func(f *fold, w weights) choice

// optimal chooses scores by linear programming.
type optimal struct {
	*sampling
	flow   *bounds.Flow
	trails trails
	// There is a scorer for each source. Those for whole tables find the limits'
	// multipliers, which those for the classes then take as given.
	whole, classes [sources]*bounds.Scorer
}

// trails has, for each fold, those of its tables: each source's own, and then each class's from each source.
type trails map[*fold][][sources]bounds.Trail

func (t trails) of(f *fold) [][sources]bounds.Trail {
	if t[f] == nil {
		t[f] = make([][sources]bounds.Trail, 1+len(f.classes))
	}
	return t[f]
}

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

func newOptimal(s *sampling, flow *bounds.Flow, trails trails) chooser {
	o := &optimal{sampling: s, flow: flow, trails: trails}
	for source := range sources {
		if source == classFit && len(s.strata) == 1 && s.covariates == nil {
			break
		}
		o.whole[source] = flow.NewScorer(true)
		o.classes[source] = o.whole[source]
		if flow.HasLimits() {
			o.classes[source] = flow.NewScorer(false)
		}
	}
	return o.choose
}

func (o *optimal) choose(f *fold, w weights) choice {
	var slopes []float64
	scores := o.steadiest(f, func(source int) (scores [][]float64) {
		// The slopes that stay are the last source's, which knows the data best.
		scores, slopes = o.solve(f, source, w)
		return scores
	})
	return choice{scores, slopes}
}

// solve finds each class's optimal scores for its table from one source.
func (o *optimal) solve(f *fold, source int, w weights) (scores [][]float64, slopes []float64) {
	objective, scorer, alone := bounds.Objective{Weights: w}, o.whole[source], len(f.classes) == 1
	trails := o.trails.of(f)
	if !alone && o.flow.HasLimits() {
		objective.Limits = scorer.Solve(objective, f.shared(source), f.unconfounded, &trails[0][source]).Limits
		scorer = o.classes[source]
	}
	arms := o.table.Shape().Arms
	var overall, rescaled []float64
	if o.flow.UsesArms {
		slopes, overall, rescaled = make([]float64, len(f.classes)*arms), make([]float64, arms), make([]float64, arms)
	}
	scores = make([][]float64, len(f.classes))
	for i := range f.classes {
		c := &f.classes[i]
		if i > 0 && source != classFit && !o.flow.UsesArms && c.stratum.absent == nil && f.classes[i-1].stratum.absent == nil {
			scores[i] = scores[i-1]
			continue
		}
		if o.flow.UsesArms && !alone {
			objective.Arms = c.arms
		}
		scores[i] = scorer.Solve(objective, o.source(f, i, source), o.source(f, i, unconfoundedFit), &trails[1+i][source]).Cells
		if o.flow.UsesArms {
			clear(rescaled)
			own := slopes[i*arms:][:arms]
			scorer.Slopes(own, rescaled)
			floats.AddConst(-floats.Dot(own, c.arms), own)
			floats.AddScaled(overall, c.share, rescaled)
		}
	}
	for i := range slopes {
		slopes[i] += overall[i%arms]
	}
	return scores, slopes
}

// remembered chooses for some weights in each fold once.
func remembered(choose chooser, w weights) func(*fold) choice {
	choices := map[*fold]choice{}
	return func(f *fold) choice {
		if choices[f].scores == nil {
			choices[f] = choose(f, w)
		}
		return choices[f]
	}
}

// combining chooses for a ratio whose denominator is observed. The best scores for the
// numerator, or its negation, are then the best with any multiple of the denominator.
func combining(numerator, denominator func(*fold) choice) chooser {
	return func(f *fold, w weights) choice {
		combine := func(a, b []float64) []float64 {
			sum := floats.ScaleTo(make([]float64, len(a)), math.Abs(w[0]), a)
			floats.AddScaled(sum, w[1], b)
			return sum
		}
		n, d := numerator(f), denominator(f)
		chosen := choice{scores: make([][]float64, len(n.scores))}
		for i := range chosen.scores {
			chosen.scores[i] = combine(n.scores[i], d.scores[i])
		}
		if n.slopes != nil {
			chosen.slopes = combine(n.slopes, d.slopes)
		}
		return chosen
	}
}

// steadiest returns the scores of the steadiest source, unless a later one's beat them.
func (s *sampling) steadiest(f *fold, from func(source int) [][]float64) [][]float64 {
	chosen := from(unconfoundedFit)
	for source := pooledFit; source < sources && (source != classFit || len(f.classes) > 1); source++ {
		if scores := from(source); s.beats(f, source, scores, chosen) {
			chosen = scores
		}
	}
	return chosen
}

// beats reports whether a source's scores gain more on its own tables than fitting their
// noise would. Each cell whose score they change may flatter them by about its standard error.
func (s *sampling) beats(f *fold, source int, scores, others [][]float64) bool {
	const optimism = 0.6
	gain, noise, size := 0.0, 0.0, 0.0
	changes := make([]float64, 0, 16)
	for i := range f.classes {
		c, own, other := &f.classes[i], scores[i], others[i]
		if &own[0] == &other[0] {
			continue
		}
		shares := s.source(f, i, source)
		for sample, cells := range s.samples {
			// A change common to a sample's cells has no noise, so measure from the median one.
			changes = floats.SubTo(slices.Grow(changes[:0], cells.to-cells.from)[:cells.to-cells.from], within(own, cells), within(other, cells))
			slices.Sort(changes)
			sum := 0.0
			for k := cells.from; k < cells.to; k++ {
				sum += math.Abs(own[k]-other[k]-changes[len(changes)/2]) * math.Sqrt(shares[k]*max(0, 1-shares[k]))
			}
			noise += c.share * sum * s.fitError(f, c, source, sample)
		}
		for k, share := range shares {
			gain, size = gain+c.share*share*(own[k]-other[k]), size+c.share*share*math.Abs(other[k])
		}
	}
	return gain > optimism*noise+1e-9*size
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
