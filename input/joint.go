package input

import (
	"context"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/table"
)

// A JointVariable is a variable to read from the column of the same name.
type JointVariable struct {
	Name string
	// Levels lists every level, lowest first. Without it, they come from the data.
	Levels []string
	// Size is the number of levels, where only that is known. Unless the data
	// show that many labels, the levels are 0 to Size-1.
	Size int
	// Optional leaves the variable out if the file has no column for it.
	Optional bool
}

// JointData is a joint distribution with the account of how it was read.
type JointData struct {
	Joint *table.Joint `json:"-"`
	table.Account
}

// ReadJoint reads the joint distribution of some variables, in the order given.
// A variable whose labels have no plain order, or are just 1 and 2, comes back
// marked Unordered.
func ReadJoint(ctx context.Context, source Source, variables []JointVariable, options FileOptions) (*JointData, error) {
	if len(variables) == 0 {
		return nil, option.Errorf("there are no variables to read")
	}
	read := make([]*variable, len(variables))
	for i, v := range variables {
		var err error
		spec := Variable{Column: v.Name, Levels: v.Levels}
		if read[i], err = newVariable(need{role: table.Role(v.Name)}, spec, max(mostOutcomes, v.Size), fmt.Sprintf("‹levels› %s=…", v.Name)); err != nil {
			return nil, err
		}
		read[i].optional = v.Optional
	}
	r, err := newReading(read, "", options)
	if err != nil {
		return nil, err
	}
	if err := r.read(ctx, part{source: source}); err != nil {
		return nil, err
	}
	if err := r.groups[0].err; err != nil {
		return nil, err
	}
	joint := new(table.Joint)
	scales := make([]scale, len(read))
	for i, v := range read {
		if v.name == "" {
			continue
		}
		if scales[i], err = r.jointScale(i, variables[i].Size); err != nil {
			return nil, err
		}
		scales[i].Name = variables[i].Name
		joint.Variables = append(joint.Variables, scales[i].Variable)
	}
	at := position{file: source.name}
	if len(joint.Variables) == 0 {
		return nil, at.errorf("no column is named after a variable: rename the columns or the variables to match")
	}
	if err := r.checkJointSum(); err != nil {
		return nil, at.wrap(err)
	}
	fates := r.sortRows(-1)
	if joint.Rows = r.jointRows(scales, fates); len(joint.Rows) == 0 {
		return nil, at.errorf("there is nobody to analyse: every row is excluded or has a count of 0")
	}
	d := &JointData{joint, r.accountFor(fates, r.groups...)}
	joint.Participants, joint.Account = d.Participants, &d.Account
	return d, nil
}

func (r *reading) jointScale(place, size int) (scale, error) {
	v := r.variables[place]
	seen, err := r.vetted(place)
	if err != nil {
		return scale{}, err
	}
	levels, plain := v.labels, true
	if !v.closed {
		outside := func(label string) bool { n, err := strconv.Atoi(label); return err != nil || n < 0 || n >= size }
		if size <= maxLevels && !slices.ContainsFunc(seen.labels, outside) {
			levels = table.Numbered("", size).Levels
		} else if levels, plain = plainOrder(seen.labels); !plain {
			if err := v.strayWord(seen); err != nil {
				return scale{}, err
			}
		}
		plain = plain && !isOneTwo(levels)
	}
	if size > 0 && len(levels) != size {
		return scale{}, seen.file.errorf("column %s has the levels %s, but the model gives it %d: change the model, or list them all with ‹levels› %s=%s",
			quote(v.name), list(levels), size, v.given, strings.Join(levels[:min(len(levels), 2)], ",")+",…")
	}
	return v.scale(levels, !plain), nil
}

func (r *reading) checkJointSum() error {
	if !r.probabilities() {
		return nil
	}
	var all mass
	for i, p := range r.groups[0].probabilities {
		if p != nil && !r.combos[i].isTotal {
			all.add(p)
		}
	}
	switch {
	case r.files[0].Rows.Filtered > 0: // what is kept is a conditional distribution, up to scale
	case !all.isOne(r.places):
		return fmt.Errorf("the probabilities add up to %v: they must be joint, and sum to 1", &all)
	case all.gap() > negligibleGap:
		r.notes = append(r.notes, noteRounded)
	}
	return nil
}

// jointRows lists the combinations that have weight, in order, with
// probabilities scaled to a sum of exactly 1.
func (r *reading) jointRows(scales []scale, fates []fate) []table.JointRow {
	g, sum := &r.groups[0], new(big.Rat)
	var rows []table.JointRow
	for i, c := range r.combos {
		row := table.JointRow{Weight: new(big.Rat).SetInt64(g.count(i))}
		if r.probabilities() {
			row.Weight = g.probabilities[i]
		}
		if fates[i] == excluded || fates[i] == skipped || row.Weight.Sign() == 0 {
			continue
		}
		for place, s := range scales {
			if s.level != nil {
				row.Levels = append(row.Levels, s.level[c.codes[place]])
			}
		}
		rows = append(rows, row)
		sum.Add(sum, row.Weight)
	}
	slices.SortFunc(rows, func(a, b table.JointRow) int { return slices.Compare(a.Levels, b.Levels) })
	merged := rows[:0]
	for _, row := range rows {
		if r.probabilities() {
			row.Weight.Quo(row.Weight, sum)
		}
		if n := len(merged); n > 0 && slices.Equal(merged[n-1].Levels, row.Levels) {
			merged[n-1].Weight.Add(merged[n-1].Weight, row.Weight)
		} else {
			merged = append(merged, row)
		}
	}
	return merged
}
