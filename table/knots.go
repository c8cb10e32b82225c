package table

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// maxQuantileKnots is where further knots stop paying: with a quarter of the
	// people defiers, 20 leave the bounds within 0.002 of the scale of the sharp ones.
	maxQuantileKnots = 20
	// keptByChance is the most often that a knot should be kept for a reversal that is chance.
	keptByChance = 0.02
	// assumedCorrelation stands for the intraclass correlation in judging a reversal.
	// It affects how tight the bounds are, and never whether they hold.
	assumedCorrelation = 0.1
)

// chooseKnots starts from the scale's ends, the required knots and the quantiles.
//
// Finer knots tighten the bounds on a mean where there is a reversal: a level that
// one arm shows more often with a treatment than does an arm that takes the
// treatment more. In a sample some arise by chance, and would tighten the bounds
// falsely or make the table fit no population. So knots are dropped, weakest reversal
// first, until none is left, or one appears that chance does not explain.
func (t *Table) chooseKnots(all *laws, required []Knot) []Knot {
	ends := t.Records.ends()
	fixed := slices.DeleteFunc(slices.Concat(ends, required), func(k Knot) bool {
		return !(k.Value >= ends[0].Value) || k.Compare(ends[0]) < 0 || k.Compare(ends[len(ends)-1]) > 0
	})
	knots := slices.Concat(fixed, t.quantileKnots())
	slices.SortFunc(knots, Knot.Compare)
	knots = slices.Compact(knots)

	r := t.newReversals(all, knots)
	comparisons := max(1, len(knots)*len(r.pairs))
	critical := -distuv.UnitNormal.Quantile(keptByChance / float64(comparisons))
	// Two knots with one value form a cut, which shares nothing.
	droppable := func(knot, neighbour int) bool {
		return knot >= 0 && knot < len(r.knots) && !slices.Contains(fixed, r.knots[knot]) &&
			(knot == neighbour || r.knots[knot].Value != r.knots[neighbour].Value)
	}
	for {
		drop, weakest := -1, critical
		for knot := range r.knots {
			strength := r.strength(knot)
			if strength >= critical {
				return r.knots
			}
			if strength <= 0 || strength >= weakest {
				continue
			}
			for _, candidate := range []int{knot, knot - 1, knot + 1} {
				if droppable(candidate, knot) {
					drop, weakest = candidate, strength
					break
				}
			}
		}
		if drop < 0 {
			return r.knots
		}
		r.drop(drop)
	}
}

// quantileKnots returns as many quantiles as the cube root of a third of an arm,
// the share on which crossfit trains.
func (t *Table) quantileKnots() []Knot {
	r := t.Records
	r.cache.Lock()
	defer r.cache.Unlock()
	if r.cache.quantiles == nil {
		people := 0.0
		for _, o := range t.observations(true) {
			people += float64(r.People(int(o.record)))
		}
		r.cache.quantiles = t.quantiles(min(maxQuantileKnots, math.Round(math.Cbrt(people/float64(3*len(t.Z.Levels)*t.NumStrata())))))
	}
	return r.cache.quantiles
}

// quantiles returns some of the observed values inside the scale. The caller holds the cache's lock.
func (t *Table) quantiles(count float64) []Knot {
	r := t.Records
	ends := r.ends()
	inside := func(value float64) bool { return value > ends[0].Value && value < ends[1].Value }
	people := 0.0
	for _, o := range t.observations(true) {
		if o.ending == observed && inside(o.value) {
			people += float64(r.People(int(o.record)))
		}
	}
	knots, spacing, passed := []Knot{}, people/(count+1), 0.0
	for _, o := range t.observations(true) {
		if o.ending != observed || !inside(o.value) {
			continue
		}
		before := math.Floor(passed / spacing)
		passed += float64(r.People(int(o.record)))
		if before >= count || math.Floor(passed/spacing) == before {
			continue
		}
		// Short labels, but fine enough for a scale that lies far from zero.
		digits := 6 + int(max(0, math.Log10(math.Abs(o.value)/(ends[1].Value-ends[0].Value))))
		value, _ := strconv.ParseFloat(strconv.FormatFloat(o.value, 'g', digits, 64), 64)
		if inside(value) {
			knots = append(knots, Knot{value, At})
		}
	}
	return knots
}

// AtQuantiles returns the table of the same measurement or time to an event, with knots
// at its ends and at up to count quantiles. It keeps them whatever reversals they show.
// The table must have a Scale and Records.
func (t *Table) AtQuantiles(count int) (*Table, error) {
	r, scale := t.Records, *t.Scale
	r.cache.Lock()
	knots := slices.Concat(r.ends(), t.quantiles(float64(count)))
	r.cache.Unlock()
	slices.SortFunc(knots, Knot.Compare)
	scale.Knots = slices.Compact(knots)
	return t.fill(&scale, t.laws(scale.Censoring).of)
}

// moments are sums over the observed values from one knot up to the next, in powers
// of their place u on a scale from 0 to 1.
type moments struct {
	mass     [2]float64 // Σ mass·uᵏ, as a share of the arm
	variance [3]float64 // Σ mass²·uᵏ, likewise
}

// reversals compares the arms, as knots are dropped.
type reversals struct {
	knots []Knot
	// segments has, for each group, the moments from each knot on.
	segments [][]moments
	// pairs has groups of one stratum and treatment, the one whose arm takes it less first.
	pairs [][2]int
}

func (t *Table) newReversals(all *laws, knots []Knot) *reversals {
	r := &reversals{knots: knots, segments: make([][]moments, len(all.of))}
	inflation := t.Records.designEffect()
	for stratum := range t.NumStrata() {
		sizes := make([]float64, len(t.Z.Levels))
		for z := range sizes {
			for x := Missing; x < len(t.X.Levels); x++ {
				l := all.of[t.group(Cell{stratum, z, x, 0})]
				sizes[z] += l.weight + l.missingWeight
			}
		}
		for x := range t.X.Levels {
			var groups []int
			uptake := map[int]float64{}
			for z, size := range sizes {
				if size > 0 {
					group := t.group(Cell{stratum, z, x, 0})
					l := all.of[group]
					groups, uptake[group] = append(groups, group), (l.weight+l.missingWeight)/size
					r.segments[group] = r.moments(l, size, inflation)
				}
			}
			slices.SortStableFunc(groups, func(a, b int) int { return cmp.Compare(uptake[a], uptake[b]) })
			for i := 1; i < len(groups); i++ {
				if uptake[groups[i-1]] > 0 {
					r.pairs = append(r.pairs, [2]int{groups[i-1], groups[i]})
				}
			}
		}
	}
	return r
}

// designEffect is roughly how much clusters inflate a variance.
func (r *Records) designEffect() float64 {
	if r.Cluster == nil {
		return 1
	}
	sizes := make([]int64, slices.Max(r.Cluster)+1)
	for i, cluster := range r.Cluster {
		sizes[cluster] += r.People(i)
	}
	var people, squares float64
	for _, size := range sizes {
		people += float64(size)
		squares += float64(size) * float64(size)
	}
	return 1 + assumedCorrelation*(squares/people-1)
}

func (r *reversals) unit(value float64) float64 {
	return (value - r.knots[0].Value) / (r.knots[len(r.knots)-1].Value - r.knots[0].Value)
}

func (r *reversals) moments(l *law, size, inflation float64) []moments {
	segments := make([]moments, len(r.knots))
	for s := range l.sharing(r.knots) {
		if s.ending != observed {
			continue
		}
		m, u, mass := &segments[s.knot], r.unit(s.value), s.mass/size
		variance := inflation * mass * mass / float64(s.people)
		m.mass[0] += mass
		m.mass[1] += mass * u
		m.variance[0] += variance
		m.variance[1] += variance * u
		m.variance[2] += variance * u * u
	}
	return segments
}

// cell returns a group's share of its arm at one knot, and about the variance of that.
func (r *reversals) cell(group, knot int) (mass, variance float64) {
	// add takes the share a + b·u of each value in a segment.
	add := func(m moments, a, b float64) {
		mass += a*m.mass[0] + b*m.mass[1]
		variance += a*a*m.variance[0] + 2*a*b*m.variance[1] + b*b*m.variance[2]
	}
	here := r.unit(r.knots[knot].Value)
	if knot > 0 {
		if before := r.unit(r.knots[knot-1].Value); before < here {
			add(r.segments[group][knot-1], -before/(here-before), 1/(here-before))
		}
	}
	if after := r.unit(r.knots[min(knot+1, len(r.knots)-1)].Value); after > here {
		add(r.segments[group][knot], after/(after-here), -1/(after-here))
	} else {
		add(r.segments[group][knot], 1, 0)
	}
	return mass, variance
}

// strength returns the largest reversal at a knot, in standard errors, or 0 if it has none.
func (r *reversals) strength(knot int) float64 {
	const roundingError = 1e-12
	strongest := 0.0
	for _, pair := range r.pairs {
		less, lessVariance := r.cell(pair[0], knot)
		more, moreVariance := r.cell(pair[1], knot)
		if less > more+roundingError {
			strongest = max(strongest, (less-more)/math.Sqrt(max(lessVariance+moreVariance, roundingError*roundingError)))
		}
	}
	return strongest
}

func (r *reversals) drop(knot int) {
	r.knots = slices.Delete(r.knots, knot, knot+1)
	for group, segments := range r.segments {
		if segments == nil {
			continue
		}
		kept, dropped := &segments[knot-1], segments[knot]
		for k := range kept.mass {
			kept.mass[k] += dropped.mass[k]
		}
		for k := range kept.variance {
			kept.variance[k] += dropped.variance[k]
		}
		r.segments[group] = slices.Delete(segments, knot, knot+1)
	}
}
