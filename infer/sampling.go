package infer

import (
	"cmp"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/table"
)

// A sampling is a table's participants, with how they were drawn. They stand in an
// order that depends only on their values, and like ones share a row, so that neither
// the order of a file nor its being counts changes anything that follows.
type sampling struct {
	table   *table.Table
	records *table.Records
	vectors vectors
	// cells are those of every arm. A "table" here lists a number for each, arm by arm.
	cells []table.Cell
	// samples has the part of a table that each sample fills: an arm, or half of one.
	samples []stretch
	strata  []stratum
	blocks  []block

	// Each row has a record, and how many people it stands for.
	record []int32
	people []float64
	// weight is each such person's share of the population, and standardised is
	// their share of it when their sample alone stands for everyone.
	weight, standardised []float64

	units
	// Without covariates these are nil.
	covariates *covariates
	// propensities has, for each of their patterns, the chance of each arm.
	propensities []float64
}

// A stretch is the positions from one up to another.
type stretch struct{ from, to int }

func within[T any](list []T, s stretch) []T { return list[s.from:s.to] }

// A stratum has some blocks, and a share of the population.
type stratum struct {
	blocks stretch
	share  float64
	// arms has each arm's share of the stratum, and absent the samples that it lacks.
	arms   []float64
	absent []int
}

// A block is the rows of one sample in one stratum.
type block struct {
	rows                 stretch
	stratum, sample, arm int
	// share is that of the population, and effective the size of a simple sample
	// that is about as informative.
	share, effective float64
}

// newSampling adjusts for some of the table's covariates.
func newSampling(t *table.Table, adjusted []table.Covariate) (*sampling, error) {
	// The order in which they were listed must not matter either.
	adjusted = slices.SortedStableFunc(slices.Values(adjusted), func(a, b table.Covariate) int { return cmp.Compare(a.Name, b.Name) })
	t = t.Condensed()
	for k, c := range adjusted {
		if c.Levels != nil {
			adjusted[k].Values = byLabel(c.Values, c.Levels)
		}
	}
	s := &sampling{table: t, records: t.Records}
	if s.records == nil {
		s.records = cellRecords(t)
	}
	s.sortRows(adjusted)
	s.divide()
	s.listCells()
	s.vectors = newVectors(t, s.records, s.cells)
	if err := s.checkClusters(); err != nil {
		return nil, err
	}
	if len(adjusted) > 0 {
		s.covariates = newCovariates(s, adjusted)
		if err := s.weighByPropensity(); err != nil {
			return nil, err
		}
	}
	s.standardise()
	s.findUnits()
	return s, nil
}

// onKnots returns the same people in another table of their records.
func (s *sampling) onKnots(t *table.Table) *sampling {
	other := *s
	other.table, other.cells, other.samples = t, nil, nil
	other.listCells()
	other.vectors = newVectors(t, s.records, other.cells)
	other.residuals = make([]float64, len(s.residuals))
	return &other
}

// byLabel renumbers a column in the order of its labels, since its levels may be in the
// order in which a file happened to have them. A missing value, NaN, stays so.
func byLabel[T int32 | float64](column []T, labels []string) []T {
	// The shorter come first, so that whole numbers keep their order.
	compare := func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }
	if slices.IsSortedFunc(labels, compare) {
		return column
	}
	sorted, ranks := make([]int, len(labels)), make([]T, len(labels))
	for level := range sorted {
		sorted[level] = level
	}
	slices.SortStableFunc(sorted, func(a, b int) int { return compare(labels[a], labels[b]) })
	for rank, level := range sorted {
		ranks[level] = T(rank)
	}
	column = slices.Clone(column)
	for i, level := range column {
		if level >= 0 {
			column[i] = ranks[int(level)]
		}
	}
	return column
}

// cellRecords returns a record for each occupied cell of a table of counts.
func cellRecords(t *table.Table) *table.Records {
	occupied := 0
	for c := range t.Cells() {
		occupied += int(min(1, t.Count(c)))
	}
	column := func() []int32 { return make([]int32, 0, occupied) }
	r := &table.Records{Stratum: column(), Z: column(), X: column(), Y: column(), Units: table.Units{Count: make([]int64, 0, occupied)}}
	for c := range t.Cells() {
		if n := t.Count(c); n > 0 {
			r.Stratum, r.Z, r.Count = append(r.Stratum, int32(c.Stratum)), append(r.Z, int32(c.Z)), append(r.Count, n)
			r.X, r.Y = append(r.X, int32(c.X)), append(r.Y, int32(c.Y))
		}
	}
	return r
}

// samplesInArm is 2 if treatment and outcome were measured in different people.
func (s *sampling) samplesInArm() int {
	if s.table.TwoSample() {
		return 2
	}
	return 1
}

// levelKeys numbers each record's stratum, sample, cluster and cell, in that order of
// importance. The keys are below space.
func (s *sampling) levelKeys() (keys []int64, space int64) {
	r, shape := s.records, s.table.Shape()
	keys, space = make([]int64, r.Len()), 1
	include := func(column []int32, lowest, end int) {
		levels := int64(end - lowest)
		for i, level := range column {
			keys[i] = keys[i]*levels + int64(level) - int64(lowest)
		}
		if column != nil {
			space *= levels
		}
	}
	include(byLabel(r.Stratum, s.table.Strata.Levels), 0, s.table.NumStrata())
	include(r.Z, 0, shape.Arms)
	if s.table.TwoSample() {
		halves := make([]int32, r.Len())
		for i, x := range r.X {
			halves[i] = int32(indicator(x == table.Unmeasured))
		}
		include(halves, 0, 2)
	}
	include(r.Cluster, 0, s.table.Clusters)
	include(r.X, table.Unmeasured, shape.Treatments)
	include(r.Y, min(table.Unmeasured, table.AtLeast(shape.Outcomes-1)), shape.Outcomes)
	return keys, space
}

// sortRows sorts the records by block, cluster and values, and merges those that
// are alike. It leaves out anyone with no weight.
func (s *sampling) sortRows(adjusted []table.Covariate) {
	r := s.records
	keys, space := s.levelKeys()
	leading, compare := compareNumbers(r, adjusted)
	if compare == nil && space <= 8*int64(len(keys)) {
		s.countRows(keys, space)
		return
	}
	type entry struct {
		key     int64
		leading float64 // a copy, which settles most comparisons
		record  int32
	}
	entries := make([]entry, 0, len(keys))
	for i, key := range keys {
		if r.People(i) > 0 && (r.Weight == nil || r.Weight[i] > 0) {
			entries = append(entries, entry{key: key, record: int32(i)})
			if leading != nil {
				entries[len(entries)-1].leading = leading[i]
			}
		}
	}
	order := func(a, b entry) int {
		switch {
		case a.key != b.key || compare == nil:
			return cmp.Compare(a.key, b.key)
		case a.leading < b.leading:
			return -1
		case a.leading > b.leading:
			return 1
		}
		return compare(a.record, b.record)
	}
	slices.SortFunc(entries, order)
	s.record, s.people = make([]int32, 0, len(entries)), make([]float64, 0, len(entries))
	for k, e := range entries {
		if k == 0 || order(entries[k-1], e) != 0 {
			s.record, s.people = append(s.record, e.record), append(s.people, 0)
		}
		s.people[len(s.people)-1] += float64(r.People(int(e.record)))
	}
}

// countRows is sortRows for records that have only levels, and few combinations of them.
func (s *sampling) countRows(keys []int64, space int64) {
	people, example := make([]int64, space), make([]int32, space)
	for i, key := range keys {
		people[key] += s.records.People(i)
		example[key] = int32(i)
	}
	for key, count := range people {
		if count > 0 {
			s.record, s.people = append(s.record, example[key]), append(s.people, float64(count))
		}
	}
}

// compareNumbers orders records by their numeric columns, and returns the first of those.
// Both are nil if they have none.
func compareNumbers(r *table.Records, adjusted []table.Covariate) ([]float64, func(i, j int32) int) {
	columns := [][]float64{r.Weight}
	var events []bool
	if m := r.Measurement; m != nil {
		columns = append(columns, m.Values)
	}
	if f := r.FollowUp; f != nil {
		columns, events = append(columns, f.Time, f.Switch), f.Event
	}
	for _, c := range adjusted {
		columns = append(columns, c.Values)
	}
	columns = slices.DeleteFunc(columns, func(column []float64) bool { return column == nil })
	if len(columns) == 0 {
		return nil, nil
	}
	return columns[0], func(i, j int32) int {
		for _, column := range columns {
			if column[i] == column[j] {
				continue
			}
			if order := cmp.Compare(column[i], column[j]); order != 0 {
				return order
			}
		}
		switch {
		case events == nil || events[i] == events[j]:
			return 0
		case events[i]:
			return 1
		}
		return -1
	}
}

// isCase reports whether a row of case-control data was sampled as a case.
func (s *sampling) isCase(row int) bool {
	return int(s.records.Y[s.record[row]]) == s.table.Shape().Outcomes-1
}

// weigh gives each person their share of the population.
func (s *sampling) weigh() {
	s.weight = slices.Repeat([]float64{1}, len(s.record))
	for row, i := range s.record {
		switch {
		case s.records.Weight != nil:
			s.weight[row] = s.records.Weight[i]
		case s.table.Prevalence() != nil:
			c := s.records.Cell(int(i))
			s.weight[row] = lp.Float(s.table.Weight(c)) / float64(s.table.Count(c))
		}
	}
	largest, total := slices.Max(s.weight), 0.0
	for row, weight := range s.weight {
		total += s.people[row] * (weight / largest)
	}
	for row, weight := range s.weight {
		s.weight[row] = max(weight/largest/total, 1e-100) // whose square is not zero
	}
	s.standardised = slices.Clone(s.weight)
}

// divide finds the blocks and the strata that have anyone.
func (s *sampling) divide() {
	s.weigh()
	arms, inArm := s.table.Shape().Arms, s.samplesInArm()
	strata := min(s.table.NumStrata(), len(s.record))
	s.strata, s.blocks = make([]stratum, 0, strata), make([]block, 0, min(strata*arms*inArm, len(s.record)))
	last := table.Cell{Stratum: -1}
	for row, i := range s.record {
		c := s.records.Cell(int(i))
		sample := c.Z * inArm
		if c.X == table.Unmeasured {
			sample++
		}
		if c.Stratum != last.Stratum {
			s.strata = append(s.strata, stratum{blocks: stretch{from: len(s.blocks)}, arms: make([]float64, arms)})
		}
		if c.Stratum != last.Stratum || sample != s.blocks[len(s.blocks)-1].sample {
			s.blocks = append(s.blocks, block{rows: stretch{from: row}, stratum: len(s.strata) - 1, sample: sample, arm: c.Z})
		}
		here := &s.strata[len(s.strata)-1]
		here.blocks.to, s.blocks[len(s.blocks)-1].rows.to, last = len(s.blocks), row+1, c
		s.blocks[len(s.blocks)-1].share += s.people[row] * s.weight[row]
		here.share += s.people[row] * s.weight[row]
		here.arms[c.Z] += s.people[row] * s.weight[row]
	}
	for i := range s.strata {
		here := &s.strata[i]
		for z := range here.arms {
			here.arms[z] /= here.share
		}
		present := within(s.blocks, here.blocks)
		for sample := range arms * inArm {
			if len(present) > 0 && present[0].sample == sample {
				present = present[1:]
			} else {
				here.absent = append(here.absent, sample)
			}
		}
	}
}

// standardise makes each block's standardised weights add up to its stratum's share.
func (s *sampling) standardise() {
	for _, b := range s.blocks {
		total := 0.0
		for row := b.rows.from; row < b.rows.to; row++ {
			total += s.people[row] * s.standardised[row]
		}
		for row := b.rows.from; row < b.rows.to; row++ {
			s.standardised[row] *= s.strata[b.stratum].share / total
		}
	}
}

// listCells lists the cells that any sample has. If a stratum lacks a sample, each
// sample ends with the cell in which nothing is known, to stand for the absent.
func (s *sampling) listCells() {
	lacking := slices.ContainsFunc(s.strata, func(here stratum) bool { return here.absent != nil })
	inArm := s.samplesInArm()
	full, partial := make([][]table.Cell, inArm), make([][]table.Cell, inArm)
	for c := range s.table.Cells() {
		half, first := 0, c.Stratum == 0 && c.Z == 0
		if c.X == table.Unmeasured {
			half = 1
		}
		c.Stratum, c.Z = 0, 0
		switch {
		case !c.Partial() && first:
			full[half] = append(full[half], c)
		case c.Partial() && !slices.Contains(partial[half], c):
			partial[half] = append(partial[half], c)
		}
	}
	var halves []stretch
	for half := range inArm {
		// As within one sample, whichever stratum had them first: a missing treatment comes last.
		slices.SortFunc(partial[half], func(a, b table.Cell) int { return cmp.Or(cmp.Compare(uint(a.X), uint(b.X)), b.Y-a.Y) })
		if lacking {
			unknown := anywhere(table.Sample{Cells: full[half]})
			partial[half] = append(slices.DeleteFunc(partial[half], func(c table.Cell) bool { return c == unknown }), unknown)
		}
		from := len(s.cells)
		s.cells = slices.Concat(s.cells, full[half], partial[half])
		halves = append(halves, stretch{from, len(s.cells)})
	}
	for z := range s.table.Shape().Arms {
		for _, half := range halves {
			s.samples = append(s.samples, stretch{z*len(s.cells) + half.from, z*len(s.cells) + half.to})
		}
	}
}

// size is the length of a table.
func (s *sampling) size() int { return s.samples[len(s.samples)-1].to }

// inArm returns one arm's part of a table.
func (s *sampling) inArm(numbers []float64, z int) []float64 {
	return numbers[z*len(s.cells) : (z+1)*len(s.cells)]
}

// masked returns a table in which nothing is known of the samples that a stratum lacks.
func (s *sampling) masked(shares []float64, here *stratum) []float64 {
	if here.absent != nil {
		shares = slices.Clone(shares)
	}
	for _, sample := range here.absent {
		clear(within(shares, s.samples[sample]))
		shares[s.samples[sample].to-1] = 1
	}
	return shares
}
