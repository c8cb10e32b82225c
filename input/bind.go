package input

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/table"
)

// A binder matches what a reading needs to one file's columns.
type binder struct {
	*scanner
	used    []int // a column once for each use
	blanks  map[int][]byte
	missing map[int][]string // further codes, by column; at -1, for every column
	last    bool             // no other file follows, to have a column that this one lacks
}

// bind prepares to scan a file.
func (s *scanner) bind(p part, last bool) error {
	s.header = newHeader(s.file.Header)
	b := &binder{scanner: s, blanks: make(map[int][]byte), missing: make(map[int][]string), last: last}
	for _, step := range []func(part) error{b.bindSubjects, b.bindCodes, b.claimNamed, b.bindLayout, b.bindVariables, b.bindSize, b.bindSelection, b.bindUnits, b.bindIdentifier} {
		if err := step(p); err != nil {
			return err
		}
	}
	// A column that only filters the rows is still there to be judged.
	analysed := slices.Clone(b.used)
	for _, f := range s.filters {
		at := slices.Index(analysed, f.index)
		analysed = slices.Delete(analysed, at, at+1)
	}
	s.others = s.header.where(func(i int) bool { return !slices.Contains(analysed, i) })
	used := slices.Compact(slices.Sorted(slices.Values(b.used)))
	s.profile.start(len(s.header.names), s.Layout != table.ParticipantRows || s.others != nil)
	for i := range s.file.Header {
		differs := func(row []string) bool {
			first := s.file.Preview[0]
			return i < min(len(row), len(first)) && row[i] != first[i]
		}
		if s.Layout != table.ParticipantRows && !slices.Contains(used, i) && slices.ContainsFunc(s.file.Preview, differs) {
			s.breakdowns = append(s.breakdowns, i)
		}
	}
	if s.subjects == nil {
		return s.file.Use(used)
	}
	return s.subjects.use(s.sheet, used)
}

// bindCodes finds the columns that have their own meaning for blanks, or their own codes for missing.
func (b *binder) bindCodes(part) error {
	for _, name := range slices.Sorted(maps.Keys(b.options.Blank)) {
		if i, found, err := b.findInEither(name, "‹blank›"); err != nil {
			return err
		} else if found {
			b.blanks[i] = []byte(b.options.Blank[name])
		}
	}
	for _, text := range b.options.NA {
		index := -1
		name, code, qualified := strings.Cut(text, "=")
		name = strings.TrimSpace(name)
		if qualified && name != "" && !hasOperator(name) { // and not a code such as <=5
			column, found, err := b.findInEither(name, "‹na›")
			if err != nil {
				return err
			} else if !found {
				continue
			}
			index, text = column, code
		}
		b.missing[index] = append(b.missing[index], text)
	}
	return nil
}

// claimNamed keeps the columns that the user named from being found again by default.
func (b *binder) claimNamed(p part) error {
	o := b.options
	names := slices.Concat([]string{o.Count, o.Probability, p.events, p.total, o.Weight, b.followUp.Time, b.followUp.SwitchTime},
		p.levelColumns, b.header.split(o.ID), b.header.split(o.Cluster), b.covariateNames())
	for _, v := range append(slices.Clip(b.variables), b.grouping) {
		if v == nil {
			continue
		}
		origins, err := v.originsIn(b.header)
		if err != nil {
			return err
		}
		for _, o := range origins {
			names = append(names, o.given)
		}
	}
	for _, name := range names {
		for _, i := range b.header.named(strings.TrimSpace(name)) {
			b.header.claimed[i] = true
		}
	}
	return nil
}

func (b *binder) bindLayout(p part) error {
	o, h := b.options, b.header
	switch {
	case p.events != "" || p.total != "" || p.levelColumns != nil:
		b.Layout = table.EventRows
	case o.Participants || o.ID != "" && h.named(h.split(o.ID)[0]) != nil || o.Subjects != nil:
	case o.Probability != "":
		b.Layout = table.ProbabilityRows
	case o.Count != "":
		b.Layout = table.CountRows
	case p.outcome != nil && p.outcome.given == "" && p.outcome.ends == nil && !h.has(p.outcome.need) && h.has(need{names: namesEvents}) && h.has(need{names: namesTotal}):
		b.Layout = table.EventRows
	case h.has(need{names: namesCount}):
		b.Layout = table.CountRows
	case h.has(need{names: namesProbability}):
		b.Layout = table.ProbabilityRows
	}
	if len(b.files) > 0 && b.probabilities() != (b.Layout == table.ProbabilityRows) {
		return errors.New("one sample has counts and the other probabilities: give both in the same form")
	}
	return nil
}

func (b *binder) bindVariables(p part) error {
	for i, v := range b.variables {
		b.path[i] = codeUnmeasured
		if v == p.lacks || v.kind == armsTreatment || v.optional && !b.header.has(v.need) || v == p.outcome && b.Layout == table.EventRows {
			continue
		}
		c, err := b.coder(v)
		if err != nil {
			return err
		}
		c.measures = v == p.outcome && b.measures && c.bins == nil && b.Layout != table.ProbabilityRows
		b.coders = append(b.coders, placedCoder{c, i})
	}
	return nil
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

// home returns the file that has a column, and the column's index there.
func (s *scanner) home(index int) (*sheet, int) {
	if width := len(s.file.Header); index >= width {
		return s.subjects.sheet, index - width
	}
	return s.sheet, index
}

func (b *binder) column(index int, whole bool) *column {
	b.used = append(b.used, index)
	home, own := b.home(index)
	described := home.file.Column(own)
	c := &column{index: index, name: b.header.names[index], label: described.Label, here: home.here}
	c.numbers, c.labels = newNotation(home.file, own, b.options.Decimal, whole), newValueLabels(described.Levels)
	if blank, given := b.blanks[index]; given {
		c.blank = []byte(c.labels.code(string(blank)))
	}
	for _, code := range slices.Concat(b.missing[-1], b.missing[index]) {
		c.missing.add(c.labels.code(code))
	}
	return c
}

// describe enters a column in the account of the file that has it.
func (b *binder) describe(index int, described table.Column) {
	home, _ := b.home(index)
	described.Name, b.header.claimed[index] = b.header.names[index], true
	home.Columns = append(home.Columns, described)
}

func (b *binder) coder(v *variable) (*coder, error) {
	origins, err := v.originsIn(b.header)
	if err != nil {
		return nil, err
	}
	if len(origins) == 1 {
		return b.columnCoder(v, origins[0])
	}
	if v.spec.Cuts != nil {
		return nil, option.Errorf("%s names several columns, so %s has none to cut: write a comparison for each", v.flag, v.cutsFlag)
	}
	c := &coder{variable: v, participants: b.Layout == table.ParticipantRows}
	var names []string
	for _, o := range origins {
		part := &variable{need: o.need, kind: v.kind, most: v.most, levelsFlag: v.levelsFlag, cutsFlag: v.cutsFlag}
		part.codes, part.first, part.stored = make(map[string]code), make(map[code]position), make(map[string]string)
		crossed, err := b.columnCoder(part, o)
		if err != nil {
			return nil, err
		}
		v.parts, c.crossed, names = append(v.parts, part), append(c.crossed, crossed), append(names, part.definition())
	}
	c.from = c.crossed[0].from
	v.name, v.from = strings.Join(names, crossMark), c.from
	return c, nil
}

func (b *binder) columnCoder(v *variable, o origin) (*coder, error) {
	index, err := b.header.find(o.need)
	if err != nil {
		return nil, err
	}
	from := b.column(index, false)
	if o.test != nil && !o.test.ordering() && from.missing.hasWord([]byte(o.test.key)) {
		return nil, option.Errorf("%s '%v' compares with a code for missing, and a missing value stays missing: give blanks a meaning with ‹blank›", v.flag, o.test)
	}
	if v.from == nil {
		v.from, v.name, v.test = from, from.name, o.test
	}
	v.blankGiven = v.blankGiven || from.blank != nil
	described := table.Column{Role: v.role, Cuts: v.spec.Cuts}
	if v.test != nil {
		described.Rule = v.definition()
	}
	b.describe(index, described)
	return newCoder(v, from, b.Layout)
}

// soleColumn finds a column that may play no other part.
func (b *binder) soleColumn(n need, whole bool) (*column, error) {
	n.given = strings.TrimSpace(n.given)
	index, err := b.header.find(n)
	if err != nil {
		return nil, err
	}
	for _, c := range b.coders {
		if slices.Contains(c.columns(), index) && (c.kind != nominal || n.role != table.RoleCovariate) {
			return nil, fmt.Errorf("column %s is named for both %s and %s: name two different columns", quote(b.header.names[index]), n.flag, c.role)
		}
	}
	home, _ := b.home(index)
	for _, c := range home.Columns {
		if c.Name == b.header.names[index] && c.Role == n.role {
			return nil, option.Errorf("%s names the column %s twice", n.flag, quote(c.Name))
		}
	}
	b.describe(index, table.Column{Role: n.role})
	return b.column(index, whole), nil
}

// bindSize finds the columns that say how many participants a row stands for.
func (b *binder) bindSize(p part) (err error) {
	switch b.Layout {
	case table.ProbabilityRows:
		b.size, err = b.soleColumn(need{table.RoleProbability, "‹p›", b.options.Probability, namesProbability}, false)
	case table.CountRows:
		b.people = make([]int64, 1)
		if b.size, err = b.soleColumn(need{table.RoleCount, "‹n›", b.options.Count, namesCount}, true); err == nil && b.options.Count == "" {
			err = b.checkFoundCount()
		}
	case table.EventRows:
		if p.levelColumns != nil {
			err = b.bindLevelColumns(p)
		} else {
			err = b.bindEvents(p)
		}
		b.outcomeAt, b.people = slices.Index(b.variables, p.outcome), make([]int64, len(b.outcomes))
	}
	return err
}

func (b *binder) bindEvents(p part) error {
	events, err := b.soleColumn(need{table.RoleEvents, "‹events›", p.events, namesEvents}, true)
	if err != nil {
		return err
	}
	if b.size, err = b.soleColumn(need{table.RoleTotal, "‹total›", p.total, namesTotal}, true); err != nil {
		return err
	}
	if b.size.index == events.index {
		return option.Errorf("‹events› and ‹total› both name %s: name two different columns", quote(events.name))
	}
	p.outcome.name, b.counted = events.name, []*column{events}
	if b.outcomes, err = p.outcome.numberLevels(2); err != nil {
		return err
	}
	slices.Reverse(b.outcomes)
	return nil
}

// bindLevelColumns finds a column for each level of the outcome. As in our own
// reports, they may be headed Y=0, Y=1 and Y=missing.
func (b *binder) bindLevelColumns(p part) (err error) {
	y := p.outcome
	var levels []string
	var lacking []*column
	for _, name := range p.levelColumns {
		c, err := b.soleColumn(need{role: table.RoleY, flag: "‹y-columns›", given: name}, true)
		if err != nil {
			return err
		}
		level := strings.TrimPrefix(strings.TrimPrefix(c.name, "Y="), "y=")
		if key := folded(level); key == "missing" || c.missing.hasWord([]byte(key)) {
			lacking = append(lacking, c)
		} else {
			b.counted, levels = append(b.counted, c), append(levels, level)
		}
	}
	if len(levels) < 2 {
		return option.Errorf("‹y-columns› needs two or more columns beside those of missing outcomes")
	}
	y.name, y.levelsFlag, y.spec.Levels = "Y", "‹y-columns›", levels
	if err := y.declare(levels); err != nil {
		return err
	}
	for i := range levels {
		b.outcomes = append(b.outcomes, firstLabel+code(i))
	}
	total := need{table.RoleTotal, "‹total›", p.total, namesTotal}
	b.totalFound = p.total == "" && len(b.header.candidates(total)) == 1
	if b.totalFound || p.total != "" {
		b.size, err = b.soleColumn(total, true)
	}
	b.counted = append(b.counted, lacking...)
	for len(b.outcomes) < len(b.counted) || b.size != nil && len(b.outcomes) == len(b.counted) {
		b.outcomes = append(b.outcomes, codeMissing)
	}
	return err
}

// bindSelection finds the columns that filter and group the rows.
func (b *binder) bindSelection(part) (err error) {
	for _, test := range b.where {
		index, found, err := b.findInEither(test.column, "‹where›")
		if err != nil {
			return err
		}
		if found {
			from := b.column(index, false)
			coded := test.on(from)
			wantsMissing := from.missing.hasWord([]byte(coded.key)) || coded.numeric && slices.Contains(from.missing.numbers, coded.number)
			b.filters = append(b.filters, &filter{comparison: coded, column: from, wantsMissing: wantsMissing})
			home, _ := b.home(index)
			home.Where = append(home.Where, test.String())
		}
	}
	if b.grouping != nil {
		b.grouper, err = b.coder(b.grouping)
	}
	return err
}

// bindIdentifier finds the participants' identifier, and decides whether to follow them.
func (b *binder) bindIdentifier(part) (err error) {
	if b.Layout != table.ParticipantRows {
		return nil
	}
	if b.id == nil {
		names := identifierNames(b.options.ID, b.header)
		if names == nil {
			return nil
		}
		if _, found, err := b.findInEither(names[0], "‹id›"); !found {
			return err
		}
		if b.id, err = newIdentifier(b.header, names); err != nil {
			return err
		}
	}
	b.used = append(b.used, b.id.columns...)
	own := b.id.columns[len(b.id.columns)-1]
	if b.options.ID != "" {
		b.describe(own, table.Column{Role: table.RoleID})
	}
	if found := b.header.named("DTYPE"); found != nil {
		b.imputation = b.column(found[0], false)
	}
	// With participants as the clusters, their records are the units of analysis.
	b.once = b.units == nil || b.units.cluster == nil || !strings.EqualFold(b.units.cluster.name, b.id.name)
	selects := len(b.filters) > 0 || b.grouper != nil
	if b.subjects != nil || selects && (b.follows || slices.ContainsFunc(b.filters, func(f *filter) bool { return isRecordLevel(f.name) })) {
		b.roster = newRoster(b.scanner)
	}
	b.expectsOne = selects && b.roster == nil
	return nil
}
