package records

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

const (
	// maxWorkbook is the most that a workbook may hold, unzipped.
	maxWorkbook = 1 << 30
	// maxInspected is the same for one whose cells must be looked up, which takes ten times the memory.
	maxInspected = 1 << 28
	maxMerges    = 50_000

	// endOfSheet is put in a row after each sheet's last. excelize ends a sheet
	// without complaint at a fault in its XML, and this tells the two apart.
	endOfSheet = "ivbounds: the end of the sheet"
)

// A workbook is an .xlsx file. excelize streams values without their types, and
// looks up a cell only by loading its whole sheet. So a search of the XML first
// finds which questions can arise; in most workbooks none does.
type workbook struct {
	*excelize.File
	size     int // of the sheets' XML
	merges   int
	booleans bool
	formulas bool
	// bareFormulas is set if some formula has not even an empty value.
	bareFormulas bool
	// stale is set if the writer left formulas for the next program to calculate.
	stale bool
	// numerals are the texts, such as "1.125", that could pass for stored numbers.
	numerals     map[string]bool
	formulaTexts bool
}

func badWorkbook(cause any) error {
	return fmt.Errorf("this is not a whole .xlsx workbook (%v): it may be truncated, or another kind of zip file; save it again as .xlsx or CSV", cause)
}

func largeWorkbook(limit int) error {
	return fmt.Errorf("the workbook is past the limit of %d MB when unzipped: save the sheet as CSV", limit>>20)
}

// guard turns the panics that damaged files cause in a library into errors.
func guard(err *error, describe func(cause any) error) {
	if cause := recover(); cause != nil {
		*err = describe(cause)
	}
}

func (f *File) openWorkbook(in io.Reader, options Options) (err error) {
	defer guard(&err, badWorkbook)
	// With equal limits excelize makes no temporary files.
	file, err := excelize.OpenReader(io.LimitReader(in, maxWorkbook),
		excelize.Options{RawCellValue: true, UnzipSizeLimit: maxWorkbook, UnzipXMLSizeLimit: maxWorkbook})
	if err != nil && strings.Contains(err.Error(), "size exceeds") {
		return largeWorkbook(maxWorkbook)
	} else if err != nil {
		return badWorkbook(err)
	}
	book := &workbook{File: file, numerals: make(map[string]bool)}
	if err := book.survey(); err != nil {
		return err
	}
	if f.Sheet, err = book.choose(options); err != nil {
		return err
	}
	sheet, err := book.openSheet(f.Sheet)
	if err != nil {
		return err
	}
	top := &replay{Reader: sheet}
	h, err := findHeading(top.again(), options.Score)
	switch {
	case err != nil:
		return err
	case h.names == nil && options.Sheet != "":
		return fmt.Errorf("sheet %q is empty: name another with ‹sheet›", f.Sheet)
	case h.names == nil:
		return errEmpty
	}
	for i, name := range h.names {
		h.names[i] = Display(name)
		if Unreadable([]byte(name)) != nil {
			h.names[i] = ""
		}
	}
	top.width = len(h.names)
	preview, rows := top.again(), top.again()
	defer top.stopRecording()
	return f.begin(h, preview, rows)
}

var (
	sheetEnd    = regexp.MustCompile(`</(\w+:)?sheetData>$`)
	numeralText = regexp.MustCompile(`\.\d+(?:[eE][-+]?\d+)?\s*</(?:\w+:)?t>`)
)

func (b *workbook) survey() error {
	if len(b.GetSheetList()) == 0 {
		return badWorkbook("it has no sheets")
	}
	calculation, err := b.GetCalcProps()
	if err != nil {
		return badWorkbook(err)
	}
	b.stale = calculation.FullCalcOnLoad != nil && *calculation.FullCalcOnLoad
	b.Pkg.Range(func(name, content any) bool {
		part, _ := content.([]byte)
		end := bytes.LastIndex(part, []byte("sheetData>")) + len("sheetData>")
		if end >= len("sheetData>") && !strings.Contains(fmt.Sprint(name), "externalLink") {
			b.Pkg.Store(name, b.surveySheet(part, end))
		}
		for _, match := range numeralText.FindAllIndex(part, -1) {
			text, _, _ := bytes.Cut(part[bytes.LastIndexByte(part[:match[0]], '>')+1:], []byte("<"))
			b.numerals[string(bytes.TrimSpace(text))] = true
		}
		return true
	})
	if b.merges > maxMerges {
		return fmt.Errorf("the workbook has more than the limit of %d merged areas: unmerge them and fill in every cell", maxMerges)
	}
	return nil
}

// surveySheet notes what a sheet's XML holds, and returns it with its end marked.
func (b *workbook) surveySheet(part []byte, end int) []byte {
	has := func(texts ...string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return bytes.Contains(part, []byte(text)) })
	}
	b.size += len(part)
	b.merges += bytes.Count(part[end:], []byte("mergeCell "))
	b.booleans = b.booleans || has(`t="b"`, `t='b'`)
	b.formulas = b.formulas || has("</f>", ":f>")
	b.bareFormulas = b.bareFormulas || has("</f></c>")
	b.formulaTexts = b.formulaTexts || has(`t="str"`, `t='str'`)
	closing := bytes.LastIndexByte(part[:end], '<')
	if closing < 0 || !sheetEnd.Match(part[closing:end]) {
		return part
	}
	rows := part[:closing]
	if !has("<row ") && has("<row>") { // excelize loads unnumbered rows in quadratic time
		rows = numberRows(rows)
	}
	return slices.Concat(rows, []byte(`<row><c t="str"><v>`+endOfSheet+`</v></c></row>`), part[closing:])
}

func numberRows(xml []byte) []byte {
	numbered, rest, more := bytes.Cut(xml, []byte("<row>"))
	numbered = bytes.Clone(numbered)
	for n := 1; more; n++ {
		var row []byte
		row, rest, more = bytes.Cut(rest, []byte("<row>"))
		numbered = fmt.Appendf(numbered, `<row r="%d">%s`, n, row)
	}
	return numbered
}

// choose finds the sheet that was asked for, or the one visible sheet that
// names the most wanted columns.
func (b *workbook) choose(options Options) (string, error) {
	all := b.GetSheetList()
	if options.Sheet != "" {
		for _, name := range all {
			if strings.EqualFold(strings.TrimSpace(name), strings.TrimSpace(options.Sheet)) {
				return name, nil
			}
		}
		return "", fmt.Errorf("there is no sheet %q: give ‹sheet› one of %q", options.Sheet, all)
	}
	var tied []string
	best := 0
	for _, name := range all {
		h, err := b.glance(name, options.Score)
		switch {
		case err != nil:
			return "", err
		case h.names == nil:
		case tied == nil || h.score > best:
			tied, best = []string{name}, h.score
		case h.score == best:
			tied = append(tied, name)
		}
	}
	switch len(tied) {
	case 0:
		return "", errEmpty
	case 1:
		return tied[0], nil
	}
	return "", fmt.Errorf("the data could be on any of the sheets %q: name one with ‹sheet›", tied)
}

// glance finds a visible sheet's header from its values alone.
func (b *workbook) glance(sheet string, score func([]string) int) (heading, error) {
	visible, err := b.GetSheetVisible(sheet)
	if err != nil {
		return heading{}, fmt.Errorf("sheet %q cannot be read (%w): rename it", sheet, err)
	}
	if !visible {
		return heading{}, nil
	}
	valuesOnly := &workbook{File: b.File}
	rows, err := valuesOnly.openSheet(sheet)
	if err != nil {
		return heading{}, err
	}
	return findHeading(rows, score)
}

// A replay lets the top of a sheet be read several times in one pass over its XML.
type replay struct {
	Reader
	rows    []Row
	lines   []int
	failure error // that follows the rows
	stopped bool
	width   int // rows are padded to this
}

func (r *replay) again() Reader  { return &replayer{replay: r} }
func (r *replay) stopRecording() { r.stopped = true }

type replayer struct {
	*replay
	next int
	line int
	row  Row
}

func (r *replayer) Line() int  { return r.line }
func (r *replayer) Whole() Row { return r.row }

func (r *replayer) Next() (Row, error) {
	if r.next < len(r.rows) {
		r.row, r.line = r.rows[r.next], r.lines[r.next]
	} else {
		if r.failure == nil {
			r.row, r.failure = r.Reader.Next()
		}
		r.line = r.Reader.Line()
		if r.failure != nil {
			return nil, r.failure
		}
		if !r.stopped {
			r.rows, r.lines = append(r.rows, r.row), append(r.lines, r.line)
		}
	}
	r.next++
	for len(r.row) < r.width {
		r.row = append(r.row, nil)
	}
	return r.row, nil
}
