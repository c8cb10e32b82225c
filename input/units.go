package input

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/ivbounds/ivbounds/input/internal/records"
	"github.com/ivbounds/ivbounds/internal/columnar"
	"github.com/ivbounds/ivbounds/table"
)

// units reads what a table's cells would lose of each participant: their cluster,
// weight, covariates, measured outcome or follow-up.
type units struct {
	*reading
	cluster          *coder
	weight           *column
	covariates       []*covariate
	outcome          *coder // if it may be a measurement
	time, switchTime *column
	// everyone is set if all participants have entries, and not only those whose
	// outcome has no label.
	everyone bool
	counted  bool // a row may stand for several participants
	// unclustered has the codes of cells that name no cluster.
	unclustered []code

	// The row in hand.
	clusterCode code
	numbers     []float64
}

// Places in an entry's numbers. The covariates follow.
const (
	atWeight  = iota
	atOutcome // a measurement or a time
	atSwitch
	atCovariates
)

// entries hold a group's participants in columns. Those not in use are nil.
type entries struct {
	combos   []int32
	counts   []int64
	clusters []code
	numbers  [][]float64
}

func (b *binder) bindUnits(part) (err error) {
	u := &units{reading: b.reading, everyone: b.options.hasUnits() || b.followUp.Time != "", counted: b.Layout != table.ParticipantRows}
	if i := slices.IndexFunc(b.coders, func(c placedCoder) bool { return c.measures }); i >= 0 {
		u.outcome = b.coders[i].coder
	}
	switch {
	case !u.everyone && u.outcome == nil:
		return nil
	case b.Layout == table.ProbabilityRows:
		return errors.New("probabilities do not say who the participants were: ‹cluster›, ‹weight›, ‹adjust› and ‹time› need counts or a row for each participant (give ‹participants› if these are such rows)")
	}
	if b.options.Cluster != "" {
		if u.cluster, err = b.coder(newNominal(table.RoleCluster, "‹cluster›", b.options.Cluster)); err != nil {
			return err
		}
	}
	for _, c := range []struct {
		target **column
		need   need
	}{
		{&u.weight, need{role: table.RoleWeight, flag: "‹weight›", given: b.options.Weight}},
		{&u.time, need{role: table.RoleTime, flag: "‹time›", given: b.followUp.Time}},
		{&u.switchTime, need{role: table.RoleSwitch, flag: "‹switch-time›", given: b.followUp.SwitchTime}},
	} {
		if c.need.given != "" {
			if *c.target, err = b.soleColumn(c.need, false); err != nil {
				return err
			}
		}
	}
	for _, name := range b.covariateNames() {
		from, err := b.soleColumn(need{role: table.RoleCovariate, flag: "‹adjust›", given: name}, false)
		if err != nil {
			return err
		}
		u.covariates = append(u.covariates, &covariate{column: from, codes: make(map[string]int)})
	}
	u.numbers = make([]float64, atCovariates+len(u.covariates))
	b.units = u
	return nil
}

func (b *binder) covariateNames() []string {
	var names []string
	for _, given := range b.options.Adjust {
		names = append(names, b.header.split(given)...)
	}
	return names
}

// baseline lists the columns that were known at randomisation.
func (u *units) baseline() []int {
	var indices []int
	if u.cluster != nil {
		indices = u.cluster.columns()
	}
	if u.weight != nil {
		indices = append(indices, u.weight.index)
	}
	for _, c := range u.covariates {
		indices = append(indices, c.index)
	}
	return indices
}

// keeps reports whether participants with these codes may need an entry.
func (u *units) keeps(path []code) bool {
	return (u.everyone || path[placeY] == codeNumber) && !slices.Contains(path[:len(u.variables)], codeTotal)
}

// read reads a row, and reports whether its participants are analysed. If their
// time is missing, it marks their outcome so in path.
func (u *units) read(row records.Row, path []code) (analysed bool, err error) {
	codes := path[:len(u.variables)]
	if !u.dispose(codes).analysed() {
		return false, nil
	}
	if u.time != nil {
		if err := u.readFollowUp(row, path); err != nil || !u.dispose(codes).analysed() {
			return false, err
		}
	} else if u.outcome != nil {
		u.numbers[atOutcome] = u.outcome.number
	}
	if u.cluster != nil {
		if err := u.readCluster(row); err != nil {
			return false, err
		}
	}
	if u.weight != nil {
		if u.numbers[atWeight], err = u.readWeight(row); err != nil {
			return false, err
		}
	}
	for i, c := range u.covariates {
		if u.numbers[atCovariates+i], err = c.read(row); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (u *units) readCluster(row records.Row) (err error) {
	known := len(u.cluster.labels)
	if u.clusterCode, err = u.cluster.runCode(row); err != nil || len(u.cluster.labels) == known && !u.lacksCluster(u.clusterCode) {
		return err
	}
	parts := u.cluster.crossed
	if parts == nil {
		parts = []*coder{u.cluster}
	}
	for _, part := range parts {
		if from := part.from; from.missing.hasWord(fold(nil, from.cell(row))) {
			u.unclustered = append(u.unclustered, u.clusterCode)
			return from.errorf("is missing, so this row belongs to no cluster: fill it in, or leave such rows out with ‹where› %s", shellWord(from.name+"!="))
		}
	}
	return nil
}

func (u *units) lacksCluster(c code) bool { return slices.Contains(u.unclustered, c) }

func (u *units) readWeight(row records.Row) (float64, error) {
	weight, err := u.weight.number(row, "‹weight›")
	switch {
	case err != nil:
		return 0, err
	case math.IsNaN(weight):
		return 0, u.weight.errorf("is missing, but everyone needs a weight: fill it in, or leave such rows out with ‹where› %s", shellWord(u.weight.name+"!="))
	case weight < 0:
		return 0, u.weight.errorf("has the negative weight %s: a weight must be 0 or more", formatNumber(weight))
	}
	return weight, nil
}

func (u *units) readFollowUp(row records.Row, path []code) error {
	time, err := u.time.number(row, "‹time›")
	switch {
	case err != nil:
		return err
	case time < 0:
		return u.time.errorf("has the negative time %s: correct it, or give ‹na› %s if it is a code for a missing value", formatNumber(time), shellWord(u.time.name+"="+formatNumber(time)))
	case math.IsNaN(time):
		path[placeY] = codeMissing
	default:
		u.time.observe(time)
	}
	switched := math.NaN()
	if u.switchTime != nil {
		switched, err = u.switchTime.number(row, "‹switch-time›")
	}
	switch {
	case err != nil:
		return err
	case switched < 0:
		return u.switchTime.errorf("has the negative time %s: correct it, or give ‹na› %s if it means never", formatNumber(switched), shellWord(u.switchTime.name+"="+formatNumber(switched)))
	case switched > time:
		return u.switchTime.errorf("has a switch at %s, after follow-up ends at %s: correct it, or leave it blank if the participant never switched", formatNumber(switched), formatNumber(time))
	case math.IsNaN(switched):
		switched = math.Inf(1)
	}
	if path[placeY].isMissing() {
		time = math.NaN()
	}
	u.numbers[atOutcome], u.numbers[atSwitch] = time, switched
	return nil
}

// enter adds the row in hand to a group's entries.
func (u *units) enter(g *group, combo int, participants int64) {
	if g.entries == nil {
		g.entries = &entries{numbers: make([][]float64, len(u.numbers))}
	}
	e := g.entries
	e.combos = append(e.combos, int32(combo))
	if u.counted {
		e.counts = append(e.counts, participants)
	}
	if u.cluster != nil {
		e.clusters = append(e.clusters, u.clusterCode)
	}
	inUse := [atCovariates]bool{u.weight != nil, u.time != nil || u.outcome != nil, u.switchTime != nil}
	for at, number := range u.numbers {
		if at >= atCovariates || inUse[at] {
			e.numbers[at] = append(e.numbers[at], number)
		}
	}
}

// analysedEntries returns a group's entries without those of totals. They must not be changed.
func (u *units) analysedEntries(g *group) *entries {
	e := g.entries
	if e == nil {
		return &entries{numbers: make([][]float64, len(u.numbers))}
	}
	var rows []int
	if u.counted {
		for i, combo := range e.combos {
			if u.dispositions[combo].analysed() {
				rows = append(rows, i)
			}
		}
	}
	if !u.counted || len(rows) == len(e.combos) {
		return e
	}
	kept := &entries{combos: columnar.Pick(e.combos, rows), counts: columnar.Pick(e.counts, rows), clusters: columnar.Pick(e.clusters, rows)}
	for _, numbers := range e.numbers {
		kept.numbers = append(kept.numbers, columnar.Pick(numbers, rows))
	}
	return kept
}

// sampling returns how some entries were sampled.
func (u *units) sampling(e *entries) (table.Units, table.Design) {
	sampled := table.Units{Count: e.counts, Weight: e.numbers[atWeight]}
	var design table.Design
	if u.weight != nil {
		design.Weight = u.weight.name
	}
	if u.cluster != nil {
		sampled.Cluster, design.Clusters = u.numberClusters(e.clusters)
		design.Cluster = u.cluster.name
	}
	for i, c := range u.covariates {
		sampled.Covariates = append(sampled.Covariates, c.finish(e.numbers[atCovariates+i]))
		design.Covariates = append(design.Covariates, c.name)
	}
	return sampled, design
}

// numberClusters numbers the clusters in the order of their labels.
func (u *units) numberClusters(codes []code) (clusters []int32, n int) {
	position := make(map[code]int32)
	var present []code
	for _, c := range codes {
		if _, known := position[c]; !known {
			position[c], present = 0, append(present, c)
		}
	}
	slices.SortFunc(present, func(a, b code) int {
		first, second := u.cluster.label(a), u.cluster.label(b)
		return cmp.Or(cmp.Compare(len(first), len(second)), cmp.Compare(first, second))
	})
	for i, c := range present {
		position[c] = int32(i)
	}
	clusters = make([]int32, len(codes))
	for i, c := range codes {
		clusters[i] = position[c]
	}
	return clusters, len(present)
}
