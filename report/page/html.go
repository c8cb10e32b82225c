package page

import (
	_ "embed" // for the style sheet
	"fmt"
	"html"
	"io"
	"strings"

	"github.com/ivbounds/ivbounds/report/chart"
)

//go:embed style.css
var styleSheet string

// WriteHTML lays out the full report as one page that needs no other file.
func WriteHTML(w io.Writer, d *Document, o Options) error {
	h := htmlLayout{digits: o.digits()}
	h.WriteString(`<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
`)
	h.element("title", "", d.Title)
	h.WriteString("<style>\n" + styleSheet + "</style>\n</head>\n<body>\n<main>\n")
	h.element("h1", "", d.Title)
	for _, block := range flatten(d.Blocks, true) {
		if err := h.block(block); err != nil {
			return err
		}
	}
	h.WriteString("</main>\n")
	h.footer(o.Source)
	h.WriteString("</body>\n</html>\n")
	_, err := io.WriteString(w, h.String())
	return err
}

// htmlLayout is a page being built.
type htmlLayout struct {
	strings.Builder
	digits int
}

// element writes an element that holds text, unless it is a caption or heading
// with none. Words reach the page only through here and through escape.
func (h *htmlLayout) element(tag, class, text string) {
	if text == "" && tag != "td" && tag != "th" {
		return
	}
	if class != "" {
		class = ` class="` + class + `"`
	}
	fmt.Fprintf(h, "<%s%s>%s</%[1]s>\n", tag, class, escape(text))
}

func escape(text string) string { return html.EscapeString(PrintableLines(text)) }

func (h *htmlLayout) block(block Block) error {
	switch b := block.(type) {
	case Heading:
		h.element("h2", "", string(b))
	case Paragraph:
		h.element("p", [...]string{Answer: "answer", Warning: "warning"}[b.Tone], b.Text.Show(h.digits))
	case List:
		h.items("<ul>\n", b)
	case Notes:
		h.items("<ul class=\"notes\">\n", b)
	case Preformatted:
		h.element("pre", "", string(b))
	case Table:
		h.table(b)
	case Figure:
		h.WriteString("<figure>\n")
		h.element("figcaption", "", b.Caption)
		h.WriteString("<div class=\"scroll\">\n")
		if err := chart.Write(h, b.Chart, "", chart.SVG); err != nil {
			return err
		}
		h.WriteString("</div>\n</figure>\n")
	}
	return nil
}

func (h *htmlLayout) items(open string, items []Text) {
	h.WriteString(open)
	for _, item := range items {
		h.element("li", "", item.Show(h.digits))
	}
	h.WriteString("</ul>\n")
}

// longCell is the length past which a cell needs a wide column, even on a narrow screen.
const longCell = 40

func (h *htmlLayout) table(t Table) {
	g := t.grid(h.digits)
	row := func(tag string, cells []string) {
		h.WriteString("<tr>\n")
		for column, cell := range cells {
			class := ""
			if g.numeric[column] {
				class = "number"
			} else if len(cell) > longCell {
				class = "long"
			}
			h.element(tag, class, cell)
		}
		h.WriteString("</tr>\n")
	}
	h.WriteString("<figure class=\"table\">\n")
	h.element("figcaption", "", t.Caption)
	h.WriteString("<div class=\"scroll\">\n<table>\n<thead>\n")
	row("th", g.header)
	h.WriteString("</thead>\n<tbody>\n")
	for _, cells := range g.rows {
		row("td", cells)
	}
	h.WriteString("</tbody>\n</table>\n</div>\n")
	for _, note := range t.Footnotes {
		h.element("p", "footnote", note.Show(h.digits))
	}
	h.WriteString("</figure>\n")
}

func (h *htmlLayout) footer(source Provenance) {
	if source.Version == "" {
		return
	}
	h.WriteString("<footer>\n<dl>\n")
	entry := func(term, value string) {
		h.element("dt", "", term)
		h.element("dd", "", value)
	}
	entry("Made by", "ivbounds "+source.Version)
	entry("Command", source.Command)
	for _, input := range source.Inputs {
		entry("SHA-256", input.SHA256+"  "+input.Name)
	}
	h.WriteString("</dl>\n</footer>\n")
}
