package table

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
)

// Data returns the distribution as a report stores it, with or without its cells.
func (j *Joint) Data(withCells bool) Data {
	account := j.Account.OrEmpty()
	d := Data{Participants: j.Participants, Excluded: account.Excluded, Files: account.Files, Variables: j.Variables, Design: j.Design.stored()}
	if j.Records != nil {
		d.Records = len(j.Records.Row)
	}
	counts := j.Counts()
	for i, row := range j.Rows {
		if slices.Contains(row.Levels, Missing) {
			d.Missing += counts[i]
		}
		if !withCells {
			continue
		}
		var cell DataCount
		switch {
		case j.Participants == 0:
			cell.P = row.Weight.RatString()
		case j.Design.Weighted():
			cell.N, cell.Exact = &counts[i], row.Weight
		default:
			cell.N = &counts[i]
		}
		for k, level := range row.Levels {
			cell.Levels = append(cell.Levels, j.Variables[k].label(level))
		}
		d.Cells = append(d.Cells, cell)
	}
	return d
}

// Counts returns the participants in each row, or zeros for probabilities.
func (j *Joint) Counts() []int64 {
	counts := make([]int64, len(j.Rows))
	switch {
	case j.Records != nil:
		for i, row := range j.Records.Row {
			counts[row] += j.Records.People(i)
		}
	case j.Participants > 0:
		for i, row := range j.Rows {
			counts[i] = row.Weight.Num().Int64()
		}
	}
	return counts
}

// Joint rebuilds the distribution that d describes. Weighted cells become one record each.
func (d Data) Joint() (*Joint, error) {
	j := &Joint{Variables: d.Variables, Account: d.account()}
	if d.Design != nil {
		j.Design = *d.Design
	}
	var counts []int64
	for i, cell := range d.Cells {
		row, err := d.jointRow(cell)
		if err != nil {
			return nil, fmt.Errorf("cell %d: %w", i+1, err)
		}
		var n int64
		if cell.N != nil {
			n = *cell.N
		}
		if n < 0 || n > MaxParticipants-j.Participants || (cell.P == nil) != (d.Cells[0].P == nil) {
			return nil, fmt.Errorf("cell %d needs a count or probability like the others", i+1)
		}
		j.Participants += n
		j.Rows = append(j.Rows, row)
		counts = append(counts, n)
	}
	if j.Design.Weighted() {
		j.Records = &JointRecords{Units: Units{Count: counts}}
		for i := range counts {
			j.Records.Row = append(j.Records.Row, int32(i))
		}
	}
	return j, nil
}

func (d Data) jointRow(cell DataCount) (JointRow, error) {
	row := JointRow{Weight: new(big.Rat)}
	switch {
	case len(cell.Levels) != len(d.Variables):
		return row, errors.New("it needs a level for each variable")
	case cell.P != nil:
		fraction, _ := cell.P.(string)
		if _, ok := row.Weight.SetString(fraction); !ok {
			return row, errors.New("its probability is not a fraction")
		}
	case cell.Exact != nil:
		row.Weight = cell.Exact
	case cell.N != nil:
		row.Weight.SetInt64(*cell.N)
	}
	for k, label := range cell.Levels {
		level, ok := Missing, true
		if label != nil {
			level, ok = d.Variables[k].Level(*label)
		}
		if !ok {
			return row, fmt.Errorf("%q is not a level of %s", *label, d.Variables[k].Name)
		}
		row.Levels = append(row.Levels, level)
	}
	return row, nil
}

// Check guards against a distribution that was put together by hand.
func (j *Joint) Check() error {
	if slices.ContainsFunc(j.Variables, func(v Variable) bool { return len(v.Levels) == 0 }) {
		return errors.New("a variable of the data has no levels")
	}
	counted := j.Participants != 0 && !j.Design.Weighted()
	occupied, people := false, new(big.Int)
	for i, row := range j.Rows {
		valid := len(row.Levels) == len(j.Variables) && row.Weight != nil && row.Weight.Sign() >= 0 && (!counted || row.Weight.IsInt())
		for k := 0; valid && k < len(row.Levels); k++ {
			valid = row.Levels[k] >= Missing && row.Levels[k] < len(j.Variables[k].Levels)
		}
		if !valid {
			return fmt.Errorf("row %d of the data needs a level for each variable, and a count or probability that is not negative", i+1)
		}
		occupied = occupied || row.Weight.Sign() > 0
		people.Add(people, row.Weight.Num())
	}
	switch {
	case !occupied:
		return errors.New("the data are empty")
	case counted && (j.Participants > MaxParticipants || people.Cmp(big.NewInt(j.Participants)) != 0):
		return fmt.Errorf("the counts add up to %s, which must be the number of participants and at most 2^53", people)
	}
	return nil
}
