package infer

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/ivbounds/ivbounds/table"
)

// Covariates are the rows' features in the working models. Each covariate gives a row
// its standardised number, its level, or a mark that it is missing. A number in either
// tail has a further slope of its own there, so that a skewed one is not extrapolated.
type covariates struct {
	// Rows with the same stratum and covariates share a pattern, and so their predictions.
	// Patterns are numbered in the order of their first rows.
	patternOf []int32
	patterns  []pattern
	features  []feature
	// count is the number of different indices, and terms that of covariates, with the intercept.
	count, terms int
}

type pattern struct {
	features stretch
	stratum  int
	share    float64 // of the population
}

type feature struct {
	index int32
	value float32
}

func (c *covariates) of(pattern int) []feature {
	return within(c.features, c.patterns[pattern].features)
}

// mostModelledStrata is the most strata that each get a term in the working models.
const mostModelledStrata = 50

func newCovariates(s *sampling, all []table.Covariate) *covariates {
	c := &covariates{terms: len(all) + 1, count: 1}
	if len(s.strata) <= mostModelledStrata {
		c.count = len(s.strata)
	}
	// A number's features are its slope, then those of its two tails.
	const numberFeatures = 3
	values, firsts, columns := make([]float64, len(s.record)), make([]int32, len(all)+1), make([][]float32, len(all))
	tails := 0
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
			tails += int(indicator(covariate.Levels == nil && math.Abs(value) > 1))
		}
		firsts[k+1] = firsts[k] + int32(cmp.Or(len(covariate.Levels), numberFeatures)) + 1
	}
	patternOf, patterns := s.findPatterns(columns)
	c.count, c.patternOf, c.patterns = int(firsts[len(all)]), patternOf, make([]pattern, patterns)
	c.features = make([]feature, 0, patterns*c.terms+tails*patterns/len(s.record))
	for _, b := range s.blocks {
		for row := b.rows.from; row < b.rows.to; row++ {
			p := &c.patterns[patternOf[row]]
			p.share += s.people[row] * s.weight[row]
			if p.features.to > 0 {
				continue
			}
			p.stratum, p.features.from = b.stratum, len(c.features)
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
			p.features.to = len(c.features)
		}
	}
	return c
}

// findPatterns divides the rows by stratum, and then by each column in turn. Once most
// rows stand alone there is little to gain, and it lets them all.
func (s *sampling) findPatterns(columns [][]float32) (patternOf []int32, patterns int) {
	patternOf = make([]int32, len(s.record))
	for _, b := range s.blocks {
		for row := b.rows.from; row < b.rows.to; row++ {
			patternOf[row] = int32(b.stratum)
		}
	}
	numbers := map[[2]uint32]int32{}
	for _, column := range columns {
		clear(numbers)
		for row, value := range column {
			key := [2]uint32{uint32(patternOf[row]), math.Float32bits(value)}
			number, ok := numbers[key]
			if !ok {
				number = int32(len(numbers))
				numbers[key] = number
			}
			patternOf[row] = number
		}
		if 4*len(numbers) > 3*len(patternOf) {
			for row := range patternOf {
				patternOf[row] = int32(row)
			}
			return patternOf, len(patternOf)
		}
	}
	return patternOf, len(numbers)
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
	m, offsets := newLogit(s.covariates, arms), make([][]float64, len(s.strata))
	for i, here := range s.strata {
		for _, share := range here.arms {
			offsets[i] = append(offsets[i], math.Log(share))
		}
	}
	m.cases = make([]logitCase, len(m.patterns))
	for i, p := range m.patterns {
		m.cases[i] = logitCase{i, p.share, offsets[p.stratum]}
	}
	for _, b := range s.blocks {
		for row := b.rows.from; row < b.rows.to; row++ {
			for _, f := range m.of(int(m.patternOf[row])) {
				m.totals[int(f.index)*arms+b.arm] += s.people[row] * s.weight[row] * float64(f.value)
			}
		}
	}
	const weakPrior, tolerance = 0.1, 1e-6
	m.fit(new(optimize.LBFGS), weakPrior/people, tolerance)
	if err := s.checkOverlap(m); err != nil {
		return err
	}
	// With few units for each term, a loose fit would only add noise to the weights.
	if s.records.Cluster != nil {
		people = min(people, float64(s.table.Clusters))
	}
	if prior := 10 * float64(s.covariates.terms) / people; prior > weakPrior || s.records.Cluster != nil {
		m.fit(new(optimize.LBFGS), max(prior, weakPrior)/people, tolerance)
	}
	s.propensities = make([]float64, len(m.patterns)*arms)
	for i, c := range m.cases {
		m.predict(s.propensities[i*arms:][:arms], i, c.offsets)
	}
	for _, b := range s.blocks {
		for row := b.rows.from; row < b.rows.to; row++ {
			s.standardised[row] /= max(s.propensities[int(m.patternOf[row])*arms+b.arm], leastOverlap*s.strata[b.stratum].arms[b.arm])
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
	for _, c := range m.cases {
		m.predict(chances, c.pattern, c.offsets)
		least := 1.0
		for z, share := range s.strata[m.patterns[c.pattern].stratum].arms {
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
	if barred <= 0.05 && unlikely <= 0.4 {
		return nil
	}
	return &DesignError{fmt.Sprintf("the covariates (%s) all but determine the arm: %.0f%% of participants had almost no chance of being in one of the arms, so nobody there is like them; "+
		"leave out any covariate that follows from the arm, or keep to participants who could have been in every arm", strings.Join(s.table.Covariates, ", "), 100*unlikely)}
}

// workingModels fits a fold's model of the cell in each arm. Each is a departure from the pooled table.
func (t *trainer) workingModels(f *fold, people []float64) (models []*logit, offsets [][]float64) {
	const prior, tolerance, mostCases = 4, 1e-3, 15_000
	width, weights := len(t.cells), t.weights[:len(t.covariates.patterns)]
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
		clear(weights)
		for _, b := range t.blocks {
			for row := b.rows.from; b.arm == z && row < b.rows.to; row++ {
				weight, pattern := people[row]*t.weight[row], int(m.patternOf[row])
				if weight == 0 || row%step != 0 {
					continue
				}
				weights[pattern], total = weights[pattern]+weight, total+weight
				for _, f := range m.of(pattern) {
					t.byFeature[f.index].add(t.record[row], weight*float64(f.value))
				}
			}
			t.tallyFeatures(m.totals)
		}
		if total > 0 {
			floats.Scale(1/total, m.totals)
			for pattern, weight := range weights {
				if weight > 0 {
					t.cases = append(t.cases, logitCase{pattern, weight / total, offset})
				}
			}
			m.cases, t.cases = t.cases, t.cases[:0]
			m.fit(&t.method, prior*float64(step)/f.trained[z], tolerance)
		}
		models, offsets = append(models, m), append(offsets, offset)
	}
	return models, offsets
}

// weighedRecords are some records of one block that are yet to be tallied.
type weighedRecords struct {
	records []int32
	weights []float64
}

func (w *weighedRecords) add(record int32, weight float64) {
	w.records, w.weights = append(w.records, record), append(w.weights, weight)
}

// tallyFeatures moves each feature's records into a model's totals.
func (t *trainer) tallyFeatures(totals []float64) {
	for index, w := range t.byFeature {
		t.vectors.Tally(w.records, w.weights, t.inArm(totals, index))
		t.byFeature[index] = weighedRecords{w.records[:0], w.weights[:0]}
	}
}

// classify makes classes of the people in each stratum whose predicted tables are alike.
func (t *trainer) classify(f *fold, people []float64) {
	models, offsets := t.workingModels(f, people)
	arms, size := len(models), t.size()
	// A prediction is a table, and then the chance of each arm.
	predict := func(into []float64, pattern int) {
		for z, m := range models {
			m.predict(t.inArm(into, z), pattern, offsets[z])
		}
		copy(into[size:], t.propensities[pattern*arms:])
	}
	tree := t.growTree(predict, size+arms)
	prediction, byLeaf := make([]float64, size+arms), make([]int, tree.leaves)
	f.fits = make([]float64, 0, tree.leaves*size)
	byPattern := make([]int32, len(t.covariates.patterns))
	var leaves []int // of the classes
	for i, p := range t.covariates.patterns {
		if i == 0 || p.stratum != t.covariates.patterns[i-1].stratum {
			clear(byLeaf)
		}
		predict(prediction, i)
		leaf := tree.leaf(prediction)
		number := &byLeaf[leaf] // from 1
		if *number == 0 {
			f.classes = append(f.classes, class{stratum: &t.strata[p.stratum], arms: make([]float64, arms), leader: len(f.classes)})
			f.fits, leaves = append(f.fits, make([]float64, size)...), append(leaves, leaf)
			*number = len(f.classes)
		}
		c := &f.classes[*number-1]
		c.share, byPattern[i] = c.share+p.share, int32(*number-1)
		floats.AddScaled(f.fit(*number-1), p.share, prediction[:size])
	}
	t.chooseLeaders(f.classes, leaves)
	classOf, counts := make([]int32, len(t.record)), make([]int, len(f.classes)*arms) // of rows
	for _, b := range t.blocks {
		for row := b.rows.from; row < b.rows.to; row++ {
			classOf[row] = byPattern[t.covariates.patternOf[row]]
			f.classes[classOf[row]].arms[b.arm] += t.people[row] * t.weight[row]
			counts[int(classOf[row])*arms+b.arm]++
		}
	}
	// Within a class the rows keep their order, and so go arm by arm.
	places := make([]int, len(f.classes))
	next := 0
	for i := range f.classes {
		c := &f.classes[i]
		floats.Scale(1/c.share, f.fit(i))
		floats.Scale(1/c.share, c.arms)
		places[i] = next
		for z, count := range counts[i*arms:][:arms] {
			if rows := (stretch{next, next + count}); count > 0 {
				c.parts, next = append(c.parts, block{rows: rows, sample: z, arm: z}), rows.to
			}
		}
	}
	f.classOf = classOf
	f.order, f.records = make([]int32, len(t.record)), make([]int32, len(t.record))
	for row, index := range classOf {
		k := places[index]
		f.order[k], f.records[k] = int32(row), t.record[row]
		places[index]++
	}
}

// chooseLeaders lets the largest class in a leaf lead those of other strata, whose predictions
// are much the same, if it would be slow to solve for each. They must lack the same samples.
func (t *trainer) chooseLeaders(classes []class, leaves []int) {
	const affordable = 1 << 19
	if float64(len(classes))*t.solveWork() <= affordable {
		return
	}
	kinds, largest := make([]string, len(classes)), map[string]int{}
	for i, c := range classes {
		kinds[i] = fmt.Sprint(leaves[i], c.stratum.absent)
		if j, ok := largest[kinds[i]]; !ok || c.share > classes[j].share {
			largest[kinds[i]] = i
		}
	}
	for i, kind := range kinds {
		classes[i].leader = largest[kind]
	}
}

// holdOut centres each of a fold's classes on its fit, and tallies the people that the fold lacks.
func (t *trainer) holdOut(f *fold, people []float64) {
	heldShares := make([]float64, len(f.classes))
	for k, row := range f.order {
		held := t.people[row] - people[row]
		t.weights[k] = held * t.standardised[row]
		heldShares[f.classOf[row]] += held * t.weight[row]
	}
	f.heldOuts = make([]float64, len(f.fits))
	for i := range f.classes {
		c, fit := &f.classes[i], f.fit(i)
		copy(fit, t.masked(fit, c.stratum))
		c.centre = t.masked(t.occupied(fit), c.stratum)
		for _, part := range c.parts {
			t.vectors.Tally(within(f.records, part.rows), within(t.weights, part.rows), t.inArm(f.heldOut(i), part.arm))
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
func (t *trainer) growTree(predict func(into []float64, pattern int), width int) *tree {
	const rowsInLeaf, peopleInClass, mostCells = 6, 20, 1024
	leaves := min(int(t.table.Participants())/peopleInClass, max(8, mostCells/t.size()), max(2, 16*mostCells/t.size()/len(t.strata)))
	rows := min(len(t.record), rowsInLeaf*max(1, leaves))
	if t.points == nil {
		t.points = slices.Collect(slices.Chunk(make([]float64, rows*width), width))
	}
	for i, point := range t.points {
		predict(point, int(t.covariates.patternOf[i*len(t.record)/rows]))
	}
	return newTree(t.points, leaves)
}
