package page

import (
	"cmp"
	"io"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"

	"github.com/ivbounds/ivbounds/internal/chart"
	"github.com/ivbounds/ivbounds/internal/plain"
)

// WriteText lays out the brief report for a terminal.
func WriteText(w io.Writer, d *Document, o Options) error {
	o.Width = cmp.Or(o.Width, DefaultWidth)
	t := textLayout{o}
	var out strings.Builder
	gap := ""
	for _, block := range flatten(append([]Block{Heading(d.Title)}, d.Blocks...), false) {
		shown, err := t.block(block)
		if err != nil {
			return err
		}
		if shown == "" {
			continue
		}
		_, heading := block.(Heading)
		isTitle := out.Len() == 0
		out.WriteString(gap + shown + "\n")
		if gap = "\n"; heading && !isTitle {
			gap = ""
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

type textLayout struct{ Options }

// Terminal styles, as parameters of the Select Graphic Rendition sequence.
const (
	bold    = "1"
	boldRed = "1;31"
	indent  = "  "
)

func (t textLayout) block(block Block) (string, error) {
	switch b := block.(type) {
	case Heading:
		return t.paragraph(Words(b), bold), nil
	case Paragraph:
		return t.paragraph(b.Text, [...]string{Answer: bold, Warning: boldRed}[b.Tone]), nil
	case List:
		return t.items(b, indent+"- "), nil
	case Notes:
		return t.items(b, "Note: "), nil
	case Preformatted:
		return indented(PrintableLines(string(b))), nil
	case Table:
		shown, err := t.table(b.grid(t.Digits))
		return t.captioned(b.Caption, shown), err
	case Figure:
		return t.captioned(b.Caption, indented(textChart(b.Chart, t.Width-len(indent)))), nil
	}
	return "", nil
}

func (t textLayout) paragraph(text Text, style string) string {
	shown := strings.Join(wrap(Printable(text.Show(t.Digits)), t.Width), "\n")
	if !t.Colour || style == "" || shown == "" {
		return shown
	}
	return "\x1b[" + style + "m" + shown + "\x1b[0m"
}

func (t textLayout) items(items []Text, marker string) string {
	hanging := "\n" + strings.Repeat(" ", len(marker))
	shown := make([]string, len(items))
	for i, item := range items {
		shown[i] = marker + strings.Join(wrap(Printable(item.Show(t.Digits)), t.Width-len(marker)), hanging)
	}
	return strings.Join(shown, "\n")
}

func (t textLayout) captioned(caption, body string) string {
	if caption == "" || body == "" {
		return body
	}
	return t.paragraph(Words(caption), "") + "\n" + body
}

func (t textLayout) table(g grid) (string, error) {
	g.fit(t.Width - len(indent))
	var out strings.Builder
	rules := renderer.NewBlueprint(tw.Rendition{
		Borders: tw.BorderNone,
		Symbols: tw.NewSymbolCustom("plain").WithRow("─").WithColumn(columnGap).WithCenter(columnGap),
	})
	err := g.render(&out, rules, tw.PaddingNone)
	return indented(strings.TrimRight(out.String(), "\n")), err
}

// render draws g through tablewriter, with its cells exactly as they are.
func (g grid) render(w io.Writer, rules tw.Renderer, padding tw.Padding) error {
	alignment := make([]tw.Align, len(g.numeric))
	for column, numeric := range g.numeric {
		if alignment[column] = tw.AlignLeft; numeric {
			alignment[column] = tw.AlignRight
		}
	}
	cells := tw.CellConfig{
		Formatting: tw.CellFormatting{AutoFormat: tw.Off, AutoWrap: tw.WrapNone},
		Alignment:  tw.CellAlignment{PerColumn: alignment},
		Padding:    tw.CellPadding{Global: padding},
	}
	table := tablewriter.NewTable(w, tablewriter.WithRenderer(rules), tablewriter.WithTrimSpace(tw.Off),
		tablewriter.WithHeaderConfig(cells), tablewriter.WithRowConfig(cells))
	table.Header(g.header)
	if err := table.Bulk(g.rows); err != nil {
		return err
	}
	return table.Render()
}

const columnGap = "  "

// fit breaks the headers and the cells of words into lines, narrowing the
// widest columns first, until the table fits the width or nothing can give.
func (g grid) fit(width int) {
	const narrowestWords = 14
	widths, floors := make([]int, len(g.header)), make([]int, len(g.header))
	excess := len(columnGap)*(len(widths)-1) - width
	for column, name := range g.header {
		for _, row := range g.rows {
			widths[column] = max(widths[column], plain.Columns(row[column]))
		}
		if floors[column] = widths[column]; !g.numeric[column] {
			floors[column] = min(widths[column], narrowestWords)
		}
		for word := range strings.FieldsSeq(name) {
			floors[column] = max(floors[column], plain.Columns(word))
		}
		widths[column] = max(widths[column], plain.Columns(name))
		excess += widths[column]
	}
	for ; excess > 0; excess-- {
		widest := -1
		for column := range widths {
			if widths[column] > floors[column] && (widest < 0 || widths[column] > widths[widest]) {
				widest = column
			}
		}
		if widest < 0 {
			break
		}
		widths[widest]--
	}
	for _, row := range append([][]string{g.header}, g.rows...) {
		for column, cell := range row {
			row[column] = strings.Join(wrap(cell, widths[column]), "\n")
		}
	}
}

func wrap(s string, width int) []string { return plain.Wrap(s, width, plain.Columns) }

func indented(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(indent+line, " ")
	}
	return strings.Join(lines, "\n")
}

// textChart draws c in characters, or returns "" if it is not of a kind that can be.
func textChart(c chart.Chart, width int) string {
	if forest, ok := c.(chart.Forest); ok {
		return forest.Text(width)
	}
	return ""
}
