package input

import (
	"fmt"

	"github.com/ivbounds/ivbounds/table"
)

// checkNobodyIsLost refuses to pick among participants' records, with a filter or
// by group, unless their identifier is known: without it, those with no such record vanish.
func (v *view) checkNobodyIsLost() error {
	if v.id != nil || v.options.Independent || v.Layout != table.ParticipantRows || v.Rows.Filtered == 0 && v.grouper == nil {
		return nil
	}
	all := v.view(func(sampledRow) bool { return true })
	arms := all.column(v.coders[0].from.index)
	candidates := all.unused()
	if v.units != nil && v.units.cluster != nil && v.units.cluster.crossed == nil {
		candidates = append(candidates, v.units.cluster.from.index)
	}
	for _, index := range candidates {
		column := all.column(index)
		if column.distinct() || 20*len(column.size) < len(v.rows)/len(v.groups) {
			continue
		}
		if lost := all.lost(column, arms); lost != "" && column.isLabel() {
			return v.at.errorf("column %s looks like the participants' identifier, and %s left with no record: give ‹id› %s to keep them in with the outcome missing, or ‹independent› if each row is a different person",
				quote(column.name), lost, shellWord(column.name))
		}
	}
	return nil
}

// lost takes a column for the identifier, if the kept rows have each value once in a
// group and its other rows share their arm. It says how many then lack a record, if any do.
func (v *view) lost(column, arms *values) string {
	const convincing = 20
	kept, first := make([]int, len(column.size)), make([]int, len(column.size))
	inGroup := v.byGroup().cross(column.partition)
	seen := make([]bool, len(inGroup.size))
	twice := 0
	for i, class := range column.class {
		if v.row(i).combo < 0 || class == column.missing {
			continue
		}
		if seen[inGroup.class[i]] {
			twice++
		}
		seen[inGroup.class[i]], first[class] = true, i
		kept[class]++
	}
	var picking filterSet
	var others, agreeing int
	var acrossGroups bool
	for i, class := range column.class {
		if kept[class] == 0 || first[class] == i || arms.class[i] == arms.missing {
			continue
		}
		others++
		picking |= v.row(i).failed
		acrossGroups = acrossGroups || kept[class] > 1
		if arms.class[i] == arms.class[first[class]] {
			agreeing++
		}
	}
	if twice > 0 || others < convincing || 20*agreeing < 19*others || arms.coincidence() > 0.85 {
		return ""
	}
	if v.profile.partial {
		return "some may be"
	}
	lacking := make(map[int32]bool)
	for i, class := range column.class {
		if class != column.missing && v.row(i).failed&^picking == 0 && (kept[class] == 0 || acrossGroups && kept[class] < len(v.groups)) {
			lacking[class] = true
		}
	}
	if len(lacking) == 0 {
		return ""
	}
	return fmt.Sprintf("%d of them would be", len(lacking))
}

// checkStrata refuses strata that mostly hold one arm, as the values of a measurement do.
// They compare nobody, and what they leave of the trial is no fair sample of it.
func (t *trial) checkStrata(g *group) error {
	const several = -1
	arm := make(map[int]int)
	people := make(map[int]int64)
	_ = t.analysed(g, func(combo int) error {
		c := t.cell(combo)
		if first, known := arm[c.Stratum]; known && first != c.Z {
			c.Z = several
		}
		arm[c.Stratum] = c.Z
		people[c.Stratum] += max(g.count(combo), 1)
		return nil
	})
	var lacking, inLacking, everyone int64
	for stratum, n := range people {
		everyone += n
		if arm[stratum] != several {
			lacking, inLacking = lacking+1, inLacking+n
		}
	}
	if 2*inLacking <= everyone && (2*lacking <= int64(len(people)) || 5*inLacking <= everyone) {
		return nil
	}
	return t.files[0].at.errorf("%d of the %d strata of %s have only one arm, so they compare nobody: give ‹strata› the few groups within which Z was randomised, and ‹adjust› a measurement such as age",
		lacking, len(people), quote(t.strata.Name))
}
