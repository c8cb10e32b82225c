package input

import (
	"context"
	"errors"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/input/internal/records"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/table"
)

// A request says what to read.
type request struct {
	options   FileOptions
	variables []*variable
	// isTrial is set if the variables are Z, X, Y and any strata, in that order.
	isTrial  bool
	by       string
	followUp FollowUp
	// measures is set if the outcome may be a measurement.
	measures bool
	parts    []part
}

// A part says what one file of a reading holds.
type part struct {
	source Source
	// lacks is the variable that only the other sample measures.
	lacks *variable
	// outcome is the variable that columns of counts may stand for.
	outcome       *variable
	events, total string
	levelColumns  []string
}

// A reading gathers one or two files into a tally of some variables.
type reading struct {
	request
	tally
	grouping *variable // nil for one group
	where    []*comparison
	// follows is set if each participant's records are to be followed, so that
	// those who are left with none can be found.
	follows bool

	files    []*scanner
	accounts []table.File
	notes    table.Notes
	places   int  // the most decimal places in any probability
	percents bool // the probabilities are out of 100
	// applied holds the options that name a column that some file has.
	applied map[string]bool
	// dispositions has what becomes of each combination's rows.
	dispositions []disposition
}

// errLongFile ends a reading that took each participant to have one row, and met a second.
var errLongFile = errors.New("participants have several records")

// read tallies the files of a request, and judges them by the rules.
//
// Following every participant takes memory that most files do not need. So a
// file that can be read twice is followed only once an identifier recurs.
func read(ctx context.Context, ask func() (request, error)) (*reading, error) {
	r, err := readOnce(ctx, ask, false)
	if errors.Is(err, errLongFile) {
		r, err = readOnce(ctx, ask, true)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, err
	}
	r.scalePercentages()
	r.settleTotals()
	r.sortRows()
	return r, r.judge()
}

func readOnce(ctx context.Context, ask func() (request, error), follow bool) (*reading, error) {
	request, err := ask()
	if err != nil {
		return nil, err
	}
	if err := request.options.check(); err != nil {
		return nil, err
	}
	r := &reading{request: request, applied: make(map[string]bool)}
	r.follows = follow || slices.ContainsFunc(r.parts, func(p part) bool { return !p.source.rereadable() })
	r.trie, r.faults = make([][]int32, numMarks), make(map[int]error)
	if r.by != "" {
		r.grouping = newNominal(table.RoleGroup, "‹by›", r.by)
	} else {
		r.groups = make([]group, 1)
	}
	for _, text := range r.options.Where {
		test, err := parseComparison("‹where›", text)
		if err != nil {
			return nil, err
		} else if test == nil {
			return nil, option.Errorf("‹where› %q is not a comparison: write one such as 'visit==Week 24' or 'age>=18'", text)
		}
		r.where = append(r.where, test)
	}
	for i, p := range r.parts {
		if err := r.readFile(ctx, p, i == len(r.parts)-1); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (r *reading) readFile(ctx context.Context, p part, last bool) error {
	main, err := r.open(ctx, p.source)
	if err != nil {
		return err
	}
	defer main.close()
	s := &scanner{reading: r, sheet: main, path: make([]code, len(r.variables)+1)}
	inWorkbook := main.file.Format == records.Workbook
	if r.options.Subjects != nil {
		second, err := r.open(ctx, *r.options.Subjects)
		if err != nil {
			return err
		}
		defer second.close()
		s.subjects, inWorkbook = &subjects{sheet: second}, inWorkbook || second.file.Format == records.Workbook
	}
	if r.options.Sheet != "" && !inWorkbook && p.lacks == nil {
		return main.at.errorf("this is not a workbook: leave out ‹sheet›")
	}
	if err := s.bind(p, last); err != nil {
		return s.here().wrap(err)
	}
	if err := s.scan(ctx); err != nil {
		return err
	}
	r.files = append(r.files, s)
	return nil
}

// score counts the wanted columns that a row would supply as a header.
func (r *reading) score(names []string) int {
	h, score := newHeader(names), 0
	for _, v := range r.variables {
		origins, _ := v.originsIn(h) // a fault is reported when the columns are bound
		if slices.ContainsFunc(origins, func(o origin) bool { return h.has(o.need) }) {
			score++
		}
	}
	if score > 0 && (h.has(need{given: r.options.Count, names: namesCount}) || h.has(need{given: r.options.Probability, names: namesProbability})) {
		score++
	}
	others := slices.Concat(identifierNames(r.options.ID, h), r.parts[len(r.parts)-1].levelColumns, []string{r.followUp.Time})
	for _, name := range others {
		if name != "" && h.named(name) != nil {
			score++
		}
	}
	return score
}

func (r *reading) probabilities() bool { return r.files[0].Layout == table.ProbabilityRows }

func (r *reading) scalePercentages() {
	if !r.percents {
		return
	}
	r.places += 2
	hundred := big.NewRat(100, 1)
	for _, g := range r.groups {
		for _, p := range g.probabilities {
			if p != nil {
				p.Quo(p, hundred)
			}
		}
	}
}

// observed is what the rows that are data showed of one variable.
type observed struct {
	labels []string
	first  []position // of each label
	rows   []int64    // with each label
	blanks bool
	// measured is set if there are numbers beside the labels.
	measured bool
	file     position
	// participants is set if rows stand for one participant each.
	participants bool
}

func (o observed) firstOf(label string) position { return o.first[slices.Index(o.labels, label)] }

func (r *reading) observe(place int) observed {
	v := r.variables[place]
	rows := make([]int64, int(firstLabel)+len(v.labels))
	first := make([]*combo, len(rows))
	var seen observed
	for i, c := range r.combos {
		value := r.codesOf(i)[place]
		if value == codeUnmeasured {
			continue
		}
		seen.file, seen.participants = r.files[c.file].at, seen.participants || r.files[c.file].Layout == table.ParticipantRows
		rows[value] += c.rows
		if first[value] == nil && !c.isTotal {
			first[value] = &r.combos[i]
		}
	}
	if r.options.Subjects != nil && v.from != nil {
		seen.file = v.from.here().whole()
	}
	seen.blanks, seen.measured = first[codeBlank] != nil, first[codeNumber] != nil
	seen.first = slices.Grow(seen.first, len(v.labels))
	for value := firstLabel; int(value) < len(first); value++ {
		if first[value] == nil {
			continue
		}
		at, ok := v.first[value]
		if !ok {
			at = r.firstRow(*first[value])
		}
		seen.labels, seen.first, seen.rows = append(seen.labels, v.label(value)), append(seen.first, at), append(seen.rows, rows[value])
	}
	return seen
}

// A disposition is what becomes of the rows with one combination of codes.
type disposition uint8

const (
	complete   disposition = iota
	incomplete             // analysed with a value missing
	excluded
	skipped
)

func (d disposition) analysed() bool { return d == complete || d == incomplete }

// dispose says what becomes of rows with these codes, unless they are totals.
func (r *reading) dispose(codes []code) disposition {
	switch {
	case !slices.ContainsFunc(codes, code.isMissing):
		return complete
	case r.options.DropMissing, r.isTrial && codes[placeZ].isMissing():
		return excluded
	}
	return incomplete
}

// sortRows gives each combination its disposition, and accounts for its rows.
func (r *reading) sortRows() {
	r.dispositions = make([]disposition, len(r.combos))
	for i, c := range r.combos {
		rows := &r.files[c.file].Rows
		r.dispositions[i] = r.dispose(r.codesOf(i))
		switch {
		case c.isTotal:
			r.dispositions[i] = skipped
			rows.Read -= c.rows
			rows.Skipped += c.rows
		case r.dispositions[i] == excluded:
			rows.Excluded += c.rows
		default:
			rows.Analysed += c.rows
		}
	}
	for _, s := range r.files {
		r.accounts = append(r.accounts, s.File)
		if s.subjects != nil {
			r.accounts = append(r.accounts, s.subjects.File)
		}
	}
}

// account counts the participants in some groups.
func (r *reading) account(groups ...group) table.Account {
	a := table.Account{Files: r.accounts, Notes: slices.Clip(r.notes)}
	for _, g := range groups {
		if g.err != nil {
			continue
		}
		for i, n := range g.counts {
			switch r.dispositions[i] {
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
