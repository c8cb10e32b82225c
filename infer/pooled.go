package infer

import (
	"math"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// Limits on single cells are wasteful for a mean over many outcome levels or strata,
// since their margins add up. There the exact method spends half of its error rate on
// limits for the means themselves, and keeps what both halves allow.

// A span is the ends of an interval.
type span struct{ lower, upper float64 }

func (s span) minus(t span) span { return span{s.lower - t.upper, s.upper - t.lower} }

// intersect has NaN ends if either span does, or if they do not meet.
func (s span) intersect(t span) span {
	if both := (span{max(s.lower, t.lower), min(s.upper, t.upper)}); both.lower <= both.upper {
		return both
	}
	return span{math.NaN(), math.NaN()}
}

// pools reports whether the table is one whose means are worth limits of their own.
func (a *Analysis) pools() bool {
	outcomes := a.table.Shape().Outcomes
	return !a.table.TwoSample() && ((outcomes > 1 && a.table.NumStrata() > 1) || (outcomes > 2 && a.family().sets == nil))
}

// pooled returns limits on a question, if it is the mean outcome under a treatment, or
// the difference or ratio of two.
func (a *Analysis) pooled(question query.Expr, alpha float64) (span, bool) {
	model := a.program.Problem().Model
	if !a.pools() || !model.IsInstrument() {
		return span{}, false
	}
	scores := scoresOf(model.Block()[1].Variable)
	if x, ok := a.meanUnder(question); ok {
		return a.pooledMean(x, scores, alpha), true
	}
	pair, _ := question.(query.Binary)
	high, isHigh := a.meanUnder(pair.Left)
	low, isLow := a.meanUnder(pair.Right)
	if !isHigh || !isLow {
		return span{}, false
	}
	left, right := a.pooledMean(high, scores, alpha/2), a.pooledMean(low, scores, alpha/2)
	if pair.Op == query.Div && slices.Min(scores) >= 0 {
		return span{left.lower / right.upper, left.upper / right.lower}, true
	}
	return left.minus(right), pair.Op == query.Sub
}

// meanUnder recognises E[Y(X=x)], and returns the position of x.
func (a *Analysis) meanUnder(e query.Expr) (x int, ok bool) {
	block := a.program.Problem().Model.Block()
	treatment, outcome := block[0], block[1]
	mean, _ := e.(query.Expect)
	of, _ := mean.Of.(query.Var)
	settings := slices.Concat(of.Do, mean.Do)
	if mean.Probability || mean.Given != nil || of.Name != outcome.Name || len(settings) != 1 || settings[0].Name != treatment.Name {
		return 0, false
	}
	switch level := settings[0].Value.(type) {
	case query.Label:
		x = slices.Index(treatment.Levels, level.Text)
	case query.Number:
		values, _ := treatment.Values()
		x = slices.IndexFunc(values, func(value *big.Rat) bool { return value.Cmp(level.Value) == 0 })
	default:
		return 0, false
	}
	return x, x >= 0
}

// pooledMean limits E[Y(x)]. In any arm, it is at least the mean score when all who did
// not take x are given the lowest, and at most that when they are given the highest.
func (a *Analysis) pooledMean(x int, scores []float64, alpha float64) span {
	lowest, highest := slices.Min(scores), slices.Max(scores)
	total := float64(a.table.Participants())
	type arm struct {
		weight, heaviest float64 // of all its people in the standardised mean, and of any one
		above, below     float64 // weighted distances from the ends of the scale
	}
	arms := make([]arm, a.table.Shape().Arms)
	for _, stratum := range runs(a.samples, func(s table.Sample) int { return s.Stratum }) {
		share := peopleIn(stratum) / total
		for _, s := range stratum {
			arm, each := &arms[s.Z], share/float64(s.Size)
			arm.weight, arm.heaviest = arm.weight+share, max(arm.heaviest, each)
			for y, score := range scores {
				weight := each * float64(a.table.Count(table.Cell{Stratum: s.Stratum, Z: s.Z, X: x, Y: y})) / (highest - lowest)
				arm.above, arm.below = arm.above+weight*(score-lowest), arm.below+weight*(highest-score)
			}
		}
	}
	limits, each := span{lowest, highest}, alpha/float64(2*len(arms))
	for _, arm := range arms {
		if arm.weight > 0 {
			size, scale := arm.weight/arm.heaviest, arm.weight*(highest-lowest)
			limits.lower = max(limits.lower, lowest+scale*chernoffLimit(arm.above/arm.weight, size, each))
			limits.upper = min(limits.upper, highest-scale*chernoffLimit(arm.below/arm.weight, size, each))
		}
	}
	return limits
}

// chernoffLimit is a lower limit on the expectation of a weighted mean of independent
// variables between 0 and 1, none with a weight above 1/size (Hoeffding 1963, Theorem 1).
func chernoffLimit(mean, size, alpha float64) float64 {
	if !(mean > 0) {
		return 0
	}
	mean = min(mean, 1)
	rejected, accepted := 0.0, mean
	for range 50 {
		if p := (rejected + accepted) / 2; size*(deviance(mean, p)+deviance(1-mean, 1-p)) > -math.Log(alpha) {
			rejected = p
		} else {
			accepted = p
		}
	}
	return rejected
}

func peopleIn(samples []table.Sample) (people float64) {
	for _, s := range samples {
		people += float64(s.Size)
	}
	return people
}
