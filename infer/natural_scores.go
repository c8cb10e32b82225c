package infer

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ivbounds/ivbounds/table"
)

// crossFittedNatural estimates the natural bounds on E[Y(high)] − E[Y(low)].
func (a *Analysis) crossFittedNatural(ctx context.Context, high, low int, level float64) (crossFitAnswer, error) {
	x, err := a.dealt(ctx)
	if err != nil {
		return noAnswer, err
	}
	outcomes := scoresOf(a.table.Y)
	choose := func(f *fold, w weights) choice {
		means := [2]armBound{x.newArmBound(high, outcomes, w[0]), x.newArmBound(low, outcomes, -w[0])}
		scoresFor := func(shares []float64) []float64 {
			scores := make([]float64, len(shares))
			means[0].addBest(scores, shares)
			means[1].addBest(scores, shares)
			return scores
		}
		return choice{scores: x.steadiest(f, func(source int) scoring {
			return func(class int) []float64 { return scoresFor(x.source(f, class, source)) }
		})}
	}
	answer, err := x.linear(ctx, choose, choose, level)
	scale := span{slices.Min(outcomes), slices.Max(outcomes)}
	return answer.settled(scale.minus(scale)), err
}

// An armBound bounds the mean score under a treatment from below with one arm alone,
// by giving the lowest score to everyone whom that arm leaves in doubt.
type armBound struct {
	*sampling
	treatment int
	lowest    float64
	// gains has how far each cell's outcome is surely above the lowest.
	gains []float64
}

func (s *sampling) newArmBound(treatment int, outcomes []float64, sign float64) armBound {
	signed := floats.ScaleTo(make([]float64, len(outcomes)), sign, outcomes)
	b := armBound{s, treatment, slices.Min(signed), make([]float64, len(s.cells))}
	for i, c := range s.cells {
		if c.X == treatment || c.X == table.Unmeasured {
			first, end := c.Outcomes(s.table.Shape())
			b.gains[i] = slices.Min(signed[first:end]) - b.lowest
		}
	}
	return b
}

// addBest adds the scores of the arm that gives the highest bound in a table.
func (b armBound) addBest(scores, shares []float64) {
	var chosen []float64
	arm, highest := 0, math.Inf(-1)
	for z := range b.table.Shape().Arms {
		inArm := b.inArm(shares, z)
		gains := b.gains
		if b.table.TwoSample() {
			gains = b.overlap(inArm)
		}
		if bound := floats.Dot(gains, inArm); bound > highest {
			chosen, arm, highest = gains, z, bound
		}
	}
	floats.Add(b.inArm(scores, arm), chosen)
	floats.AddConst(b.lowest, within(scores, b.samples[0]))
}

// overlap returns the gains of two samples. Those who take the treatment may be the
// ones with the lowest outcomes, so each gain is capped, and the untreated pay the cap.
func (b armBound) overlap(shares []float64) []float64 {
	best, highest := make([]float64, len(shares)), 0.0
	for _, ceiling := range b.gains {
		gains := make([]float64, len(shares))
		for i, c := range b.cells {
			if c.X == table.Unmeasured {
				gains[i] = min(ceiling, b.gains[i])
			} else if c.X != b.treatment {
				gains[i] = -ceiling
			}
		}
		if bound := floats.Dot(gains, shares); bound > highest {
			best, highest = gains, bound
		}
	}
	return best
}
