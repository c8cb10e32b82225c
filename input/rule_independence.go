package input

import (
	"cmp"
	"math"
	"slices"

	"github.com/ivbounds/ivbounds/table"
)

// checkIndependence refuses rows that are not separate, independent people. Visits,
// copies and clusters all leave one sign: an unused column whose equal values lie
// in one arm, far more often than randomising each row would put them there.
func (v *view) checkIndependence() error {
	if v.options.Independent || v.Layout == table.ProbabilityRows {
		return nil
	}
	if len(v.unused()) == 0 {
		return v.checkNotCopied()
	}
	places := []int{placeZ}
	if !v.isTrial { // any of a diagram's variables may be what was assigned
		places = nil
		for _, c := range v.coders {
			places = append(places, c.place)
		}
	}
	for _, place := range places {
		a := v.newAllocation(place)
		if v.head() != v && v.Layout == table.ParticipantRows {
			a.preview = v.head().newAllocation(place)
		}
		if err := a.checkColumns(); err != nil {
			return err
		}
	}
	return v.checkNotCopied()
}

// An allocation is the arm of each row in a view.
type allocation struct {
	*view
	arms partition
	// blocks are the groups and strata, within which the arms are random.
	blocks partition
	// cells are the combinations of Z, X and Y in each group.
	cells    partition
	clusters *partition
	// weights has what each row counts for: 1, or its participants.
	weights []float64
	// unexplained is set for a table whose cells recur, though no column that spans
	// the arms breaks it down. Its rows then belong to units within the arms.
	unexplained bool
	// preview is that of the first rows, in a long file.
	preview *allocation
}

func (v *view) newAllocation(place int) *allocation {
	a := &allocation{view: v, arms: v.byVariable(place), blocks: v.byGroup(), cells: v.byGroup()}
	for _, c := range v.coders {
		if c.kind == nominal {
			a.blocks = a.blocks.cross(v.byVariable(c.place))
		} else {
			a.cells = a.cells.cross(v.byVariable(c.place))
		}
	}
	if v.units != nil && v.units.cluster != nil {
		a.clusters = new(v.byColumns(v.units.cluster.columns()))
	}
	a.weights = make([]float64, len(v.rows))
	for i := range a.weights {
		a.weights[i] = float64(min(v.participants(i), 1))
	}
	if v.Layout == table.ParticipantRows {
		return a
	}
	others, outcome := v.keyColumns()
	for _, index := range v.categories() {
		if a.agreement(v.column(index)).kappa() < 0.5 {
			others = append(others, index)
		}
	}
	a.unexplained = !v.byColumns(slices.Concat(others, outcome)).distinct()
	if a.unexplained {
		for i := range a.weights {
			a.weights[i] = float64(v.participants(i))
		}
	}
	return a
}

// nearlyAlways is the kappa from which a column's equal values count as lying in one arm.
const nearlyAlways = 0.85

func (a *allocation) checkColumns() error {
	var quantity *values
	var spanning []int
	for _, index := range a.unused() {
		if a.plainlySpans(index) {
			spanning = append(spanning, index)
			continue
		}
		column := a.column(index)
		if len(column.size) < 2 || column.distinct() && !a.unexplained {
			continue
		}
		agreed := a.agreement(column)
		switch {
		case agreed.kappa() < 0.7:
			spanning = append(spanning, index)
		case agreed.kappa() < nearlyAlways || agreed.evidence() < beyondChance:
		case column.isLabel() && a.namesUnits(column, agreed):
			return a.refusal(column.name)
		case quantity == nil && a.describesUnits(column, agreed):
			quantity = column
		}
	}
	if quantity != nil {
		return a.refusal(quantity.name)
	}
	return a.checkPairs(spanning)
}

// plainlySpans reports whether the first rows show equal values in some columns
// to be in different arms so often that the other rows need no look.
func (a *allocation) plainlySpans(columns ...int) bool {
	if a.preview == nil {
		return false
	}
	agreed := a.preview.agreement(a.preview.crossed(columns...))
	return agreed.repeats-agreed.agreeing >= 20 && agreed.kappa() < 0.5
}

// crossed returns the values of one column, or of two together.
func (v *view) crossed(columns ...int) *values {
	if len(columns) == 1 {
		return v.column(columns[0])
	}
	first, second := v.column(columns[0]), v.column(columns[1])
	return &values{partition: first.cross(second.partition), name: first.name + "," + second.name, missing: -1}
}

// checkPairs finds participants or clusters that are numbered afresh within each
// site. Such columns come early in a file.
func (a *allocation) checkPairs(columns []int) error {
	const most = 5
	if a.Layout != table.ParticipantRows || !a.isTrial {
		return nil
	}
	columns = slices.DeleteFunc(columns[:min(len(columns), 2*most)], func(i int) bool { return !a.head().column(i).isLabel() })
	columns = columns[:min(len(columns), most)]
	for i, first := range columns {
		for _, second := range columns[i+1:] {
			if a.plainlySpans(first, second) {
				continue
			}
			both := a.crossed(first, second)
			agreed := a.agreement(both)
			if agreed.kappa() >= 0.95 && agreed.evidence() >= beyondChance && a.divides(agreed, 3) {
				return a.refusal(both.name)
			}
		}
	}
	return nil
}

func (a *allocation) refusal(name string) error {
	if name == "" {
		return a.at.errorf("a column with no name groups the rows within arms, far beyond chance: name it for ‹cluster›, keep one row for each participant, or give ‹independent› if the rows are independent people")
	}
	repeats := ""
	if a.Layout == table.ParticipantRows {
		repeats = "keep one row for each participant with ‹where›, or remove any copies; "
	}
	return a.at.errorf("column %s groups the rows within arms, far beyond chance, so they are not independent people: %sgive ‹cluster› %s if those were randomised whole; or give ‹independent› if the column arose after randomisation, as a drug's batch does",
		quote(name), repeats, shellWord(name))
}

// An agreement says how often rows that share a value are in one arm.
type agreement struct {
	// repeats counts the rows whose value another has had. Of those, agreeing are in
	// its arm, where expected would be by chance.
	repeats, agreeing, expected float64
	column                      partition
	units                       partition // by block and value
	pure                        []bool    // by unit: it has several rows, all in one arm
}

// kappa is 0 for agreement at the level of chance, and 1 if it is complete.
func (g agreement) kappa() float64 {
	if g.repeats-g.expected < 1e-9 {
		return 0
	}
	return (g.agreeing - g.expected) / (g.repeats - g.expected)
}

// evidence is Chernoff's bound on minus the logarithm of the chance of so much agreement.
func (g agreement) evidence() float64 {
	sum := g.agreeing * math.Log(g.agreeing/g.expected)
	if differing := g.repeats - g.agreeing; differing > 1e-9 {
		sum += differing * math.Log(differing/(g.repeats-g.expected))
	}
	return sum
}

func (a *allocation) agreement(column *values) agreement {
	g := agreement{column: column.partition, units: a.blocks.cross(column.partition)}
	weights := slices.Clone(a.weights)
	if a.clusters != nil { // a cluster's rows count once, so that only larger units are found
		within := g.units.cross(*a.clusters)
		counted := make([]bool, len(within.size))
		for i, class := range within.class {
			if weights[i] > 0 && !counted[class] {
				weights[i], counted[class] = 1, true
			} else {
				weights[i] = 0
			}
		}
	}
	_, chance := a.sameArm(a.blocks, weights)
	for i, class := range column.class {
		if class == column.missing {
			weights[i] = 0
		}
	}
	size, same := a.sameArm(g.units, weights)
	g.pure = make([]bool, len(size))
	next := int32(0)
	for i, unit := range g.units.class {
		if unit < next {
			continue
		}
		next++
		if repeats := size[unit] - 1; repeats > 0 {
			g.repeats += repeats
			g.agreeing += repeats * same[unit]
			g.expected += repeats * chance[a.blocks.class[i]]
			g.pure[unit] = same[unit] > nearlyAlways
		}
	}
	return g
}

// sameArm returns each class's weight, and the chance that two of its members are in one arm.
func (a *allocation) sameArm(p partition, weights []float64) (size, same []float64) {
	byArm := p.cross(a.arms)
	size, same = make([]float64, len(p.size)), make([]float64, len(p.size))
	inArm := make([]float64, len(byArm.size))
	for i, class := range p.class {
		w, before := weights[i], inArm[byArm.class[i]]
		size[class] += w
		same[class] += w * (2*before + w - 1)
		inArm[byArm.class[i]] += w
	}
	for class, n := range size {
		same[class] /= max(n*(n-1), 1)
	}
	return size, same
}

// divides reports whether a column has several values in each arm, among people
// alike in Z, X and Y. One that only recodes the arm or the dose has not.
func (a *allocation) divides(g agreement, several int) bool {
	pairs := a.cells.cross(g.column)
	inCell, inArm := make([]int, len(a.cells.size)), make([]int, len(a.arms.size))
	counted := make([]bool, len(pairs.size))
	for i, pair := range pairs.class {
		if !counted[pair] && g.pure[g.units.class[i]] {
			counted[pair] = true
			inCell[a.cells.class[i]]++
			inArm[a.arms.class[i]] = max(inArm[a.arms.class[i]], inCell[a.cells.class[i]])
		}
	}
	units, undivided := 0, 0
	for arm, n := range inArm {
		units += n
		if n < 2 {
			undivided += int(a.arms.size[arm])
		}
	}
	return units >= several*len(inArm) && 10*undivided < len(a.rows)
}

// namesUnits reports whether a column of labels is that of participants or clusters.
func (a *allocation) namesUnits(column *values, g agreement) bool {
	numbers := column.numbers()
	switch {
	case a.Layout == table.ParticipantRows && column.nearlyIdentifies(numbers):
		return true
	case !a.divides(g, 3):
		return false
	case numbers == nil:
		return true
	case a.isTrial && isSerial(numbers):
		return true
	}
	// A table's other numbers are totals and percentages.
	return (a.Layout == table.ParticipantRows || a.unexplained || isSerial(numbers)) && !a.isCutOf(column, numbers)
}

// nearlyIdentifies reports whether a column has a name or serial number in every row, most of them
// once. The rest may all be in one arm, as when those who cross over have a row for each treatment.
func (c *values) nearlyIdentifies(numbers []float64) bool {
	const mostRecords = 5
	return c.missing < 0 && 3*len(c.size) >= 2*len(c.class) && slices.Max(c.size) <= mostRecords && (numbers == nil || isSerial(numbers))
}

// describesUnits reports whether a quantity is a trait of participants or clusters,
// such as a village's size. Unlike a dose or a fitted value, it recurs in nearly every row, and no value is common.
func (a *allocation) describesUnits(column *values, g agreement) bool {
	numbers := column.numbers()
	return a.Layout == table.ParticipantRows && numbers != nil && column.repeated() >= 0.97 &&
		3*slices.Max(column.size) < slices.Min(a.arms.size) && a.divides(g, 5) && (a.isTrial || !a.isCutOf(column, numbers))
}

// isCutOf reports whether the arms have separate ranges of a column, as they do of a dose.
func (a *allocation) isCutOf(column *values, numbers []float64) bool {
	spans := slices.Repeat([][2]float64{{math.Inf(1), math.Inf(-1)}}, len(a.arms.size))
	for i, class := range column.class {
		if span := &spans[a.arms.class[i]]; class != column.missing {
			span[0], span[1] = min(span[0], numbers[class]), max(span[1], numbers[class])
		}
	}
	slices.SortFunc(spans, func(a, b [2]float64) int { return cmp.Compare(a[0], b[0]) })
	for i := 1; i < len(spans); i++ {
		if spans[i][0] <= spans[i-1][1] {
			return false
		}
	}
	return true
}

// isLabel reports whether a column could name things: it has words, or whole
// numbers that are not all a multiple of some step apart, as doses are.
func (c *values) isLabel() bool {
	numbers := c.numbers()
	if numbers == nil {
		return true
	}
	var step, previous int64
	for i, number := range slices.DeleteFunc(numbers, math.IsNaN) {
		if number < 0 || number != math.Trunc(number) {
			return false
		}
		if number > 1<<53 {
			return true
		}
		for gap := max(int64(number)-previous, previous-int64(number)); i > 0 && gap != 0; {
			step, gap = gap, step%gap
		}
		previous = int64(number)
	}
	return step == 1
}

// isSerial reports whether most numbers follow another.
func isSerial(numbers []float64) bool {
	sorted := slices.Sorted(slices.Values(numbers))
	following := 0
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1]+1 {
			following++
		}
	}
	return 2*following >= len(sorted)
}

// checkNotCopied refuses a file that repeats itself row for row, which no column need show.
func (v *view) checkNotCopied() error {
	if v.profile.partial || v.id != nil {
		return nil
	}
	if v.secondHeader > 0 && v.Layout != table.ParticipantRows && len(v.unused()) == 0 && !v.byColumns(slices.Concat(v.keyColumns())).distinct() {
		at := v.at
		at.line = v.secondHeader
		return at.errorf("a second table with the same cells starts here: keep one table, or remove this header to add them up")
	}
	n := len(v.rows)
	for _, copies := range []int{2, 3} {
		length := n / copies
		if n%copies == 0 && length >= 3 && v.repeatsAfter(length) {
			return v.position(length).errorf("from here the file repeats its first %d rows, one by one: remove the copy, or give ‹independent› if these are other people", length)
		}
	}
	return nil
}

// repeatsAfter reports whether each row is the same as the one so many before, in
// a sequence that is neither sorted nor a shorter pattern.
func (v *view) repeatsAfter(length int) bool {
	for i := length; i < len(v.rows); i++ {
		if v.row(i).combo != v.row(i-length).combo || v.row(i).group != v.row(i-length).group {
			return false
		}
	}
	rows := v.byColumns(v.header.where(func(i int) bool { return !v.column(i).numbersRows() })).class
	hasPeriod := func(period int) bool { return slices.Equal(rows[period:], rows[:len(rows)-period]) }
	changes := 0
	for i := 1; i < length; i++ {
		if rows[i] != rows[i-1] {
			changes++
		}
		if length%i == 0 && hasPeriod(i) {
			return false
		}
	}
	return hasPeriod(length) && (v.Layout != table.ParticipantRows || changes >= 2*beyondChance)
}
