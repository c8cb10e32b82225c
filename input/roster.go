package input

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/input/internal/records"
)

// A roster follows each participant's records, so that a filter which picks
// records loses nobody: whoever is left with none is analysed without an outcome.
type roster struct {
	people people
	// columns are those of the main file that describe, select or group participants.
	columns      []trackedColumn
	descriptions []description
	described    map[string]int32
	key          []byte

	// memberships has each participant's groups, and records the distinct cells that define those.
	memberships map[[2]int32]bool
	groupCells  [][]string
}

// A description holds a participant's tracked cells. People who are alike share one.
type description struct {
	cells []string
	line  int // of the first to have it
}

type trackedColumn struct {
	index int
	// personal is set for the arm, stratum, cluster, weight and covariates, which are
	// each participant's own even if they vary in someone else's records.
	personal bool
	varies   bool // within some participant
	// conflict is the line on which a personal column first contradicted an earlier record.
	conflict int
}

var adamRecordLevel = regexp.MustCompile(`(?i)^(DTYPE|AVISITN?|ATPTN?|PARAM(CD|N)?|ANL\d\dFL)$`)

// isRecordLevel reports whether ADaM defines a column as describing records and
// not participants, even in a file that has one record each.
func isRecordLevel(name string) bool { return adamRecordLevel.MatchString(name) }

func newRoster(s *scanner) *roster {
	r := &roster{described: make(map[string]int32), memberships: make(map[[2]int32]bool)}
	track := func(personal bool, indices ...int) {
		for _, index := range indices {
			if index >= len(s.file.Header) {
				continue
			}
			if known := r.tracked(index); known != nil {
				known.personal = known.personal || personal
			} else {
				r.columns = append(r.columns, trackedColumn{index: index, personal: personal, varies: isRecordLevel(s.header.names[index])})
			}
		}
	}
	for _, c := range s.coders {
		if !s.isTrial || c.place != placeY {
			track(s.isTrial && c.place != placeX, c.columns()...)
		}
	}
	if s.units != nil {
		track(true, s.units.baseline()...)
	}
	for _, f := range s.filters {
		track(false, f.index)
	}
	if s.grouper != nil {
		track(false, s.grouper.columns()...)
	}
	return r
}

func (r *roster) tracked(index int) *trackedColumn {
	i := slices.IndexFunc(r.columns, func(c trackedColumn) bool { return c.index == index })
	if i < 0 {
		return nil
	}
	return &r.columns[i]
}

// varies reports whether a column describes records and not participants.
func (r *roster) varies(index int) bool {
	c := r.tracked(index)
	return c != nil && c.varies
}

// note merges one of a participant's records into their description.
func (r *roster) note(p *person, row records.Row, line int) {
	if p.description < 0 {
		p.description = r.describe(line, func(i int) []byte { return row[r.columns[i].index] })
		return
	}
	before := r.descriptions[p.description].cells
	for i := range r.columns {
		c := &r.columns[i]
		cell := row[c.index]
		if c.varies && !c.personal || sameValue(before[i], cell) {
			continue
		}
		c.varies = true
		if !c.personal || before[i] == noRecord || isMissingWord(string(fold(nil, cell))) {
			continue
		}
		if !isMissingWord(folded(before[i])) {
			cell, c.conflict = []byte(noRecord), cmp.Or(c.conflict, line)
		}
		p.description = r.describe(line, func(j int) []byte {
			if j == i {
				return cell
			}
			return []byte(before[j])
		})
		before = r.descriptions[p.description].cells
	}
}

// describe finds or makes the description that has these cells.
func (r *roster) describe(line int, cell func(column int) []byte) int32 {
	const separator = "\x1f"
	r.key = r.key[:0]
	for i, c := range r.columns {
		if c.personal || !c.varies {
			r.key = append(r.key, cell(i)...)
		}
		r.key = append(r.key, separator...)
	}
	index, known := r.described[string(r.key)]
	if !known {
		key := string(r.key)
		index = int32(len(r.descriptions))
		r.described[key], r.descriptions = index, append(r.descriptions, description{strings.Split(key, separator), line})
	}
	return index
}

// takeRecord is [scanner.take] for a file whose participants are followed.
func (s *scanner) takeRecord(row records.Row) error {
	s.Rows.Read++
	r, who := s.roster, -1
	key := s.id.key(row, 0)
	if s.subjects != nil {
		if listed, ok := s.subjects.index[string(key)]; ok {
			who = int(listed)
		}
		row = s.subjects.join(row, who)
		if err := s.subjects.checkShared(row, s.sheet, s.header); err != nil {
			return err
		}
	} else if key != nil {
		who = r.people.find(key)
	}
	if who >= 0 {
		r.note(r.people.at(who), row, s.here().line)
	}
	if failed, err := s.filter(row); err != nil || failed != 0 {
		return err
	}
	if who < 0 && s.subjects != nil {
		return s.here().errorf("%s %s is not in %s, which must have every randomised participant: correct the identifier, add them there, or remove their rows here",
			s.id.name, quote(s.id.cell(row)), s.subjects.Name)
	}
	index, err := s.groupOfRecord(row)
	if err != nil {
		return err
	}
	repeated := who >= 0 && !r.join(who, index, s.grouper != nil) && s.once
	if err := s.admit(row, index, repeated); err != nil || who < 0 {
		return err
	}
	r.people.at(who).disposition = s.dispose(s.path[:len(s.variables)])
	return nil
}

// join puts a participant in a group, and reports whether they are new to it.
func (r *roster) join(who, group int, grouped bool) bool {
	isNew := !r.people.at(who).kept
	if grouped {
		membership := [2]int32{int32(who), int32(group)}
		isNew = !r.memberships[membership]
		r.memberships[membership] = true
	}
	r.people.at(who).kept = true
	return isNew
}

func (s *scanner) groupOfRecord(row records.Row) (int, error) {
	if s.grouper == nil {
		return 0, nil
	}
	index, err := s.groupOf(row)
	if err != nil {
		return 0, s.here().wrap(err)
	}
	for len(s.roster.groupCells) <= index {
		var cells []string
		for _, column := range s.grouper.columns() {
			cells = append(cells, string(row[column]))
		}
		s.roster.groupCells = append(s.roster.groupCells, cells)
	}
	return index, nil
}

// occasions lists the distinct values of the grouping columns that vary within
// participants, such as the visit. Without any, there is one occasion.
func (s *scanner) occasions() []map[int]string {
	if s.grouper == nil {
		return []map[int]string{nil}
	}
	var occasions []map[int]string
	listed := make(map[string]bool)
	for _, cells := range s.roster.groupCells {
		occasion, key := make(map[int]string), ""
		for i, column := range s.grouper.columns() {
			if s.roster.varies(column) {
				occasion[column], key = cells[i], key+noRecord+folded(cells[i])
			}
		}
		if !listed[key] {
			listed[key], occasions = true, append(occasions, occasion)
		}
	}
	return occasions
}

// addUnrecorded tallies the participants who are selected but have no record left.
func (s *scanner) addUnrecorded(ctx context.Context) error {
	r, occasions := s.roster, s.occasions()
	var added int64
	for who := range r.people.len {
		if who%(1<<12) == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if r.people.at(who).kept && len(occasions) == 1 {
			continue
		}
		row := s.describedRow(who)
		if selected, err := s.selects(row, r.people.at(who).description < 0); err != nil {
			return err
		} else if !selected {
			continue
		}
		before := s.total
		for _, occasion := range occasions {
			if err := s.addOn(occasion, who, row); err != nil {
				return err
			}
		}
		if s.total > before && r.people.at(who).disposition.analysed() {
			added++
		}
	}
	s.noteUnrecorded(added)
	return nil
}

// describedRow makes a row of all that is known of a participant apart from any record.
func (s *scanner) describedRow(who int) records.Row {
	p := s.roster.people.at(who)
	row := slices.Repeat(records.Row{[]byte(noRecord)}, len(s.file.Header))
	s.pinned = 1
	if p.description >= 0 {
		s.pinned = s.roster.descriptions[p.description].line
	}
	for i, c := range s.roster.columns {
		if p.description >= 0 && (c.personal || !c.varies) {
			row[c.index] = []byte(s.roster.descriptions[p.description].cells[i])
		}
	}
	if s.subjects != nil {
		return s.subjects.join(row, who)
	}
	return row
}

// selects applies the filters that describe participants. One on the main file
// cannot rule out someone who is not in it.
func (s *scanner) selects(row records.Row, absent bool) (bool, error) {
	var failure error
	for _, f := range s.filters {
		if s.roster.varies(f.index) || absent && f.index < len(s.file.Header) {
			continue
		}
		undecided := f.undecided
		passes, err := f.keeps(row)
		if !absent {
			f.undecided = undecided // their rows have been counted
		}
		if err != nil {
			failure = err
		} else if !passes {
			return false, nil
		}
	}
	return failure == nil, failure
}

// addOn tallies a participant on one occasion, unless they have a record for it.
func (s *scanner) addOn(occasion map[int]string, who int, row records.Row) (err error) {
	for column, cell := range occasion {
		row[column] = []byte(cell)
	}
	index := 0
	if s.grouper != nil {
		if index, err = s.groupOf(row); err != nil {
			return s.here().wrap(err)
		}
	}
	g := &s.groups[index]
	if !s.roster.join(who, index, s.grouper != nil) || g.err != nil {
		return nil
	}
	if arm := s.roster.tracked(s.coders[0].from.index); s.isTrial && arm != nil && arm.conflict > 0 {
		s.pinned = arm.conflict
		return s.here().errorf("this participant has another arm in an earlier row, so those who lack a record cannot be placed: if %s is unique only within a study or site, name both columns, as in ‹id› site,%[1]s; or give each participant's arm with ‹subjects›", s.id.name)
	}
	if err := s.tallyRow(row, index, false, 0); err != nil {
		return s.fail(g, err)
	}
	s.roster.people.at(who).disposition = s.dispose(s.path[:len(s.variables)])
	return nil
}

func (s *scanner) noteUnrecorded(added int64) {
	if s.subjects != nil {
		rows := &s.subjects.Rows
		for who := range s.roster.people.len {
			switch p := s.roster.people.at(who); {
			case !p.kept:
				rows.Filtered++
			case p.disposition.analysed():
				rows.Analysed++
			default:
				rows.Excluded++
			}
		}
	}
	if added == 0 {
		return
	}
	var tests []string
	for _, f := range s.filters {
		if s.roster.varies(f.index) {
			tests = append(tests, f.String())
		}
	}
	which := "in " + s.Name
	if tests != nil {
		which = "with " + strings.Join(tests, " and ")
	}
	if s.grouper != nil && slices.ContainsFunc(s.grouper.columns(), s.roster.varies) {
		which += " for some " + s.grouper.name
	}
	s.notes.Addf("no-record", "%s had no record %s. They stay in the analysis, with those values missing.", plural(added, "participant"), which)
}
