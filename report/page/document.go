// Package page lays out a report as text, Markdown, HTML, DOCX, RTF or CSV.
//
// A [Document] is a list of blocks, worded once. Numbers stay values until a
// layout prints them, so every format shows the same digits, and all words are
// treated as plain text, so a label can never become markup or a formula.
package page

import (
	"iter"

	"github.com/ivbounds/ivbounds/report/chart"
)

// Document is a report before it is laid out.
type Document struct {
	Title  string
	Blocks []Block
}

// New returns a document with the given title and first blocks.
func New(title string, blocks ...Block) *Document {
	return &Document{Title: title, Blocks: blocks}
}

// Add appends blocks that every layout shows.
func (d *Document) Add(blocks ...Block) { d.Blocks = append(d.Blocks, blocks...) }

// AddFull appends blocks that only the full report, in HTML, Markdown, DOCX or RTF, shows.
func (d *Document) AddFull(blocks ...Block) { d.Add(Full(blocks)) }

// Block is one of the block types of this package.
type Block interface{ isBlock() }

// Heading starts a section.
type Heading string

// Paragraph is running text.
type Paragraph struct {
	Text Text
	Tone Tone
}

// Tone says how much a paragraph stands out.
type Tone int

// The tones of a paragraph.
const (
	Ordinary Tone = iota
	Answer        // the main finding
	Warning       // a failed check, or another reason for doubt
)

// Paragraphf returns an ordinary paragraph, formatted as by [Textf].
func Paragraphf(format string, args ...any) Paragraph {
	return Paragraph{Text: Textf(format, args...)}
}

// Answerf returns the paragraph that gives the main finding.
func Answerf(format string, args ...any) Paragraph {
	return Paragraph{Text: Textf(format, args...), Tone: Answer}
}

// Warningf returns a paragraph that the reader must not miss.
func Warningf(format string, args ...any) Paragraph {
	return Paragraph{Text: Textf(format, args...), Tone: Warning}
}

// List is a bulleted list.
type List []Text

// Notes is a list of remarks in smaller print. An empty list prints nothing.
type Notes []Text

// Preformatted is text whose lines and spacing matter, such as a formula.
type Preformatted string

// Table is a grid of cells. Columns of numbers are aligned to the right, and
// columns of words are wrapped to fit.
type Table struct {
	Caption string
	Columns []string
	Rows    [][]Text // a nil or absent cell is empty
	// More, if set, yields further rows, which a long table then need not hold.
	More iter.Seq[[]Text]
	// Footnotes go under the table, in smaller print. CSV leaves them out.
	Footnotes []Text
	// Main marks the table that the CSV layout prints; without a mark, it is
	// the first. Several marked tables with the same columns are joined.
	Main bool
}

// Add appends a [Row].
func (t *Table) Add(cells ...any) { t.Rows = append(t.Rows, Row(cells...)) }

// Row returns a row of a table. Each cell is a [Text], or anything else that fmt can print.
func Row(cells ...any) []Text {
	row := make([]Text, len(cells))
	for i, cell := range cells {
		row[i] = asText(cell)
	}
	return row
}

// allRows yields Rows and then More.
func (t Table) allRows(yield func([]Text) bool) {
	for _, row := range t.Rows {
		if !yield(row) {
			return
		}
	}
	if t.More != nil {
		t.More(yield)
	}
}

// Figure is a chart. HTML, DOCX and RTF draw every kind; text and Markdown draw a forest
// plot in characters and leave out the rest.
type Figure struct {
	Caption string
	Chart   chart.Chart
	Main    bool // the figure to draw when only one is wanted; by default the first
}

// Full holds blocks that are left out of the text layout, to keep it to one screen.
type Full []Block

// Brief holds blocks that only the text layout shows, in place of fuller ones.
type Brief []Block

// Data is a table that only the CSV layout prints, for when the table that
// reads best is not the one that loads best. It counts as marked Main.
type Data Table

func (Heading) isBlock()      {}
func (Paragraph) isBlock()    {}
func (List) isBlock()         {}
func (Notes) isBlock()        {}
func (Preformatted) isBlock() {}
func (Table) isBlock()        {}
func (Figure) isBlock()       {}
func (Full) isBlock()         {}
func (Brief) isBlock()        {}
func (Data) isBlock()         {}

// flatten lists the blocks of the full or the brief report, without nesting.
func flatten(blocks []Block, full bool) []Block {
	var flat []Block
	for _, block := range blocks {
		switch b := block.(type) {
		case Full:
			if full {
				flat = append(flat, flatten(b, full)...)
			}
		case Brief:
			if !full {
				flat = append(flat, flatten(b, full)...)
			}
		case *Table:
			flat = append(flat, *b)
		case Notes:
			if len(b) > 0 {
				flat = append(flat, b)
			}
		case nil:
		default:
			flat = append(flat, b)
		}
	}
	return flat
}

// MainFigure returns the figure marked Main, or else the first, if there is any.
func (d *Document) MainFigure() (main Figure, found bool) {
	if figures := d.figures(); len(figures) > 0 {
		return figures[0], true
	}
	return Figure{}, false
}

// figures lists those of the full report, with the ones marked Main first.
func (d *Document) figures() []Figure {
	var main, others []Figure
	for _, block := range flatten(d.Blocks, true) {
		switch figure, ok := block.(Figure); {
		case ok && figure.Main:
			main = append(main, figure)
		case ok:
			others = append(others, figure)
		}
	}
	return append(main, others...)
}

// Options are the choices that a layout leaves to the user.
type Options struct {
	Digits *int       // decimal places; nil means [DefaultDigits]
	Width  int        // columns for text; 0 means [DefaultWidth]
	Colour bool       // whether text may use terminal colours
	Source Provenance // the end of a full report
}

func (o Options) digits() int {
	if o.Digits == nil {
		return DefaultDigits
	}
	return *o.Digits
}

// Defaults for [Options].
const (
	DefaultDigits = 4
	DefaultWidth  = 100
)

// Provenance says how to make a report again.
type Provenance struct {
	Version string
	Command string
	Inputs  []Input
}

// record is the command and its inputs' checksums, as lines of a shell script.
func (p Provenance) record() string {
	record := p.Command + "\n"
	for _, input := range p.Inputs {
		record += "# SHA-256 of " + Printable(input.Name) + ": " + input.SHA256 + "\n"
	}
	return record
}

// Input identifies a file that a report was made from.
type Input struct{ Name, SHA256 string }
