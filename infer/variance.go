package infer

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// A worst-case person is given at least leastCorrelation with their cluster. If the adverse
// outcomes sit in few clusters, the trial may well have missed the worst ones, and up to
// rareCorrelation is added. That fades above manyOccupied clusters, and below fewOccupied,
// where less suffices. The figures were set by simulation, at correlations up to 0.2.
const (
	leastCorrelation          = 0.05
	rareCorrelation           = 0.24
	fewOccupied, manyOccupied = 4, 10
)

// Units are what was drawn independently: clusters, or else people. A thin stratum
// in which some sample has only one is taken whole, as a matched pair is. A unit's kind
// is its sample, or a further one if it spans several.
type units struct {
	// unit has each row's cluster or whole stratum, or is negative if its people are units.
	unit []int32
	kind []int
	// freedom has the degrees of freedom of each kind's variance.
	freedom []float64
	// inflation undoes the shrinking of each row's residual by its unit's leverage (CR2).
	inflation []float64
	// wholeInflation does so for a stratum that is taken whole, and is 0 for the others.
	wholeInflation []float64
	// loneInflation is the factor by which each sample's variance must grow to stand for
	// the lone units of other strata, which show none of their own.
	loneInflation []float64
	// For each sample: its share of the population, and the sums of the squared
	// shares of its people and of its clusters.
	total, people2, clusters2 []float64

	residuals []float64 // of each unit; working memory
}

// eachCluster calls visit with the rows of each cluster in a block. If there are no
// clusters it does so with each row, whose people are then that many copies of a unit.
func (s *sampling) eachCluster(b block, visit func(rows stretch, copies float64)) {
	cluster := s.records.Cluster
	for from, to := b.rows.from, b.rows.from+1; from < b.rows.to; from, to = to, to+1 {
		if cluster == nil {
			visit(stretch{from, to}, s.people[from])
			continue
		}
		for to < b.rows.to && cluster[s.record[to]] == cluster[s.record[from]] {
			to++
		}
		visit(stretch{from, to}, 1)
	}
}

// checkClusters refuses an arm whose variance cannot be estimated.
func (s *sampling) checkClusters() error {
	if s.records.Cluster == nil {
		return nil
	}
	first, several := map[int]int32{}, map[int]bool{}
	for _, b := range s.blocks {
		s.eachCluster(b, func(rows stretch, _ float64) {
			cluster := s.records.Cluster[s.record[rows.from]]
			if other, ok := first[b.arm]; !ok {
				first[b.arm] = cluster
			} else if other != cluster {
				several[b.arm] = true
			}
		})
	}
	for _, b := range s.blocks {
		if !several[b.arm] {
			return &DesignError{fmt.Sprintf("%s=%s has only one cluster of %s, which is too few to estimate a variance: each arm needs 2 or more, and 6 for a dependable interval",
				s.table.Z.Name, s.table.Z.Levels[b.arm], s.table.Cluster)}
		}
	}
	return nil
}

func (s *sampling) findUnits() {
	kinds := len(s.samples) + 1
	s.unit, s.inflation = slices.Repeat([]int32{-1}, len(s.record)), make([]float64, len(s.record))
	s.kind, s.wholeInflation = slices.Repeat([]int{-1}, s.table.Clusters), make([]float64, len(s.strata))
	s.total, s.people2, s.clusters2 = make([]float64, kinds-1), make([]float64, kinds-1), make([]float64, kinds-1)
	counts, squares := make([]float64, len(s.blocks)), make([]float64, len(s.blocks))
	for k := range s.blocks {
		counts[k], squares[k] = s.measureBlock(&s.blocks[k])
	}
	// A lone unit borrows its variance from its sample's units in other strata.
	const thin = 3
	isPair := func(here stratum) bool {
		return slices.Min(within(counts, here.blocks)) < 2 && slices.Max(within(counts, here.blocks)) <= thin
	}
	lenders, borrowers, shares2 := make([]float64, kinds-1), make([]float64, kinds-1), 0.0
	for _, here := range s.strata {
		shares2 += here.share * here.share
		for k := here.blocks.from; k < here.blocks.to && !isPair(here); k++ {
			lenders[s.blocks[k].sample] += squares[k] * indicator(counts[k] >= 2)
		}
	}
	for i, here := range s.strata {
		whole := isPair(here)
		for k := here.blocks.from; k < here.blocks.to; k++ {
			whole = whole || counts[k] < 2 && lenders[s.blocks[k].sample] == 0
		}
		if whole && len(s.strata) > 1 {
			// This is the variance of a stratum's departure from the mean, over its own.
			s.wholeInflation[i] = 1 / math.Sqrt(max(1e-12, 1-2*here.share+shares2))
			s.kind = append(s.kind, kinds-1)
		}
		for k := here.blocks.from; k < here.blocks.to; k++ {
			borrowers[s.blocks[k].sample] += squares[k] * indicator(counts[k] < 2 && !whole)
			s.assignUnits(s.blocks[k])
		}
	}
	for sample, borrowed := range borrowers {
		s.loneInflation = append(s.loneInflation, 1+borrowed/cmp.Or(lenders[sample], 1))
	}
	s.residuals = make([]float64, len(s.kind))
	s.countFreedom()
}

// measureBlock sets a block's leverages and effective size. It returns the number of
// its units, and the sum of their squared shares.
func (s *sampling) measureBlock(b *block) (count, clusters2 float64) {
	share, people2 := s.strata[b.stratum].share, 0.0
	s.eachCluster(*b, func(rows stretch, copies float64) {
		weight := 0.0
		for row := rows.from; row < rows.to; row++ {
			weight += s.people[row] * s.standardised[row] / copies
			people2 += s.people[row] * s.standardised[row] * s.standardised[row]
		}
		inflation := 1.0
		if leverage := weight / share; leverage < 1-1e-9 {
			inflation = 1 / math.Sqrt(1-leverage)
		}
		for row := rows.from; row < rows.to; row++ {
			s.inflation[row] = inflation
		}
		count, clusters2 = count+copies, clusters2+copies*weight*weight
	})
	b.effective = share * share / ((1-leastCorrelation)*people2 + leastCorrelation*clusters2)
	s.total[b.sample] += share
	s.people2[b.sample] += people2
	s.clusters2[b.sample] += clusters2
	return count, clusters2
}

func (s *sampling) assignUnits(b block) {
	for row := b.rows.from; row < b.rows.to; row++ {
		switch {
		case s.wholeInflation[b.stratum] > 0:
			s.unit[row], s.inflation[row] = int32(len(s.kind)-1), 0
		case s.records.Cluster != nil:
			cluster := s.records.Cluster[s.record[row]]
			s.unit[row] = cluster
			if kind := &s.kind[cluster]; *kind < 0 {
				*kind = b.sample
			} else if *kind != b.sample {
				*kind = len(s.samples)
			}
		}
	}
}

// countFreedom takes each kind's effective number of units (Kish), less the part
// that its strata's means use up.
func (s *sampling) countFreedom() {
	type tally struct{ count, sum, squares, means, lastStratum float64 }
	tallies := make([]tally, len(s.samples)+1)
	add := func(kind int, copies, weight float64) {
		t := &tallies[kind]
		t.count, t.sum, t.squares = t.count+copies, t.sum+copies*weight, t.squares+copies*weight*weight
	}
	clear(s.residuals)
	for _, b := range s.blocks {
		for row := b.rows.from; row < b.rows.to; row++ {
			kind, unit := b.sample, s.unit[row]
			if unit < 0 {
				add(kind, s.people[row], s.standardised[row])
			} else {
				kind = s.kind[unit]
				s.residuals[unit] += s.people[row] * s.standardised[row]
			}
			if t := &tallies[kind]; t.lastStratum != float64(b.stratum+1) && s.wholeInflation[b.stratum] == 0 {
				t.means, t.lastStratum = t.means+1, float64(b.stratum+1)
			}
		}
	}
	for unit, weight := range s.residuals {
		if weight > 0 {
			add(s.kind[unit], 1, weight)
		}
	}
	for _, t := range tallies {
		freedom := 1.0
		if t.count > 0 {
			effective := t.sum * t.sum / t.squares
			freedom = max(1, (effective-1)*max(0.5, (t.count-max(1, t.means))/max(1, t.count-1)))
		}
		s.freedom = append(s.freedom, freedom)
	}
}

// A spread has the sums from which a standard error is made. Those of several
// estimates of one thing can be averaged.
type spread struct {
	// byKind has each kind of unit's part of the variance.
	byKind []float64
	// independent has each sample's part of what the variance would be without clusters.
	independent []float64
	// adverse2 and adverse4 have each sample's sums of powers of the residuals that are below zero.
	adverse2, adverse4 []float64
	// gaps has how far each sample's mean score is above the lowest that anyone could have.
	gaps []float64
}

func (s *sampling) newSpread() spread {
	bySample := func() []float64 { return make([]float64, len(s.samples)) }
	return spread{byKind: append(bySample(), 0), independent: bySample(), adverse2: bySample(), adverse4: bySample(), gaps: bySample()}
}

func (p *spread) add(weight float64, other spread) {
	floats.AddScaled(p.byKind, weight, other.byKind)
	floats.AddScaled(p.adverse2, weight, other.adverse2)
	floats.AddScaled(p.adverse4, weight, other.adverse4)
	floats.AddScaled(p.gaps, weight, other.gaps)
	floats.AddScaled(p.independent, weight, other.independent)
}

// measure sets the variances in a spread, for the estimate
//
//	Σ standardised · score + Σ weight · level
//
// over everyone. A level is what a person is worth whatever their outcome. The
// error in the strata's shares is included. Both lists are overwritten.
func (s *sampling) measure(into *spread, scores, levels []float64) {
	overall := 0.0
	for _, here := range s.strata {
		rows, value := stretch{s.blocks[here.blocks.from].rows.from, s.blocks[here.blocks.to-1].rows.to}, 0.0
		for _, b := range within(s.blocks, here.blocks) {
			mean := 0.0
			for row := b.rows.from; row < b.rows.to; row++ {
				mean += s.people[row] * s.standardised[row] * scores[row]
			}
			floats.AddConst(-mean/here.share, within(scores, b.rows))
			value += mean / here.share
		}
		for row := rows.from; row < rows.to; row++ {
			levels[row] += value
			overall += s.people[row] * s.weight[row] * levels[row]
		}
	}
	// From here on, these are each person's two parts of the error.
	floats.Mul(scores, s.standardised)
	floats.AddConst(-overall, levels)
	floats.Mul(levels, s.weight)
	if s.table.Prevalence() != nil {
		s.centreOnCases(scores, levels)
	}
	clear(s.residuals)
	clear(into.byKind)
	clear(into.independent)
	clear(into.adverse2)
	clear(into.adverse4)
	for _, b := range s.blocks {
		whole := s.wholeInflation[b.stratum]
		for row := b.rows.from; row < b.rows.to && (s.records.Cluster != nil || s.weighted()); row++ {
			square := min(0, scores[row]) * scores[row]
			into.adverse2[b.sample] += s.people[row] * square
			into.adverse4[b.sample] += s.people[row] * square * square
		}
		for row := b.rows.from; row < b.rows.to; row++ {
			plain, residual := scores[row]+levels[row], s.inflation[row]*scores[row]+levels[row]
			into.independent[b.sample] += s.people[row] * plain * plain
			switch unit := s.unit[row]; {
			case unit < 0:
				into.byKind[b.sample] += s.people[row] * residual * residual
			case whole > 0:
				s.residuals[unit] += s.people[row] * whole * residual
			default:
				s.residuals[unit] += s.people[row] * residual
			}
		}
	}
	for unit, kind := range s.kind {
		if kind >= 0 {
			into.byKind[kind] += s.residuals[unit] * s.residuals[unit]
		}
	}
	floats.Mul(into.byKind[:len(s.samples)], s.loneInflation)
}

// centreOnCases takes out the error that the known prevalence removes: the cases
// and the controls are two samples, each of fixed weight.
func (s *sampling) centreOnCases(scores, levels []float64) {
	for _, cases := range []bool{false, true} {
		sum, people := 0.0, 0.0
		for row := range scores {
			if s.isCase(row) == cases {
				sum, people = sum+s.people[row]*(scores[row]+levels[row]), people+s.people[row]
			}
		}
		for row := range scores {
			if s.isCase(row) == cases {
				levels[row] -= sum / people
			}
		}
	}
}

// A lowerEnd is the estimate of a lower bound, with what its confidence limit needs.
type lowerEnd struct {
	estimate, standardError, freedom float64
	// shift is how far one more person, with the worst score, would lower the estimate.
	shift float64
}

func (s *sampling) end(estimate float64, p spread) lowerEnd {
	clustered, independent := floats.Sum(p.byKind), floats.Sum(p.independent)
	variance, e := max(clustered, independent), lowerEnd{estimate: estimate, freedom: slices.Max(s.freedom)}
	designEffect := 1.0
	if clustered > s.noise(p) && independent > 0 {
		welch := 0.0
		for kind, part := range p.byKind {
			welch += (part / clustered) * (part / clustered) / s.freedom[kind]
		}
		e.freedom, designEffect = 1/welch, variance/independent
	}
	for sample, gap := range p.gaps {
		if s.total[sample] > 0 && gap > 0 {
			e.shift = max(e.shift, gap*s.worstShare(p, sample, designEffect))
		}
		// Those with adverse outcomes may weigh more than the rest, and so would one more of them.
		if s.weighted() && p.adverse2[sample] > 0 {
			e.shift = max(e.shift, math.Sqrt(p.adverse4[sample]/p.adverse2[sample]))
		}
	}
	e.standardError = math.Sqrt(variance + e.shift*e.shift)
	return e
}

// noise is the variance below which a spread shows no design effect. Scores that are all alike
// leave rounding error. A known prevalence may cancel a variance, to less than one person's worth.
func (s *sampling) noise(p spread) float64 {
	deviation := 1e-12 * slices.Max(p.gaps)
	if s.table.Prevalence() != nil {
		deviation = max(deviation, slices.Max(p.gaps)*slices.Min(s.people2))
	}
	return deviation * deviation
}

// weighted reports whether the people of one block may differ in weight by design or by their covariates.
func (s *sampling) weighted() bool { return s.table.Weighted() || s.covariates != nil }

// worstShare is the share of a sample that one more person would be, with those who go with them.
func (s *sampling) worstShare(p spread, sample int, designEffect float64) float64 {
	total2 := s.total[sample] * s.total[sample]
	person, cluster := s.people2[sample]/total2, s.clusters2[sample]/total2
	// For a binary score, these are the rate of the worse value and the effective number of clusters with any.
	rate, noise := 0.0, 1e-9*p.gaps[sample]
	if squares := p.adverse2[sample]; squares > person*noise*noise && p.adverse4[sample] > 0 {
		rate = min(1, person*squares*(squares/p.adverse4[sample]))
	}
	occupied := rate / (rate*cluster + (1-rate)*designEffect*person)
	rarity := (1 - occupied*cluster) * (1 + occupied) / (fewOccupied + occupied) / (1 + occupied*occupied/(manyOccupied*manyOccupied))
	usual := max(person+leastCorrelation*(cluster-person), designEffect*person)
	return min(1, usual+rareCorrelation*rarity*(cluster-person))
}

// limit returns the confidence limit below an end, when the bounds are some
// standard errors apart. With none between them, it is an ordinary two-sided limit.
func (e lowerEnd) limit(apart, level float64) float64 {
	return e.estimate - e.shift - criticalValue(e.freedom, apart, level)*e.standardError
}

// separation is the distance between a lower end and the lower end of the negated
// question, in standard errors.
func separation(lower, upper lowerEnd) float64 {
	width := -upper.estimate - lower.estimate
	if width <= 0 {
		return 0
	}
	return min(1e6, width/max(lower.standardError, upper.standardError))
}

// criticalValue solves T(c + apart) − T(−c) = level (Imbens and Manski 2004). The
// left side is concave, so Newton's method climbs to the root from the normal value.
func criticalValue(freedom, apart, level float64) float64 {
	t := distuv.StudentsT{Sigma: 1, Nu: min(freedom, 1e5)}
	c := max(0, distuv.UnitNormal.Quantile(level))
	for range 200 {
		excess := t.CDF(-c-apart) + t.CDF(-c) - (1 - level)
		step := excess / (t.Prob(c+apart) + t.Prob(c))
		if !(step > 0) {
			break
		}
		c += step
		if step < 1e-5*c {
			break
		}
	}
	return c
}
