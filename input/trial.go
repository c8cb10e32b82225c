package input

import (
	"context"
	"math/big"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/table"
)

// A trial is a finished reading of Z, X and Y, ready to give each group's table.
type trial struct {
	*reading
	z, x, y, strata scale
	armsDeclared    bool
	prevalence      *big.Rat
	// measurement has the ends of a measured outcome, and the value of each of Y's codes.
	measurement *table.Measurement
}

// Places of a trial's variables in a reading. For a time to an event, Y is its status.
const (
	placeZ = iota
	placeX
	placeY
	placeStrata
)

func trialVariables(o Options) ([]*variable, error) {
	var variables []*variable
	for _, v := range []struct {
		role  table.Role
		names string
		spec  Variable
		most  int
	}{{table.RoleZ, namesZ, o.Z, mostArms}, {table.RoleX, namesX, o.X, mostTreatments}, {table.RoleY, namesY, o.Y, mostOutcomes}} {
		name := strings.ToLower(string(v.role))
		made, err := newVariable(need{role: v.role, flag: option.Name(name), names: v.names}, v.spec, v.most, option.Name(name+"-levels"))
		if err != nil {
			return nil, err
		}
		variables = append(variables, made)
	}
	variables[placeZ].crossable = true
	y := variables[placeY]
	y.ends = o.YRange
	switch {
	case o.Status != "":
		y.kind, y.need = eventStatus, need{role: table.RoleStatus, flag: "‹status›", given: strings.TrimSpace(o.Status)}
	case o.Censor != "":
		y.kind, y.need = censorStatus, need{role: table.RoleCensor, flag: "‹censor›", given: strings.TrimSpace(o.Censor)}
	}
	if o.SwitchTime != "" {
		variables[placeX].kind = armsTreatment
	}
	if o.Strata != "" {
		variables = append(variables, newNominal(table.RoleStrata, "‹strata›", o.Strata))
	}
	return variables, nil
}

func trialRequest(source Source, by string, o Options) (request, error) {
	variables, err := trialVariables(o)
	if err != nil {
		return request{}, err
	}
	parts := []part{{source: source, outcome: variables[placeY], events: o.Events, total: o.Total, levelColumns: o.YColumns}}
	if o.Outcomes != nil {
		parts[0].source, parts[0].lacks = *o.Outcomes, variables[placeX]
		parts = slices.Insert(parts, 0, part{source: source, lacks: variables[placeY]})
	}
	measures := o.YRange != nil && o.Outcomes == nil && o.Prevalence == nil
	return request{options: o.FileOptions, variables: variables, isTrial: true, by: by, followUp: o.FollowUp, measures: measures, parts: parts}, nil
}

func readTrial(ctx context.Context, source Source, by string, o Options) (*trial, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	r, err := read(ctx, func() (request, error) { return trialRequest(source, by, o) })
	if err != nil {
		return nil, err
	}
	t := &trial{reading: r, armsDeclared: len(o.Z.Levels) > 0, prevalence: o.Prevalence}
	for _, step := range []func() error{t.orderTreatments, t.orderOutcomes, t.orderArms, t.orderStrata} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// cell returns the cell of a combination.
func (t *trial) cell(combo int) table.Cell {
	codes := t.codesOf(combo)
	c := table.Cell{Z: t.z.level[codes[placeZ]], Y: t.y.level[codes[placeY]]}
	if t.variables[placeX].kind == armsTreatment {
		c.X = c.Z
	} else {
		c.X = t.x.level[codes[placeX]]
	}
	if len(codes) > placeStrata {
		c.Stratum = t.strata.level[codes[placeStrata]]
	}
	return c
}

func (t *trial) orderTreatments() (err error) {
	z, x := t.variables[placeZ], t.variables[placeX]
	if x.kind == armsTreatment {
		return nil
	}
	if len(x.stored)+len(z.stored) > 0 {
		x.controlIsZero = t.controlIsZero()
		z.controlIsZero = x.controlIsZero
	}
	t.x, err = x.ordered(t.observe(placeX))
	return err
}

// controlIsZero reports whether the one of Z and X that is coded 0 and 1, under labels
// of any meaning, has the control at 0. So it is if uptake is higher outside the first
// arm, and either nobody in that arm is treated or one of the two has its order already.
func (t *trial) controlIsZero() bool {
	var n [2][2]float64
	arms, armsOrdered := t.variables[placeZ].sides(t.observe(placeZ).labels)
	treatments, treatmentsOrdered := t.variables[placeX].sides(t.observe(placeX).labels)
	for i := range t.combos {
		codes := t.codesOf(i)
		arm, hasArm := arms[codes[placeZ]]
		took, hasTreatment := treatments[codes[placeX]]
		if !hasArm || !hasTreatment || !t.dispositions[i].analysed() {
			continue
		}
		for _, g := range t.groups {
			n[arm][took] += float64(g.count(i))
		}
	}
	switch {
	case n[0][0]*n[1][1] <= n[0][1]*n[1][0]:
		return false
	case armsOrdered || treatmentsOrdered:
		return true
	}
	return n[0][1] == 0 && n[1][0] > 0
}

// sides puts the control at 0 and every other level at 1. Where the labels have no
// order, it supposes that the code 0 is the control, if the codes are 0 and 1.
func (v *variable) sides(labels []string) (side map[code]int, ordered bool) {
	levels, ordered := v.labels, v.closed
	if !ordered {
		levels, ordered = v.order(labels)
		ordered = ordered && !isOneTwo(levels)
	}
	if !ordered && !slices.Equal(v.codesOf(levels), []string{"0", "1"}) {
		return nil, false
	}
	side = make(map[code]int)
	for i, label := range levels {
		if c, ok := v.codes[folded(label)]; ok {
			side[c] = min(i, 1)
		}
	}
	return side, ordered
}

func (t *trial) orderArms() (err error) {
	z, seen := t.variables[placeZ], t.observe(placeZ)
	if t.z, err = z.arms(seen, t.x); err != nil || t.variables[placeX].kind != armsTreatment {
		return err
	}
	if t.z.Unordered {
		return seen.file.errorf("column %s has the arms %s, and ‹switch-time› needs to know which is the control: list them, control first, with ‹z-levels›", quote(z.name), list(t.z.Levels))
	}
	t.x = t.z
	return nil
}

func (t *trial) orderStrata() error {
	if len(t.variables) <= placeStrata {
		return nil
	}
	v, seen := t.variables[placeStrata], t.observe(placeStrata)
	if slices.Equal(seen.labels, []string{blankLabel}) {
		return seen.file.errorf("column %s is empty in the rows analysed: choose another for ‹strata›", quote(v.name))
	}
	levels, _ := ascending(seen.labels)
	t.strata = v.scale(levels, true)
	isMissing := func(label string) bool { return label == blankLabel || v.from.missing.hasWord(fold(nil, label)) }
	if i := slices.IndexFunc(levels, func(label string) bool { return slices.ContainsFunc(strings.Split(label, crossMark), isMissing) }); i >= 0 {
		t.notes.Addf("missing-stratum", "Rows whose %s is %s form a stratum of their own, which assumes that assignment was random among them.", v.name, levels[i])
	}
	if a, b, found := lookAlikes(levels); found {
		t.notes.Addf("similar-strata", "%s and %s are separate strata. If they are one, correct the spelling in %s.", quote(a), quote(b), v.name)
	}
	return nil
}
