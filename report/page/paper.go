package page

import (
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/internal/plain"
	"github.com/ivbounds/ivbounds/report/chart"
)

// Lengths on paper are in twips, twentieths of a point, as in both DOCX and RTF.
// The page is A4, and the text also fits US Letter.
const (
	twipsPerPoint           = 20
	paperWidth, paperHeight = 11906, 16838
	paperMargin             = 1134
	textWidth               = paperWidth - 2*paperMargin
	tallestPicture          = 12500
	cellPadding             = 70
	// mostColumns is Word's limit for a table.
	mostColumns = 63
)

// A style is a named paragraph style, so that a reader can restyle the report in one place.
type style struct {
	name          string
	size          int // in half-points
	bold          bool
	monospaced    bool
	before, after int
	keepWithNext  bool
	outline       int  // the level of a heading, from 1
	ruled         bool // with a rule down its left side
	bulleted      bool
}

type styleID int

const (
	bodyStyle styleID = iota
	titleStyle
	headingStyle
	answerStyle
	warningStyle
	bulletStyle
	noteStyle
	codeStyle
	captionStyle
	cellStyle
	headerStyle
	footnoteStyle
	footerStyle
)

// styles take Word's own names where it has them.
var styles = [...]style{
	bodyStyle:     {name: "Normal", size: 20, after: 120},
	titleStyle:    {name: "Title", size: 30, bold: true, after: 200, keepWithNext: true},
	headingStyle:  {name: "heading 1", size: 24, bold: true, before: 280, after: 100, keepWithNext: true, outline: 1},
	answerStyle:   {name: "Finding", size: 21, before: 60, after: 140, ruled: true},
	warningStyle:  {name: "Warning", size: 20, bold: true, before: 60, after: 140, ruled: true},
	bulletStyle:   {name: "List Bullet", size: 20, after: 60, bulleted: true},
	noteStyle:     {name: "Note", size: 17, after: 60},
	codeStyle:     {name: "Code", size: 16, monospaced: true, after: 120},
	captionStyle:  {name: "caption", size: 18, bold: true, before: 120, after: 80, keepWithNext: true},
	cellStyle:     {name: "Table Text", size: 17, before: 30, after: 30},
	headerStyle:   {name: "Table Heading", size: 17, bold: true, before: 30, after: 30, keepWithNext: true},
	footnoteStyle: {name: "Table Footnote", size: 16, before: 40},
	footerStyle:   {name: "footer", size: 16},
}

const (
	bodyFont, codeFont = "Arial", "Courier New"
	bulletIndent       = 280
)

// A wordProcessor is a format for paper. [setOnPaper] decides what it holds.
type wordProcessor interface {
	paragraph(paragraph)
	table(paperTable)
	picture(p chart.Picture, width, height int, description string)
}

type paragraph struct {
	style        styleID
	text         string // printable, but for line breaks
	right        bool
	keepWithNext bool
}

// paperTable is a table with a rule above and below its header, and one under its last row.
type paperTable struct {
	widths    []int
	rows      [][]paragraph // the first is the header, which repeats on each page
	footnotes []paragraph   // in a row of their own, so that they are copied with the table
}

// setOnPaper gives the full report to a word processor.
func setOnPaper(out wordProcessor, d *Document, o Options) error {
	write := func(style styleID, text string) {
		if text != "" {
			out.paragraph(paragraph{style: style, text: PrintableLines(text)})
		}
	}
	digits := o.digits()
	write(titleStyle, d.Title)
	for _, block := range flatten(d.Blocks, true) {
		switch b := block.(type) {
		case Heading:
			write(headingStyle, string(b))
		case Paragraph:
			write([...]styleID{Answer: answerStyle, Warning: warningStyle}[b.Tone], b.Text.Show(digits))
		case List:
			for _, item := range b {
				write(bulletStyle, item.Show(digits))
			}
		case Notes:
			for _, item := range b {
				write(noteStyle, "Note: "+item.Show(digits))
			}
		case Preformatted:
			write(codeStyle, string(b))
		case Table:
			write(captionStyle, b.Caption)
			for _, part := range b.onPaper(digits) {
				out.table(part)
				out.paragraph(paragraph{style: noteStyle}) // without it, two tables would join
			}
		case Figure:
			pictures, err := chart.Pictures(b.Chart)
			if err != nil {
				return err
			}
			write(captionStyle, b.Caption)
			for _, p := range pictures {
				scale := min(twipsPerPoint, tallestPicture/p.Height)
				out.picture(p, int(scale*p.Width), int(scale*p.Height), Printable(b.Caption))
			}
		}
	}
	if o.Source.Version != "" {
		write(captionStyle, "Made by ivbounds "+o.Source.Version)
		write(codeStyle, o.Source.record())
	}
	return nil
}

// onPaper fits the table to the page. One that is too wide continues in further
// tables, each of which starts with the first column again.
func (t Table) onPaper(digits int) (parts []paperTable) {
	g := t.grid(digits)
	natural, least := g.paperWidths()
	for next := 1; next <= len(g.header); {
		columns, width := []int{0}, least[0]
		for ; next < len(g.header) && len(columns) < mostColumns; next++ {
			if width += least[next]; width > textWidth && len(columns) > 1 {
				break
			}
			columns = append(columns, next)
		}
		parts = append(parts, g.paperTable(columns, shareWidth(pick(natural, columns), pick(least, columns))))
		if next == len(g.header) {
			last := &parts[len(parts)-1]
			for _, note := range t.Footnotes {
				last.footnotes = append(last.footnotes, paragraph{style: footnoteStyle, text: Printable(note.Show(digits))})
			}
			break
		}
	}
	return parts
}

func pick(values, indices []int) []int {
	picked := make([]int, len(indices))
	for i, index := range indices {
		picked[i] = values[index]
	}
	return picked
}

// paperWidths returns the width that each column would like, and the least at which no number or word breaks.
func (g grid) paperWidths() (natural, least []int) {
	// A digit of the table's font is 95 twips wide; a bold letter is a little more.
	const character, boldCharacter, longestWord = 95, 108, 24
	for column, name := range g.header {
		whole, unbroken := boldCharacter*plain.Columns(name), boldCharacter*min(widestWord(name), longestWord)
		for _, row := range g.rows {
			cell := row[column]
			whole = max(whole, character*plain.Columns(cell))
			if g.numeric[column] {
				unbroken = max(unbroken, character*min(plain.Columns(cell), longestWord))
			} else {
				unbroken = max(unbroken, character*min(widestWord(cell), longestWord))
			}
		}
		natural, least = append(natural, whole+2*cellPadding), append(least, unbroken+2*cellPadding)
	}
	return natural, least
}

func widestWord(text string) (width int) {
	for word := range strings.FieldsSeq(text) {
		width = max(width, plain.Columns(word))
	}
	return width
}

// shareWidth gives each column its least width, and shares the rest of the page by what each still lacks.
func shareWidth(natural, least []int) []int {
	spare, lacking := textWidth-sum(least), sum(natural)-sum(least)
	widths := slices.Clone(natural)
	for i := range widths {
		if lacking > max(spare, 0) {
			widths[i] = least[i] + (natural[i]-least[i])*max(spare, 0)/lacking
		} else {
			widths[i] = natural[i] * textWidth / sum(natural)
		}
	}
	return widths
}

func sum(values []int) (total int) {
	for _, v := range values {
		total += v
	}
	return total
}

func (g grid) paperTable(columns, widths []int) paperTable {
	const rowsKeptTogether = 20 // a shorter table stays on one page
	t := paperTable{widths: widths}
	for i, cells := range append([][]string{g.header}, g.rows...) {
		cell := paragraph{style: cellStyle, keepWithNext: len(g.rows) <= rowsKeptTogether || i == len(g.rows)}
		if i == 0 {
			cell.style = headerStyle
		}
		var row []paragraph
		for _, column := range columns {
			cell.text, cell.right = cells[column], g.numeric[column]
			row = append(row, cell)
		}
		t.rows = append(t.rows, row)
	}
	return t
}

// rules says whether a row has a rule above it, and one below.
func (t paperTable) rules(row int) (above, below bool) {
	return row == 0, row == 0 || row == len(t.rows)-1
}
