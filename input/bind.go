package input

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/ivbounds/ivbounds/input/internal/records"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/table"
)

// A binder matches what a reading needs to one file's columns.
type binder struct {
	*scanner
	header *header
	blanks map[int][]byte
	used   []int
	last   bool // no other file follows, to have a column that this one lacks
}

// bind prepares to scan a file.
func (r *reading) bind(file *records.File, p part, last bool) (*scanner, error) {
	s := &scanner{reading: r, file: file, at: position{file: p.source.name, unit: "row"}, path: make([]code, len(r.variables)+1)}
	s.File = table.File{Name: p.source.name, Format: string(file.Format), Sheet: file.Sheet, Rows: table.Rows{Skipped: int64(file.Titles)}}
	if file.Format == records.Text {
		s.at.unit = "line"
	}
	b := &binder{scanner: s, header: newHeader(file.Header), blanks: make(map[int][]byte), last: last}
	err := b.bind(p)
	if err != nil && !option.IsMistake(err) {
		err = s.here().wrap(err)
	}
	return s, err
}

func (b *binder) bind(p part) error {
	for _, name := range slices.Sorted(maps.Keys(b.options.Blank)) {
		if i, found, err := b.findInEither(name, "‹blank›"); err != nil {
			return err
		} else if found {
			b.blanks[i] = []byte(b.options.Blank[name])
		}
	}
	if err := b.claimNamed(p); err != nil {
		return err
	}
	b.Layout = b.layout(p)
	if len(b.files) > 0 && b.probabilities() != (b.Layout == table.ProbabilityRows) {
		return errors.New("one sample has counts and the other probabilities: give both in the same form")
	}
	for i, v := range b.variables {
		b.path[i] = codeUnmeasured
		if v == p.lacks || v.optional && !b.header.has(v.need) || v == p.outcome && b.Layout == table.EventRows {
			continue
		}
		c, err := b.coder(v)
		if err != nil {
			return err
		}
		b.coders = append(b.coders, placedCoder{c, i})
	}
	if err := b.bindWeights(p); err != nil {
		return err
	}
	if err := b.bindSelection(); err != nil {
		return err
	}
	if b.Layout == table.ParticipantRows {
		if b.subjects = findSubjects(b.header); b.subjects != nil {
			b.used = append(b.used, b.subjects.columns...)
		}
	}
	slices.Sort(b.used)
	b.scanner.used = slices.Compact(b.used)
	for i := range b.file.Header {
		differs := func(row []string) bool {
			first := b.file.Preview[0]
			return i < min(len(row), len(first)) && row[i] != first[i]
		}
		if b.Layout != table.ParticipantRows && !slices.Contains(b.scanner.used, i) && slices.ContainsFunc(b.file.Preview, differs) {
			b.breakdowns = append(b.breakdowns, i)
		}
	}
	return b.file.Use(b.scanner.used)
}

// claimNamed keeps the columns that the user named from being found again by default.
func (b *binder) claimNamed(p part) error {
	names := []string{b.options.Count, b.options.Probability, p.events, p.total}
	for _, v := range append(slices.Clip(b.variables), b.by) {
		if v != nil {
			n, _, err := v.needIn(b.header)
			if err != nil {
				return err
			}
			names = append(names, n.given)
		}
	}
	for _, name := range names {
		for _, i := range b.header.named(name) {
			b.header.claimed[i] = true
		}
	}
	return nil
}

func (b *binder) layout(p part) table.Layout {
	o, h := b.options, b.header
	switch {
	case p.events != "" || p.total != "":
		return table.EventRows
	case o.Participants:
		return table.ParticipantRows
	case o.Probability != "":
		return table.ProbabilityRows
	case o.Count != "":
		return table.CountRows
	case p.outcome != nil && p.outcome.given == "" && !h.has(p.outcome.need) && h.has(need{names: namesEvents}) && h.has(need{names: namesTotal}):
		return table.EventRows
	case h.has(need{names: namesCount}):
		return table.CountRows
	case h.has(need{names: namesProbability}):
		return table.ProbabilityRows
	}
	return table.ParticipantRows
}

// findInEither finds a column that only one of two samples need have.
func (b *binder) findInEither(name, flag string) (index int, found bool, err error) {
	n := need{given: name, flag: flag}
	if !b.header.has(n) && (!b.last || b.applied[name]) {
		return 0, false, nil
	}
	b.applied[name] = true
	index, err = b.header.find(n)
	return index, err == nil, err
}

func (b *binder) column(index int, whole bool) column {
	b.used = append(b.used, index)
	return column{index: index, name: b.header.names[index], blank: b.blanks[index], missing: b.missing, numbers: newNotation(b.file, index, b.options.Decimal, whole)}
}

func (b *binder) coder(v *variable) (*coder, error) {
	n, test, err := v.needIn(b.header)
	if err != nil {
		return nil, err
	}
	index, err := b.header.find(n)
	if err != nil {
		return nil, err
	}
	if test != nil && !test.ordering() && b.missing.hasWord([]byte(test.key)) {
		return nil, option.Errorf("%s '%v' compares with a code for missing, and a missing value stays missing: give blanks a meaning with ‹blank›", v.flag, test)
	}
	if v.name == "" {
		v.name, v.test = b.header.names[index], test
	}
	_, given := b.blanks[index]
	v.blankGiven = v.blankGiven || given
	described := v.describe()
	described.Name, b.header.claimed[index] = b.header.names[index], true
	b.Columns = append(b.Columns, described)
	return newCoder(v, b.column(index, false), b.Layout)
}

func (b *binder) weightColumn(n need) (column, error) {
	index, err := b.header.find(n)
	if err != nil {
		return column{}, err
	}
	if slices.Contains(b.used, index) {
		return column{}, fmt.Errorf("column %s is named for %s and for something else: name two different columns", quote(b.header.names[index]), n.flag)
	}
	b.header.claimed[index] = true
	b.Columns = append(b.Columns, table.Column{Role: n.role, Name: b.header.names[index]})
	return b.column(index, n.role != table.RoleProbability), nil
}

func (b *binder) bindWeights(p part) (err error) {
	switch b.Layout {
	case table.ProbabilityRows:
		b.weight, err = b.weightColumn(need{table.RoleProbability, "‹p›", b.options.Probability, namesProbability})
	case table.CountRows:
		if b.weight, err = b.weightColumn(need{table.RoleCount, "‹n›", b.options.Count, namesCount}); err == nil && b.options.Count == "" {
			err = b.vetFoundCount()
		}
	case table.EventRows:
		if b.events, err = b.weightColumn(need{table.RoleEvents, "‹events›", p.events, namesEvents}); err != nil {
			return err
		}
		if b.weight, err = b.weightColumn(need{table.RoleTotal, "‹total›", p.total, namesTotal}); err != nil {
			return err
		}
		p.outcome.name, b.outcomeAt = b.events.name, slices.Index(b.variables, p.outcome)
		b.outcomes, err = p.outcome.numberLevels(2)
	}
	return err
}

// bindSelection finds the columns that filter and group the rows.
func (b *binder) bindSelection() (err error) {
	for _, test := range b.where {
		index, found, err := b.findInEither(test.column, "‹where›")
		if err != nil {
			return err
		}
		if found {
			wantsMissing := b.missing.hasWord([]byte(test.key)) || test.numeric && slices.Contains(b.missing.numbers, test.number)
			b.filters = append(b.filters, &filter{comparison: test, column: b.column(index, false), wantsMissing: wantsMissing})
			b.Where = append(b.Where, test.String())
		}
	}
	if b.by != nil {
		b.grouper, err = b.coder(b.by)
	}
	return err
}
