package infer

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/ivbounds/ivbounds/table"
)

// Covariates are the rows' features in the working models. Each covariate gives a row
// its standardised number, its level, or a mark that it is missing. A number in either
// tail has a further slope of its own there, so that a skewed one is not extrapolated.
type covariates struct {
	// A row's features are those from its start up to the next row's.
	features []feature
	starts   []int
	// count is the number of different indices, and terms that of covariates, with the intercept.
	count, terms int
}

type feature struct {
	index int32
	value float32
}

func (c *covariates) of(row int) []feature { return c.features[c.starts[row]:c.starts[row+1]] }

// mostModelledStrata is the most strata that each get a term in the working models.
const mostModelledStrata = 50

func newCovariates(s *sampling, all []table.Covariate) *covariates {
	c := &covariates{terms: len(all) + 1, count: 1, starts: make([]int, 1, len(s.record)+1)}
	if len(s.strata) <= mostModelledStrata {
		c.count = len(s.strata)
	}
	// A number's features are its slope, then those of its two tails.
	const numberFeatures = 3
	values, firsts, columns := make([]float64, len(s.record)), make([]int32, len(all)+1), make([][]float32, len(all))
	length := len(s.record) * c.terms
	firsts[0] = int32(c.count)
	for k, covariate := range all {
		for row, record := range s.record {
			values[row] = covariate.Values[record]
		}
		if covariate.Levels == nil {
			s.standardScores(values)
		}
		columns[k] = make([]float32, len(values))
		for row, value := range values {
			columns[k][row] = float32(value)
			length += int(indicator(covariate.Levels == nil && math.Abs(value) > 1))
		}
		firsts[k+1] = firsts[k] + int32(cmp.Or(len(covariate.Levels), numberFeatures)) + 1
	}
	c.count, c.features = int(firsts[len(all)]), make([]feature, 0, length)
	for _, b := range s.blocks {
		for row := b.rows.from; row < b.rows.to; row++ {
			c.features = append(c.features, feature{min(int32(b.stratum), firsts[0]-1), 1})
			for k, column := range columns {
				switch value, first := column[row], firsts[k]; {
				case math.IsNaN(float64(value)):
					c.features = append(c.features, feature{firsts[k+1] - 1, 1})
				case all[k].Levels != nil:
					c.features = append(c.features, feature{first + int32(value), 1})
				case value > 1:
					c.features = append(c.features, feature{first, value}, feature{first + 1, value - 1})
				case value < -1:
					c.features = append(c.features, feature{first, value}, feature{first + 2, value + 1})
				default:
					c.features = append(c.features, feature{first, value})
				}
			}
			c.starts = append(c.starts, len(c.features))
		}
	}
	return c
}

// standardScores centres and scales a number for each row, and draws in the wildest.
func (s *sampling) standardScores(values []float64) {
	const wildest = 8
	var largest, total, mean, variance float64
	for _, value := range values {
		if math.Abs(value) > largest {
			largest = math.Abs(value)
		}
	}
	for row, value := range values {
		if largest > 0 && !math.IsNaN(value) {
			values[row] /= largest
			weight, step := s.people[row]*s.weight[row], values[row]-mean
			total += weight
			mean += step * weight / total
			variance += weight * step * (values[row] - mean)
		}
	}
	scale := 0.0
	if variance > 1e-28*total {
		scale = math.Sqrt(total / variance)
	}
	for row, value := range values {
		values[row] = max(-wildest, min(wildest, (value-mean)*scale))
	}
}

// weighByPropensity divides each person's standardised weight by the chance of their
// arm, given their stratum and covariates. That model sees no outcome, so it is
// fitted once, to everyone.
func (s *sampling) weighByPropensity() error {
	arms, people := s.table.Shape().Arms, 0.0
	for row, weight := range s.weight {
		people += s.people[row] * weight * weight
	}
	people = 1 / people
	m := newLogit(s.covariates, arms)
	for _, b := range s.blocks {
		offsets := make([]float64, arms)
		for z, share := range s.strata[b.stratum].arms {
			offsets[z] = math.Log(share)
		}
		for row := b.rows.from; row < b.rows.to; row++ {
			weight := s.people[row] * s.weight[row]
			m.cases = append(m.cases, logitCase{row, weight, offsets})
			for _, f := range m.of(row) {
				m.totals[int(f.index)*arms+b.arm] += weight * float64(f.value)
			}
		}
	}
	const weakPrior, tolerance = 0.1, 1e-6
	m.fit(weakPrior/people, tolerance)
	if err := s.checkOverlap(m); err != nil {
		return err
	}
	// With few units for each term, a loose fit would only add noise to the weights.
	if s.records.Cluster != nil {
		people = min(people, float64(s.table.Clusters))
	}
	if prior := 10 * float64(s.covariates.terms) / people; prior > weakPrior || s.records.Cluster != nil {
		m.fit(max(prior, weakPrior)/people, tolerance)
	}
	s.propensity = m
	chances := make([]float64, arms)
	for _, b := range s.blocks {
		for _, c := range within(m.cases, b.rows) {
			m.predict(chances, c.row, c.offsets)
			s.standardised[c.row] /= max(chances[b.arm], leastOverlap*s.strata[b.stratum].arms[b.arm])
		}
	}
	return nil
}

// leastOverlap is the fraction of an arm's share below which someone is all but barred from it.
const leastOverlap = 0.02

// checkOverlap refuses covariates that leave many people with no counterpart in some arm.
func (s *sampling) checkOverlap(m *logit) error {
	chances := make([]float64, m.classes)
	barred, unlikely := 0.0, 0.0
	for _, b := range s.blocks {
		for _, c := range within(m.cases, b.rows) {
			m.predict(chances, c.row, c.offsets)
			least := 1.0
			for z, share := range s.strata[b.stratum].arms {
				if share > 0 {
					least = min(least, chances[z]/share)
				}
			}
			if least < leastOverlap {
				barred += c.weight
			}
			if least < 5*leastOverlap {
				unlikely += c.weight
			}
		}
	}
	if barred <= 0.05 && unlikely <= 0.4 {
		return nil
	}
	return &DesignError{fmt.Sprintf("the covariates (%s) all but determine the arm: %.0f%% of participants had almost no chance of being in one of the arms, so nobody there is like them; "+
		"leave out any covariate that follows from the arm, or keep to participants who could have been in every arm", strings.Join(s.table.Covariates, ", "), 100*unlikely)}
}

// workingModels fits a fold's model of the cell in each arm. Each is a departure from the pooled table.
func (t *trainer) workingModels(f *fold, people []float64) (models []*logit, offsets [][]float64) {
	const prior, tolerance, mostCases = 4, 1e-3, 15_000
	width := len(t.cells)
	for z := range t.table.Shape().Arms {
		m, offset := newLogit(t.covariates, width), make([]float64, width)
		for i, share := range t.inArm(f.pooled, z) {
			offset[i] = math.Log(share)
		}
		rows := 0
		for _, b := range t.blocks {
			if b.arm == z {
				rows += b.rows.to - b.rows.from
			}
		}
		step, total := 1+rows/foldsInDeal/mostCases, 0.0
		for _, b := range t.blocks {
			first := len(m.cases)
			for row := b.rows.from; b.arm == z && row < b.rows.to; row++ {
				if weight := people[row] * t.weight[row]; weight > 0 && row%step == 0 {
					m.cases, total = append(m.cases, logitCase{row, weight, offset}), total+weight
				}
			}
			t.tallyFeatures(m, m.cases[first:])
		}
		if total > 0 {
			m.scaleWeights(1 / total)
			m.fit(prior*float64(step)/f.trained[z], tolerance)
		}
		models, offsets = append(models, m), append(offsets, offset)
	}
	return models, offsets
}

// tallyFeatures adds some cases of one block to a model's totals.
func (t *trainer) tallyFeatures(m *logit, cases []logitCase) {
	if len(cases) == 0 {
		return
	}
	records, weights := map[int32][]int32{}, map[int32][]float64{}
	for _, c := range cases {
		for _, f := range m.of(c.row) {
			records[f.index] = append(records[f.index], t.record[c.row])
			weights[f.index] = append(weights[f.index], c.weight*float64(f.value))
		}
	}
	for index := range records {
		t.vectors.Tally(records[index], weights[index], m.totals[int(index)*m.classes:][:m.classes])
	}
}

// classify makes classes of the people in each stratum whose predicted tables are alike.
func (t *trainer) classify(f *fold, people []float64) {
	models, offsets := t.workingModels(f, people)
	arms, size := len(models), t.size()
	// A prediction is a table, and then the chance of each arm.
	predict := func(into []float64, row int) {
		for z, m := range models {
			m.predict(t.inArm(into, z), row, offsets[z])
		}
		t.propensity.predict(into[size:], row, t.propensity.cases[row].offsets)
	}
	tree := t.growTree(predict, size+arms)
	prediction, classOf := make([]float64, size+arms), make([]int32, len(t.record))
	var counts []int // of rows, for each class and arm
	for i := range t.strata {
		here := &t.strata[i]
		byLeaf := slices.Repeat([]int{-1}, tree.leaves)
		for _, b := range within(t.blocks, here.blocks) {
			for row := b.rows.from; row < b.rows.to; row++ {
				predict(prediction, row)
				index := &byLeaf[tree.leaf(prediction)]
				if *index < 0 {
					*index, counts = len(f.classes), append(counts, make([]int, arms)...)
					f.classes = append(f.classes, class{stratum: here, arms: make([]float64, arms), fit: make([]float64, size), heldOut: make([]float64, size)})
				}
				c, weight := &f.classes[*index], t.people[row]*t.weight[row]
				c.share, c.arms[b.arm], classOf[row] = c.share+weight, c.arms[b.arm]+weight, int32(*index)
				floats.AddScaled(c.fit, weight, prediction[:size])
				counts[*index*arms+b.arm]++
			}
		}
	}
	// Within a class the rows keep their order, and so go arm by arm.
	places, heldShares := make([]int, len(f.classes)+1), make([]float64, len(f.classes))
	for i, count := range counts {
		places[i/arms+1] += count
	}
	for i := range f.classes {
		places[i+1] += places[i]
	}
	f.classOf = classOf
	f.order, f.records = make([]int32, len(t.record)), make([]int32, len(t.record))
	for row, index := range classOf {
		k, held := places[index], t.people[row]-people[row]
		f.order[k], f.records[k], t.weights[k] = int32(row), t.record[row], held*t.standardised[row]
		heldShares[index] += held * t.weight[row]
		places[index]++
	}
	next := 0
	for i := range f.classes {
		c := &f.classes[i]
		floats.Scale(1/c.share, c.fit)
		floats.Scale(1/c.share, c.arms)
		c.fit = t.masked(c.fit, c.stratum)
		c.centre = t.masked(t.occupied(c.fit), c.stratum)
		for z, count := range counts[i*arms:][:arms] {
			if rows := (stretch{next, next + count}); count > 0 {
				c.parts, next = append(c.parts, block{rows: rows, sample: z, arm: z}), rows.to
				t.vectors.Tally(within(f.records, rows), within(t.weights, rows), t.inArm(c.heldOut, z))
			}
		}
	}
	t.complete(f, heldShares)
}

// occupied returns a table without the cells that nobody in the trial is in. Left in a
// centre, they would part two bounds that the data make equal.
func (t *trainer) occupied(shares []float64) []float64 {
	shares = slices.Clone(shares)
	for position, share := range t.overall {
		if share == 0 {
			shares[position] = 0
		}
	}
	for _, cells := range t.samples {
		rescale(within(shares, cells), 1)
	}
	return shares
}

// growTree divides the predictions of a spread of rows. There are fewer classes if
// the trial is small, or if each has a large program.
func (t *trainer) growTree(predict func(into []float64, row int), width int) *tree {
	const rowsInLeaf, peopleInClass, mostCells = 6, 20, 1024
	leaves := min(int(t.table.Participants())/peopleInClass, max(8, mostCells/t.size()), max(2, 16*mostCells/t.size()/len(t.strata)))
	rows := min(len(t.record), rowsInLeaf*max(1, leaves))
	points := slices.Collect(slices.Chunk(make([]float64, rows*width), width))
	for i, point := range points {
		predict(point, i*len(t.record)/rows)
	}
	return newTree(points, leaves)
}
