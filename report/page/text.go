package page

import (
	"cmp"
	"io"
	"strings"

	"github.com/ivbounds/ivbounds/internal/plain"
	"github.com/ivbounds/ivbounds/report/chart"
)

// WriteText lays out the brief report for a terminal.
func WriteText(w io.Writer, d *Document, o Options) error {
	_, err := io.WriteString(w, newTextLayout(o).document(d, false))
	return err
}

type textLayout struct{ Options }

func newTextLayout(o Options) textLayout {
	o.Width = cmp.Or(o.Width, DefaultWidth)
	return textLayout{o}
}

func (t textLayout) document(d *Document, full bool) string {
	var out strings.Builder
	gap := ""
	for _, block := range flatten(append([]Block{Heading(d.Title)}, d.Blocks...), full) {
		shown := t.block(block)
		if shown == "" {
			continue
		}
		_, heading := block.(Heading)
		isTitle := out.Len() == 0
		out.WriteString(gap + shown + "\n")
		gap = "\n"
		if heading && !isTitle {
			gap = ""
		}
	}
	return out.String()
}

// Terminal styles, as parameters of the Select Graphic Rendition sequence.
const (
	bold    = "1"
	boldRed = "1;31"
	indent  = "  "
)

func (t textLayout) block(block Block) string {
	switch b := block.(type) {
	case Heading:
		return t.paragraph(Words(b), bold)
	case Paragraph:
		return t.paragraph(b.Text, [...]string{Answer: bold, Warning: boldRed}[b.Tone])
	case List:
		return t.items(b, indent+"- ", t.Width)
	case Notes:
		return t.items(b, "Note: ", t.Width)
	case Preformatted:
		return indented(PrintableLines(string(b)))
	case Table:
		g := b.grid(t.digits())
		g.fit(t.Width - len(indent))
		shown := g.text()
		if len(b.Footnotes) > 0 {
			shown += "\n" + t.items(b.Footnotes, "", t.Width-len(indent))
		}
		return t.captioned(b.Caption, indented(shown))
	case Figure:
		return t.captioned(b.Caption, indented(textChart(b.Chart, t.Width-len(indent))))
	}
	return ""
}

func (t textLayout) paragraph(text Text, style string) string {
	shown := strings.Join(wrap(Printable(text.Show(t.digits())), t.Width), "\n")
	if !t.Colour || style == "" || shown == "" {
		return shown
	}
	return "\x1b[" + style + "m" + shown + "\x1b[0m"
}

func (t textLayout) items(items []Text, marker string, width int) string {
	hanging := "\n" + strings.Repeat(" ", len(marker))
	shown := make([]string, len(items))
	for i, item := range items {
		shown[i] = marker + strings.Join(wrap(Printable(item.Show(t.digits())), width-len(marker)), hanging)
	}
	return strings.Join(shown, "\n")
}

func (t textLayout) captioned(caption, body string) string {
	if caption == "" || body == "" {
		return body
	}
	return t.paragraph(Words(caption), "") + "\n" + body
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
