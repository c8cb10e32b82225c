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
	r, err := read(ctx, func() (request, error) { return jointRequest(source, variables, options) })
	if err != nil {
		return nil, err
	}
	joint := new(table.Joint)
	scales := make([]scale, len(variables))
	for i, v := range r.variables {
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
	var rowOf []int32
	joint.Rows, rowOf = r.jointRows(scales)
	if len(joint.Rows) == 0 {
		return nil, at.errorf("there is nobody to analyse: every row is excluded or has a count of 0")
	}
	if u := r.files[0].units; u != nil {
		if err := u.addRecords(joint, rowOf); err != nil {
			return nil, at.wrap(err)
		}
	}
	d := &JointData{joint, r.account(r.groups...)}
	joint.Participants, joint.Account = d.Participants, &d.Account
	return d, nil
}

func jointRequest(source Source, variables []JointVariable, options FileOptions) (request, error) {
	asked := request{options: options, parts: []part{{source: source}}}
	for _, v := range variables {
		spec := Variable{Column: v.Name, Levels: v.Levels}
		made, err := newVariable(need{role: table.Role(v.Name)}, spec, max(mostOutcomes, v.Size), fmt.Sprintf("‹levels› %s=…", v.Name))
		if err != nil {
			return request{}, err
		}
		made.optional = v.Optional
		asked.variables = append(asked.variables, made)
	}
	return asked, nil
}

// addRecords gives a joint distribution its participants, and its rows their total weights.
func (u *units) addRecords(joint *table.Joint, rowOf []int32) error {
	e := u.analysedEntries(&u.groups[0])
	records := &table.JointRecords{Row: make([]int32, len(e.combos))}
	for i, combo := range e.combos {
		records.Row[i] = rowOf[combo]
	}
	records.Units, joint.Design = u.sampling(e)
	joint.Records = records
	if records.Weight == nil {
		return nil
	}
	if slices.Max(records.Weight) == 0 {
		return fmt.Errorf("column %s is 0 for everyone: give ‹weight› the sampling weights", quote(u.weight.name))
	}
	for i, total := range records.TotalWeights(len(joint.Rows), func(record int) int { return int(records.Row[record]) }) {
		joint.Rows[i].Weight = total
	}
	return nil
}

func (r *reading) jointScale(place, size int) (scale, error) {
	v, seen := r.variables[place], r.observe(place)
	levels, plain := v.labels, true
	if !v.closed {
		outside := func(label string) bool { n, err := strconv.Atoi(label); return err != nil || n < 0 || n >= size }
		if size <= maxLevels && !slices.ContainsFunc(seen.labels, outside) {
			levels = table.Numbered("", size).Levels
		} else if levels, plain = v.order(seen.labels); !plain {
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
		return fmt.Errorf("the probabilities add up to %v: they must be joint, and sum to 1%s", &all, r.files[0].otherLayouts())
	case all.gap() > negligibleGap:
		r.notes = append(r.notes, noteRounded)
	}
	return nil
}

// jointRows lists the combinations that have weight, in order, with probabilities
// scaled to a sum of exactly 1. It also returns the row of each.
func (r *reading) jointRows(scales []scale) (merged []table.JointRow, rowOf []int32) {
	g, sum := &r.groups[0], new(big.Rat)
	rows := make([]table.JointRow, len(r.combos))
	var order []int
	for i := range r.combos {
		row := table.JointRow{Weight: new(big.Rat).SetInt64(g.count(i))}
		if r.probabilities() {
			row.Weight = g.probabilities[i]
		}
		if !r.dispositions[i].analysed() || row.Weight.Sign() == 0 {
			continue
		}
		for place, s := range scales {
			if s.level != nil {
				row.Levels = append(row.Levels, s.level[r.codesOf(i)[place]])
			}
		}
		rows[i], order = row, append(order, i)
		sum.Add(sum, row.Weight)
	}
	slices.SortFunc(order, func(a, b int) int { return slices.Compare(rows[a].Levels, rows[b].Levels) })
	rowOf = make([]int32, len(r.combos))
	for _, combo := range order {
		row := rows[combo]
		if r.probabilities() {
			row.Weight.Quo(row.Weight, sum)
		}
		last := len(merged) - 1
		if last >= 0 && slices.Equal(merged[last].Levels, row.Levels) {
			merged[last].Weight.Add(merged[last].Weight, row.Weight)
		} else {
			merged = append(merged, row)
		}
		rowOf[combo] = int32(len(merged) - 1)
	}
	return merged, rowOf
}
