package infer

import (
	"context"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/table"
)

// A Contrast says, by the positions of their levels, which two arms and which two
// treatments an estimate compares.
type Contrast struct {
	HighArm, LowArm int
	High, Low       int
}

// An Estimate is one of the usual single-number summaries of a trial. It uses the
// participants who have the values that it needs. With strata, it is standardised
// over those that have both of the groups compared, by their shares of the table.
type Estimate struct {
	Value float64
	// Participants is how many were used, or 0 for probabilities.
	Participants int64
	// Interval is nil for probabilities, and if the level asked for is not between 0 and 1.
	Interval *Interval
	// Test is of no difference, and is two-sided. Only a difference between arms
	// has one, and only if it has an interval.
	Test *Test
}

// ITT is the intention-to-treat estimate: the difference in mean outcome between
// two arms, adjusted for any covariates. It is nil if either has nobody with an outcome.
func (a *Analysis) ITT(ctx context.Context, c Contrast, level float64) (*Estimate, error) {
	return a.compareMeans(ctx, a.outcomes(c.inHighArm, c.inLowArm, true), level)
}

// Uptake is the difference between two arms in the share who took the high treatment,
// adjusted for any covariates. It is nil if either has nobody whose treatment is known.
func (a *Analysis) Uptake(ctx context.Context, c Contrast, level float64) (*Estimate, error) {
	return a.compareMeans(ctx, c.uptake(c.inHighArm, c.inLowArm), level)
}

// AsTreated is the difference in mean outcome between those who took two treatments,
// in any arm. It ignores covariates, and is nil if either group is empty.
func (a *Analysis) AsTreated(ctx context.Context, c Contrast, level float64) (*Estimate, error) {
	return a.compareMeans(ctx, a.outcomes(
		func(cell table.Cell) bool { return cell.X == c.High },
		func(cell table.Cell) bool { return cell.X == c.Low }, false), level)
}

// PerProtocol is the difference in mean outcome between those who took the high
// treatment in the high arm and those who took the low one in the low arm. It ignores
// covariates, and is nil if either group is empty.
func (a *Analysis) PerProtocol(ctx context.Context, c Contrast, level float64) (*Estimate, error) {
	return a.compareMeans(ctx, a.outcomes(
		func(cell table.Cell) bool { return c.inHighArm(cell) && cell.X == c.High },
		func(cell table.Cell) bool { return c.inLowArm(cell) && cell.X == c.Low }, false), level)
}

func (c Contrast) inHighArm(cell table.Cell) bool { return cell.Z == c.HighArm }
func (c Contrast) inLowArm(cell table.Cell) bool  { return cell.Z == c.LowArm }

// A comparison is of two groups' mean scores.
type comparison struct {
	// group is 0 for the cells of the high group, 1 for the low, and otherwise negative.
	group func(table.Cell) int
	// level gives the position in scale of the score of a cell in either group.
	level func(table.Cell) int
	scale []float64
	// ofArms is set if the groups are arms.
	ofArms bool
}

func (c comparison) score(cell table.Cell) float64 { return c.scale[c.level(cell)] }

// groups puts the cells that have a level into two groups.
func groups(level func(table.Cell) int, inHigh, inLow func(table.Cell) bool) func(table.Cell) int {
	return func(c table.Cell) int {
		switch {
		case level(c) >= 0 && inHigh(c):
			return 0
		case level(c) >= 0 && inLow(c):
			return 1
		}
		return -1
	}
}

// outcomes compares the outcomes of two groups, among those who have one.
func (a *Analysis) outcomes(inHigh, inLow func(table.Cell) bool, ofArms bool) comparison {
	level := func(c table.Cell) int { return c.Y }
	return comparison{groups(level, inHigh, inLow), level, scoresOf(a.table.Y), ofArms}
}

// uptake compares two arms' shares on the high treatment, among those whose treatment is known.
func (c Contrast) uptake(inHigh, inLow func(table.Cell) bool) comparison {
	level := func(cell table.Cell) int {
		if cell.X == c.High {
			return 1
		}
		return min(cell.X, 0)
	}
	return comparison{groups(level, inHigh, inLow), level, []float64{0, 1}, true}
}

// counts returns the number of people in each group at each level of the scale.
func (c comparison) counts(t *table.Table) [2][]float64 {
	counts := [2][]float64{make([]float64, len(c.scale)), make([]float64, len(c.scale))}
	for cell := range t.Cells() {
		if g := c.group(cell); g >= 0 {
			counts[g][c.level(cell)] += float64(t.Count(cell))
		}
	}
	return counts
}

// A difference is a comparison's result in some strata, standardised by their shares.
type difference struct {
	comparison
	// kept is the share of the table in the strata that have both groups.
	value, kept float64
	people      int64
	// overall has the groups' standardised means.
	overall [2]float64
	// A stratum that lacks a group has no share.
	strata []stratumDifference
}

type stratumDifference struct {
	share          float64
	weights, means [2]float64 // the weights are shares of the whole table
	people         [2]int64
}

// A weighedCell has a weight on any scale, and a count.
type weighedCell struct {
	table.Cell
	weight float64
	people int64
}

func weighedCells(t *table.Table) iter.Seq[weighedCell] {
	return func(yield func(weighedCell) bool) {
		for c := range t.Cells() {
			weight := float64(t.Count(c))
			if !t.Tallied() {
				weight = lp.Float(t.Weight(c))
			}
			if !yield(weighedCell{c, weight, t.Count(c)}) {
				return
			}
		}
	}
}

// in makes the comparison in some cells. It is nil if no stratum has both groups.
func (c comparison) in(cells iter.Seq[weighedCell], strata int) *difference {
	d := &difference{comparison: c, strata: make([]stratumDifference, strata)}
	total, kept := 0.0, 0.0
	for cell := range cells {
		here := &d.strata[cell.Stratum]
		here.share, total = here.share+cell.weight, total+cell.weight
		if g := c.group(cell.Cell); g >= 0 {
			here.weights[g] += cell.weight
			here.means[g] += cell.weight * c.score(cell.Cell)
			here.people[g] += cell.people
		}
	}
	for i, here := range d.strata {
		if min(here.weights[0], here.weights[1]) <= 0 {
			d.strata[i] = stratumDifference{}
		}
		kept += d.strata[i].share
	}
	if kept == 0 {
		return nil
	}
	for i := range d.strata {
		here := &d.strata[i]
		here.share /= kept
		for g := 0; g < 2 && here.share > 0; g++ {
			here.means[g] /= here.weights[g]
			here.weights[g] /= total
			d.overall[g] += here.share * here.means[g]
			d.people += here.people[g]
		}
	}
	d.value, d.kept = d.overall[0]-d.overall[1], kept/total
	return d
}

// slope is the rate at which the difference changes with a cell's share of the table.
func (d *difference) slope(c table.Cell) float64 {
	here, g := d.strata[c.Stratum], d.group(c)
	if here.share == 0 {
		return 0
	}
	slope := (here.means[0] - here.means[1] - d.value) / d.kept
	if g < 0 {
		return slope
	}
	// The design allows for the leverage of a person in an arm, but not in any other group.
	residual := d.score(c) - here.means[g]
	switch people := float64(here.people[g]); {
	case d.ofArms:
	case people > 1:
		residual *= math.Sqrt(people / (people - 1))
	default:
		residual = d.score(c) - d.overall[g]
	}
	return slope + float64(1-2*g)*here.share*residual/here.weights[g]
}

// isPlain reports whether each arm is one multinomial.
func (a *Analysis) isPlain() bool { return a.table.Multinomial() && a.table.NumStrata() == 1 }

func (a *Analysis) compareMeans(ctx context.Context, c comparison, level float64) (*Estimate, error) {
	d, err := a.differences(ctx, c)
	if d == nil || err != nil {
		return nil, err
	}
	e := &Estimate{Value: d.values[0], Participants: d.people[0]}
	switch {
	case a.checkInterval(level) != nil:
	case a.isPlain():
		counts := c.counts(a.table)
		below, above := newcombe(c.scale, counts, normalQuantile(level))
		e.Interval = &Interval{Newcombe, level, e.Value - below, e.Value + above}
		if c.ofArms {
			e.Test = new(testArms(c.scale, counts))
		}
	default:
		lower, err := d.ends(ctx, 0, weights{1, 0})
		if err != nil {
			return nil, err
		}
		upper, err := d.ends(ctx, 1, weights{-1, 0})
		if err != nil {
			return nil, err
		}
		scale := span{slices.Min(c.scale), slices.Max(c.scale)}
		limits := span{lower.limit(0, level), 0 - upper.limit(0, level)}.clamped(scale.minus(scale)).widened(span{e.Value, e.Value})
		e.Interval = &Interval{Robust, level, limits.lower, limits.upper}
		if c.ofArms {
			e.Test = &Test{Method: Robust, PValue: min(lower.twoSidedPValue(), upper.twoSidedPValue())}
		}
	}
	return e, nil
}

// newcombe combines the score intervals of two means as Newcombe (1998) does.
func newcombe(scale []float64, counts [2][]float64, z float64) (below, above float64) {
	var margins [2]span
	for g := range margins {
		shares := slices.Clone(counts[g])
		rescale(shares, 1)
		margins[g].lower, margins[g].upper = scoreMargins(scale, shares, floats.Sum(counts[g]), z)
	}
	return math.Hypot(margins[0].lower, margins[1].upper), math.Hypot(margins[0].upper, margins[1].lower)
}
