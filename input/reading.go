package input

import (
	"context"
	"maps"
	"slices"

	"github.com/ivbounds/ivbounds/input/internal/records"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/table"
)

// A reading gathers one or two files into a tally of some variables.
type reading struct {
	tally
	options   FileOptions
	variables []*variable
	by        *variable // nil for one group
	where     []*comparison
	missing   *missingCodes

	files  []table.File
	notes  []table.Note
	places int // the most decimal places in any probability
	// applied holds the --where and --blank columns that some file has.
	applied map[string]bool
}

// A part says what one file of a reading holds.
type part struct {
	source Source
	// lacks is the variable that only the other sample measures.
	lacks *variable
	// outcome is the variable that events and totals may stand for.
	outcome       *variable
	events, total string
}

func newReading(variables []*variable, by string, options FileOptions) (*reading, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	r := &reading{options: options, variables: variables, missing: newMissingCodes(options.NA), applied: make(map[string]bool)}
	r.trie = make([][]int32, 1)
	if by != "" {
		r.by = newNominal(table.RoleGroup, "‹by›", by)
	} else {
		r.groups = make([]group, 1)
	}
	for _, text := range options.Where {
		test, err := parseComparison("‹where›", text)
		if err != nil {
			return nil, err
		} else if test == nil {
			return nil, option.Errorf("‹where› %q is not a comparison: write one such as 'visit==Week 24' or 'age>=18'", text)
		}
		r.where = append(r.where, test)
	}
	return r, nil
}

// read tallies the files and sets aside their totals. One that is wrong becomes its group's error.
func (r *reading) read(ctx context.Context, parts ...part) error {
	for i, p := range parts {
		if err := r.readFile(ctx, p, i == len(parts)-1); err != nil {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return err
		}
	}
	r.settleTotals()
	return nil
}

func (r *reading) readFile(ctx context.Context, p part, last bool) error {
	at := position{file: p.source.name}
	encoding, err := r.options.encoding()
	if err != nil {
		return err
	}
	source, err := p.source.open(ctx, r.options.Checksum)
	if err != nil {
		return at.wrap(err)
	}
	defer source.close()
	file, err := source.records(records.Options{Sheet: r.options.Sheet, Encoding: encoding, Score: r.score})
	if err != nil {
		return at.wrap(err)
	}
	defer file.Close()
	if r.options.Sheet != "" && file.Format != records.Workbook && p.lacks == nil {
		return at.errorf("this is not a workbook: leave out ‹sheet›")
	}
	s, err := r.bind(file, p, last)
	if err != nil {
		return err
	}
	if err := s.scan(ctx); err != nil {
		return err
	}
	if r.options.Checksum {
		if s.SHA256, err = source.checksum(); err != nil {
			return at.wrap(err)
		}
	}
	for _, f := range s.filters {
		r.notes = append(r.notes, f.notes()...)
	}
	r.files = append(r.files, s.File)
	return nil
}

// score counts the wanted columns that a row would supply as a header.
func (r *reading) score(names []string) int {
	h, score := newHeader(names), 0
	for _, v := range r.variables {
		if n, _, err := v.needIn(h); err == nil && h.has(n) {
			score++
		}
	}
	if score > 0 && (h.has(need{given: r.options.Count, names: namesCount}) || h.has(need{given: r.options.Probability, names: namesProbability})) {
		score++
	}
	return score
}

func (r *reading) probabilities() bool { return r.files[0].Layout == table.ProbabilityRows }

// sight gathers what the rows of data showed of variable i.
func (r *reading) sight(i int) sighting {
	v := r.variables[i]
	first := make(map[code]position)
	rows := make(map[code]int64)
	var seen sighting
	for _, c := range r.combos {
		value := c.codes[i]
		if value == codeUnmeasured {
			continue
		}
		seen.file, seen.participants = c.first.whole(), seen.participants || r.files[c.file].Layout == table.ParticipantRows
		rows[value] += c.rows
		if _, known := first[value]; !known && !c.isTotal {
			first[value] = c.first
		}
	}
	_, seen.blanks = first[codeBlank]
	for _, value := range slices.Sorted(maps.Keys(first)) {
		if value >= firstLabel {
			seen.labels, seen.first = append(seen.labels, v.label(value)), append(seen.first, first[value])
			seen.rows = append(seen.rows, rows[value])
		}
	}
	return seen
}

// A fate is what becomes of the rows with one combination of codes.
type fate uint8

const (
	complete   fate = iota
	incomplete      // analysed with a value missing
	excluded
	skipped
)

// sortRows gives each combination its fate, and accounts for its rows. Nobody
// is analysed without the variable essential, if that is not -1.
func (r *reading) sortRows(essential int) []fate {
	isMissing := func(c code) bool { return c == codeMissing || c == codeBlank }
	fates := make([]fate, len(r.combos))
	for i, c := range r.combos {
		rows, lacking := &r.files[c.file].Rows, slices.ContainsFunc(c.codes, isMissing)
		switch {
		case c.isTotal:
			fates[i] = skipped
			rows.Read -= c.rows
			rows.Skipped += c.rows
		case lacking && r.options.DropMissing, essential >= 0 && isMissing(c.codes[essential]):
			fates[i] = excluded
			rows.Excluded += c.rows
		case lacking:
			fates[i] = incomplete
			fallthrough
		default:
			rows.Analysed += c.rows
		}
	}
	return fates
}

// accountFor counts the participants in some groups.
func (r *reading) accountFor(fates []fate, groups ...group) table.Account {
	a := table.Account{Files: r.files, Notes: slices.Clip(r.notes)}
	for _, g := range groups {
		if g.err != nil {
			continue
		}
		for i, n := range g.counts {
			switch fates[i] {
			case incomplete:
				a.Missing += n
				fallthrough
			case complete:
				a.Participants += n
			case excluded:
				a.Excluded += n
			}
		}
	}
	return a
}
