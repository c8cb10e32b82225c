package infer

import (
	"math"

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
	o.whole[classFit] = o.whole[pooledFit] // which has just solved the same table
	return o.choose
}

func (o *optimal) choose(f *fold, w weights) choice {
	if !o.flow.UsesArms {
		return choice{scores: o.steadiest(f, func(source int) scoring { return o.scoring(f, source, w, nil) })}
	}
	// The slopes that stay for a class are those of the last source to score it, which knows the data best.
	arms := o.table.Shape().Arms
	slopes, rescaled := make([]float64, len(f.classes)*arms), make([]float64, len(f.classes)*arms)
	measure := func(scorer *bounds.Scorer, class int) {
		scorer.Slopes(f.fit(class), slopes[class*arms:][:arms], rescaled[class*arms:][:arms])
	}
	scores := o.steadiest(f, func(source int) scoring { return o.scoring(f, source, w, measure) })
	overall := make([]float64, arms)
	for i, c := range f.classes {
		own := slopes[i*arms:][:arms]
		floats.AddConst(-floats.Dot(own, c.arms), own)
		floats.AddScaled(overall, c.share, rescaled[i*arms:][:arms])
	}
	for i := range slopes {
		slopes[i] += overall[i%arms]
	}
	return choice{scores, slopes}
}

// scoring finds a class's optimal scores for its table from one source. If the
// question depends on the arms' shares, it calls solved after each.
func (o *optimal) scoring(f *fold, source int, w weights, solved func(scorer *bounds.Scorer, class int)) scoring {
	objective, scorer, alone := bounds.Objective{Weights: w}, o.classes[source], len(f.classes) == 1
	if alone {
		scorer = o.whole[source]
	}
	trails := o.trails.of(f)
	var common []float64 // to the classes that have the whole table and its objective
	if !alone && o.flow.HasLimits() {
		whole := o.whole[source].Solve(objective, f.shared(source), f.unconfounded, &trails[0][min(source, pooledFit)])
		common, objective.Limits = whole.Cells, whole.Limits
	}
	return func(class int) []float64 {
		c := &f.classes[class]
		alike := source != classFit && !o.flow.UsesArms && c.stratum.absent == nil
		if alike && common != nil {
			return common
		}
		if o.flow.UsesArms && !alone {
			objective.Arms = c.arms
		}
		scores := scorer.Solve(objective, o.source(f, class, source), o.source(f, class, unconfoundedFit), &trails[1+class][source]).Cells
		if alike {
			common = scores
		}
		if o.flow.UsesArms {
			solved(scorer, class)
		}
		return scores
	}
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

