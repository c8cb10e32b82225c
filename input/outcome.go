package input

import (
	"cmp"
	"math"
	"slices"

	"github.com/ivbounds/ivbounds/table"
)

// orderOutcomes decides whether the outcome has levels or is a measurement, and finds the ends of its scale.
func (t *trial) orderOutcomes() (err error) {
	y, seen := t.variables[placeY], t.observe(placeY)
	if y.ends == nil || y.closed {
		if t.y, err = y.ordered(seen); err != nil {
			return err
		}
		levels := t.y.Levels
		if _, numeric := ascendingBy(levels, y.codeOf); numeric && seen.participants && len(levels) > 2 && !y.closed {
			return seen.file.errorf("column %s runs from %s to %s here, but the bounds depend on the ends of its scale, whether or not anyone reached them: give them with ‹y-range› LOW,HIGH (or ‹y-range› observed), or list the levels with ‹y-levels›",
				quote(y.name), y.codeOf(levels[0]), y.codeOf(levels[len(levels)-1]))
		}
		return nil
	}
	m := &table.Measurement{Values: slices.Repeat([]float64{math.NaN()}, int(firstLabel)+len(y.labels)), Lowest: y.ends.Lowest, Highest: y.ends.Highest}
	var values []float64
	for _, label := range seen.labels {
		value, _ := numberOf(y.codeOf(label))
		m.Values[y.codes[folded(label)]], values = value, append(values, value)
	}
	if y.ends.Observed {
		m.Lowest, m.Highest = t.observedEnds(values)
		if m.Lowest == m.Highest {
			return seen.file.errorf("column %s has only the value %s: give the ends of its scale with ‹y-range›", quote(y.name), formatNumber(m.Lowest))
		}
		t.notes.Addf("observed-range", "The ends of the scale of %s are those observed, %s and %s. If values beyond them are possible, the bounds are too narrow.",
			y.name, formatNumber(m.Lowest), formatNumber(m.Highest))
	}
	numbers, short := t.levelNumbers(values, m)
	u := t.files[0].units
	if u != nil && u.outcome != nil && (seen.measured || !short) {
		t.y, t.measurement = y.scale(nil, false), m
		return nil
	}
	t.y = y.scale(y.labelsOf(numbers), false)
	if len(numbers) == 2 && m.Highest-m.Lowest != 1 {
		t.y.Points, _ = table.Variable{Levels: y.codesOf(t.y.Levels)}.Values()
	}
	return nil
}

func (t *trial) observedEnds(labelled []float64) (lowest, highest float64) {
	lowest, highest = slices.Min(labelled), slices.Max(labelled)
	for _, g := range t.groups {
		if g.entries == nil || g.entries.numbers[atOutcome] == nil {
			continue
		}
		for i, value := range g.entries.numbers[atOutcome] {
			if combo := g.entries.combos[i]; t.codesOf(int(combo))[placeY] == codeNumber && t.dispositions[combo].analysed() {
				lowest, highest = min(lowest, value), max(highest, value)
			}
		}
	}
	return lowest, highest
}

// levelNumbers returns the levels of a scale with these values, and whether they are
// few enough to be analysed as levels: a short run of whole numbers, or a few that many people share.
func (t *trial) levelNumbers(values []float64, m *table.Measurement) (numbers []float64, short bool) {
	const few, many = 10, 10
	numbers = slices.Compact(slices.Sorted(slices.Values(append(values, m.Lowest, m.Highest))))
	if m.Highest-m.Lowest >= mostOutcomes || !all(numbers, func(x float64) bool { return x == math.Trunc(x) && math.Abs(x) < 1<<53 }) {
		return numbers, len(numbers) > 2 && len(numbers) <= few && t.total >= int64(many*len(numbers))
	}
	numbers = nil
	for x := m.Lowest; x <= m.Highest; x++ {
		numbers = append(numbers, x)
	}
	return numbers, true
}

// labelsOf names some numbers as the variable's labels do, or would.
func (v *variable) labelsOf(numbers []float64) []string {
	known := make(map[float64]string)
	for _, label := range v.labels {
		number, _ := numberOf(v.codeOf(label))
		known[number] = label
	}
	labels := make([]string, len(numbers))
	for i, number := range numbers {
		labels[i] = formatNumber(number + 0) // not −0
		if label, ok := known[number]; ok {
			labels[i] = label
		} else if word, ok := v.from.labels.word([]byte(labels[i])); ok {
			v.stored[word], labels[i] = labels[i], word
		}
	}
	return labels
}

// hasRecords reports whether the table needs its participants one by one.
func (t *trial) hasRecords() bool {
	u := t.files[0].units
	return u != nil && (u.everyone || t.measurement != nil)
}

// fromRecords builds a group's table from its participants.
func (t *trial) fromRecords(g *group, arms, strata subset) (*table.Table, error) {
	u := t.files[0].units
	e := u.analysedEntries(g)
	if !u.everyone {
		e = t.withTallied(e, g, u.counted)
	}
	n := len(e.combos)
	r := &table.Records{Z: make([]int32, n), X: make([]int32, n)}
	var design table.Design
	r.Units, design = u.sampling(e)
	if strata.Levels != nil {
		r.Stratum = make([]int32, n)
	}
	y := t.y.Variable
	switch {
	case u.time != nil:
		y = table.Variable{Name: u.time.name, Label: cmp.Or(t.variables[placeY].spec.Label, u.time.label)}
		r.FollowUp = &table.FollowUp{Time: e.numbers[atOutcome], Event: make([]bool, n), Switch: e.numbers[atSwitch], Horizon: t.followUp.Horizon}
	case t.measurement != nil:
		r.Measurement = &table.Measurement{Values: make([]float64, n), Lowest: t.measurement.Lowest, Highest: t.measurement.Highest}
	default:
		r.Y = make([]int32, n)
	}
	x := t.x.Variable
	event := t.variables[placeY].codes["1"]
	for i, combo := range e.combos {
		c, outcome := t.cell(int(combo)), t.codesOf(int(combo))[placeY]
		r.Z[i], r.X[i] = int32(arms.at(c.Z)), int32(c.X)
		if r.Stratum != nil {
			r.Stratum[i] = int32(strata.at(c.Stratum))
		}
		switch {
		case r.FollowUp != nil:
			r.FollowUp.Event[i] = outcome == event
		case r.Measurement == nil:
			r.Y[i] = int32(c.Y)
		case outcome == codeNumber:
			r.Measurement.Values[i] = e.numbers[atOutcome][i]
		default:
			r.Measurement.Values[i] = t.measurement.Values[outcome]
		}
	}
	if u.weight != nil {
		if err := u.checkArmWeights(r, arms.Variable); err != nil {
			return nil, err
		}
	}
	if u.switchTime != nil {
		x, r.X = arms.Variable, slices.Clone(r.Z)
		x.Label = t.variables[placeX].spec.Label
		if err := u.checkSwitches(r, arms.Variable); err != nil {
			return nil, err
		}
	}
	return table.FromRecords(arms.Variable, x, y, strata.Variable, design, r)
}

// withTallied adds entries for the participants whose measurement is a label, or missing.
func (t *trial) withTallied(e *entries, g *group, counted bool) *entries {
	var combos []int32
	var counts []int64
	_ = t.analysed(g, func(combo int) error {
		switch n := g.count(combo); {
		case t.codesOf(combo)[placeY] == codeNumber:
		case counted:
			combos, counts = append(combos, int32(combo)), append(counts, n)
		default:
			combos = append(combos, slices.Repeat([]int32{int32(combo)}, int(n))...)
		}
		return nil
	})
	return &entries{combos: slices.Concat(e.combos, combos), counts: slices.Concat(e.counts, counts), numbers: e.numbers}
}

// checkSwitches refuses an arm in which nobody's switch is blank, if 0 or the end of follow-up seems to mean "never".
func (u *units) checkSwitches(r *table.Records, arms table.Variable) error {
	const several = 5
	type switches struct{ never, atStart, atEvent, all int64 }
	byArm := make([]switches, len(arms.Levels))
	for i, at := range r.FollowUp.Switch {
		arm, people := &byArm[r.Z[i]], r.People(i)
		arm.all += people
		switch {
		case math.IsInf(at, 1):
			arm.never += people
		case at == 0:
			arm.atStart += people
		case at == r.FollowUp.Time[i] && r.FollowUp.Event[i]:
			arm.atEvent += people
		}
	}
	name, file := u.switchTime.name, u.switchTime.here().whole()
	for z, arm := range byArm {
		switch {
		case arm.never > 0:
		case (arm.atStart == arm.all || arm.atStart >= several) && !slices.Contains(u.options.NotNA, 0):
			return file.errorf("column %s is never blank in the arm %s = %s, and is 0 for %d of %d, as if they left their treatment at once: give ‹na› %s if 0 means never, or ‹not-na› 0 if it is a time. The column must hold times, and not just say who switched",
				quote(name), arms.Name, arms.Levels[z], arm.atStart, arm.all, shellWord(name+"=0"))
		case arm.atEvent >= several:
			return file.errorf("column %s is never blank in the arm %s = %s, and often equals the time of the event, as if everyone switched: leave it blank for those who never did",
				quote(name), arms.Name, arms.Levels[z])
		}
	}
	return nil
}

// checkArmWeights refuses an arm that its weights leave empty.
func (u *units) checkArmWeights(r *table.Records, arms table.Variable) error {
	weighty := make([]bool, len(arms.Levels))
	for i, weight := range r.Weight {
		weighty[r.Z[i]] = weighty[r.Z[i]] || weight > 0
	}
	if z := slices.Index(weighty, false); z >= 0 {
		return u.weight.here().whole().errorf("column %s is 0 for everyone in the arm %s = %s, which leaves nobody there to compare: correct the weights, or leave the arm out with ‹where›",
			quote(u.weight.name), arms.Name, arms.Levels[z])
	}
	return nil
}
