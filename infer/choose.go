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
	flow *bounds.Flow
	// Each pair has a scorer for unconfounded tables and one for the fold's own. Those for
	// the pooled table find the limits' multipliers, which the classes then take as given.
	pooled, classes [2]*bounds.Scorer
}

func newOptimal(s *sampling, flow *bounds.Flow) chooser {
	o := &optimal{sampling: s, flow: flow}
	for k := range o.pooled {
		o.pooled[k] = flow.NewScorer(true)
		o.classes[k] = o.pooled[k]
		if flow.HasLimits() {
			o.classes[k] = flow.NewScorer(false)
		}
	}
	return o.choose
}

// choose keeps the scores of the unconfounded fit, unless the fold's own beat them
// by a standard error. They are steadier, and optimal if there are no defiers.
func (o *optimal) choose(f *fold, w weights) choice {
	natural, own := make([][]float64, len(f.classes)), choice{scores: make([][]float64, len(f.classes))}
	objectives := [2]bounds.Objective{{Weights: w}, {Weights: w}}
	scorers, alone := o.pooled, len(f.classes) == 1
	if !alone {
		scorers = o.classes
		for k, shares := range [2][]float64{f.unconfounded, f.pooled} {
			if o.flow.HasLimits() {
				objectives[k].Limits = o.pooled[k].Solve(objectives[k], shares, f.unconfounded).Limits
			}
		}
	}
	arms := o.table.Shape().Arms
	var overall, slopes []float64
	if o.flow.UsesArms {
		own.slopes, overall, slopes = make([]float64, len(f.classes)*arms), make([]float64, arms), make([]float64, arms)
	}
	for i, c := range f.classes {
		if o.flow.UsesArms && !alone {
			objectives[0].Arms, objectives[1].Arms = c.arms, c.arms
		}
		anchor := o.masked(f.unconfounded, c.stratum)
		if i > 0 && !o.flow.UsesArms && c.stratum.absent == nil && f.classes[i-1].stratum.absent == nil {
			natural[i] = natural[i-1]
		} else {
			natural[i] = scorers[0].Solve(objectives[0], anchor, anchor).Cells
		}
		own.scores[i] = scorers[1].Solve(objectives[1], c.fit, anchor).Cells
		if o.flow.UsesArms {
			clear(slopes)
			inClass := own.slopes[i*arms:][:arms]
			scorers[1].Slopes(inClass, slopes)
			floats.AddConst(-floats.Dot(inClass, c.arms), inClass)
			floats.AddScaled(overall, c.share, slopes)
		}
	}
	for i := range own.slopes {
		own.slopes[i] += overall[i%arms]
	}
	if !o.beats(f, own.scores, natural) {
		own.scores = natural
	}
	return own
}

// beats reports whether some scores give a higher bound than others on a fold's own
// tables, by a standard error.
func (s *sampling) beats(f *fold, scores, others [][]float64) bool {
	gain, variance, size := 0.0, 0.0, 0.0
	for i, c := range f.classes {
		if &scores[i][0] == &others[i][0] {
			continue
		}
		for sample, cells := range s.samples {
			mean, square := 0.0, 0.0
			for k := cells.from; k < cells.to; k++ {
				difference := scores[i][k] - others[i][k]
				mean, square = mean+c.fit[k]*difference, square+c.fit[k]*difference*difference
				size += c.share * c.fit[k] * math.Abs(others[i][k])
			}
			gain += c.share * mean
			variance += c.share * max(0, square-mean*mean) / (f.trained[sample] + 1)
		}
	}
	return gain > math.Sqrt(variance)+1e-9*size
}
