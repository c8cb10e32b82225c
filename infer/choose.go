package infer

import (
	"cmp"
	"fmt"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/query"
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
	flow *bounds.Flow
	// coarse are the scorers of the flow. If it merges cells, fine gives those
	// of the one that does not, or nil if that is too large.
	coarse *scorers
	fine   func() *scorers
}

// scorers has some for each source. Those for whole tables find the limits'
// multipliers, which those for the classes then take as given.
type scorers struct {
	whole, classes [sources]*bounds.Scorer
	trails         trails
}

// trails has, for each fold, those of its tables: each source's own, and then each class's from each source.
type trails map[*fold][][sources]bounds.Trail

func (t trails) of(f *fold) [][sources]bounds.Trail {
	if t[f] == nil {
		t[f] = make([][sources]bounds.Trail, 1+len(f.classes))
	}
	return t[f]
}

// flow returns a question's program, and a maker of choosers for it.
func (a *Analysis) flow(s *sampling, question query.Expr) (flow *bounds.Flow, newChooser func() chooser, err error) {
	const worthMerging = 1 << 13
	compile := a.program.Flow
	if s.solveWork() > worthMerging {
		compile = a.program.CoarseFlow
	}
	if flow, err = compile(question, s.cells); err != nil {
		return nil, nil, err
	}
	fine := sync.OnceValues(func() (*bounds.Flow, error) { return a.program.Flow(question, s.cells) })
	return flow, func() chooser {
		o := &optimal{sampling: s, flow: flow, coarse: a.newScorers(s, flow)}
		o.fine = sync.OnceValue(func() *scorers {
			flow, err := fine()
			if err != nil {
				return nil
			}
			return a.newScorers(s, flow)
		})
		return o.choose
	}, nil
}

func (a *Analysis) newScorers(s *sampling, flow *bounds.Flow) *scorers {
	merged := fmt.Sprint(flow.Merged)
	if a.trails[merged] == nil {
		a.trails[merged] = trails{}
	}
	all := &scorers{trails: a.trails[merged]}
	for source := range sources {
		if source == classFit && len(s.strata) == 1 && s.covariates == nil {
			break
		}
		all.whole[source] = flow.NewScorer(true)
		all.classes[source] = all.whole[source]
		if flow.HasLimits() {
			all.classes[source] = flow.NewScorer(false)
		}
	}
	return all
}

// scorersFor returns the coarse scorers, unless a source's table for a class shows a reversal.
// Short of one, a treatment's outcomes tell next to nothing about the other treatments.
func (o *optimal) scorersFor(f *fold, class, source int, shares []float64) *scorers {
	if source == unconfoundedFit || o.flow.Merged == nil {
		return o.coarse
	}
	for x := range o.table.Shape().Treatments {
		if o.reverses(f, &f.classes[class], source, shares, x) {
			return cmp.Or(o.fine(), o.coarse)
		}
	}
	return o.coarse
}

func (o *optimal) choose(f *fold, w weights) choice {
	if !o.flow.UsesArms {
		return choice{scores: o.steadiest(f, func(source int) scoring { return o.scoring(f, source, w, nil).led(f) })}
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
	objective, alone := bounds.Objective{Weights: w}, len(f.classes) == 1
	var common []float64 // to the classes that have the whole table and its objective
	if !alone && o.flow.HasLimits() {
		shared := min(source, pooledFit)
		with := o.scorersFor(f, 0, shared, f.shared(shared))
		whole := with.whole[shared].Solve(objective, f.shared(shared), f.unconfounded, &with.trails.of(f)[0][shared])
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
		shares := o.source(f, class, source)
		with := o.scorersFor(f, class, source, shares)
		scorer := with.classes[source]
		if alone {
			scorer = with.whole[source]
		}
		scores := scorer.Solve(objective, shares, o.source(f, class, unconfoundedFit), &with.trails.of(f)[1+class][source]).Cells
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
