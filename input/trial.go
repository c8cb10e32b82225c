package input

import (
	"cmp"
	"context"
	"fmt"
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
	cells           []table.Cell // by combination
	fates           []fate
	armsDeclared    bool
	prevalence      *big.Rat
}

// Places of a trial's variables in a reading.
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
	if o.Strata != "" {
		variables = append(variables, newNominal(table.RoleStrata, "‹strata›", o.Strata))
	}
	return variables, nil
}

func readTrial(ctx context.Context, source Source, by string, o Options) (*trial, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	variables, err := trialVariables(o)
	if err != nil {
		return nil, err
	}
	r, err := newReading(variables, by, o.FileOptions)
	if err != nil {
		return nil, err
	}
	parts := []part{{source: source, outcome: variables[placeY], events: o.Events, total: o.Total}}
	if o.Outcomes != nil {
		parts[0].source, parts[0].lacks = *o.Outcomes, variables[placeX]
		parts = slices.Insert(parts, 0, part{source: source, lacks: variables[placeY]})
	}
	if err := r.read(ctx, parts...); err != nil {
		return nil, err
	}
	t := &trial{reading: r, armsDeclared: len(o.Z.Levels) > 0, prevalence: o.Prevalence}
	if err := cmp.Or(t.checkFilledIn(), t.checkNotAsAbove(placeX, placeY), t.checkNotAsAbove(placeY, placeX), t.checkSubtotals(), t.checkArmsHaveData()); err != nil {
		return nil, err
	}
	if by == "" && r.groups[0].err != nil {
		return nil, r.groups[0].err
	}
	if err := cmp.Or(t.checkNotEvents(), t.orderLevels()); err != nil {
		return nil, err
	}
	t.fates = r.sortRows(placeZ)
	t.cells = make([]table.Cell, len(r.combos))
	for i, c := range r.combos {
		t.cells[i] = table.Cell{Z: t.z.level[c.codes[placeZ]], X: t.x.level[c.codes[placeX]], Y: t.y.level[c.codes[placeY]]}
		if o.Strata != "" {
			t.cells[i].Stratum = t.strata.level[c.codes[placeStrata]]
		}
	}
	return t, nil
}

func (t *trial) orderLevels() (err error) {
	var seen [placeStrata]sighting
	for place := range seen {
		if seen[place], err = t.vetted(place); err != nil {
			return err
		}
	}
	if t.x, err = t.variables[placeX].ordered(seen[placeX]); err != nil {
		return err
	}
	if t.y, err = t.variables[placeY].ordered(seen[placeY]); err != nil {
		return err
	}
	if t.z, err = t.variables[placeZ].arms(seen[placeZ], t.x); err != nil {
		return err
	}
	if err := cmp.Or(t.checkNoLoneArm(seen[placeZ]), t.checkNoSums(placeX, seen[placeX]), t.checkNoSums(placeY, seen[placeY])); err != nil {
		return err
	}
	if len(t.variables) > placeStrata {
		return t.orderStrata()
	}
	return nil
}

func (t *trial) orderStrata() error {
	v, seen := t.variables[placeStrata], t.sight(placeStrata)
	if slices.Equal(seen.labels, []string{blankLabel}) {
		return seen.file.errorf("column %s is empty in the rows analysed: choose another for ‹strata›", quote(v.name))
	}
	levels, _ := ascending(seen.labels)
	t.strata = v.scale(levels, true)
	if i := slices.IndexFunc(levels, func(l string) bool { return l == blankLabel || t.missing.hasWord(fold(nil, l)) }); i >= 0 {
		t.notes = append(t.notes, table.Note{Code: "missing-stratum", Text: fmt.Sprintf(
			"Rows whose %s is %s form a stratum of their own, which assumes that assignment was random among them.", v.name, levels[i])})
	}
	if a, b, found := lookAlikes(levels); found {
		t.notes = append(t.notes, table.Note{Code: "similar-strata", Text: fmt.Sprintf("%s and %s are separate strata. If they are one, correct the spelling in %s.", quote(a), quote(b), v.name)})
	}
	return nil
}

// vetted is sight, with the checks and notes that every variable gets.
func (r *reading) vetted(place int) (sighting, error) {
	v, seen := r.variables[place], r.sight(place)
	r.notes = append(r.notes, v.notes(seen)...)
	return seen, v.vet(seen)
}
