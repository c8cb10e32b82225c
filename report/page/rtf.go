package page

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/ivbounds/ivbounds/report/chart"
)

// WriteRTF lays out the full report in Rich Text Format 1.9, as ASCII.
func WriteRTF(w io.Writer, d *Document, o Options) error {
	var r rtf
	r.printf(`{\rtf1\ansi\ansicpg1252\deff0\uc1{\fonttbl{\f0\fswiss %s;}{\f1\fmodern %s;}}{\colortbl;\red11\green92\blue151;}`+"\n{\\stylesheet", bodyFont, codeFont)
	for id, s := range styles {
		r.printf("{%s %s;}\n", rtfStyle(styleID(id)), s.name)
	}
	r.printf(`}\paperw%d\paperh%d\margl%[3]d\margr%[3]d\margt%[3]d\margb%[3]d\footery567`+"\n", paperWidth, paperHeight, paperMargin)
	field := func(name string) string { return `{\field{\*\fldinst ` + name + `}{\fldrslt 1}}` }
	r.printf(`{\footer\pard\plain%s\qr Page %s of %s\par}`+"\n", rtfStyle(footerStyle), field("PAGE"), field("NUMPAGES"))
	if err := setOnPaper(&r, d, o); err != nil {
		return err
	}
	r.WriteString("}\n")
	_, err := io.WriteString(w, r.String())
	return err
}

// rtfStyle names a style and spells it out, as every paragraph of RTF must.
func rtfStyle(id styleID) string {
	s := styles[id]
	return fmt.Sprintf(`\s%d\sb%d\sa%d`, id, s.before, s.after) +
		when(s.keepWithNext, `\keepn`) +
		when(s.outline > 0, fmt.Sprintf(`\outlinelevel%d`, s.outline-1)) +
		when(s.ruled, `\brdrl\brdrs\brdrw45\brsp120\brdrcf1`) +
		when(s.bulleted, fmt.Sprintf(`\li%d\fi-%[1]d\tx%[1]d`, bulletIndent)) +
		when(s.monospaced, `\f1`) + when(s.bold, `\b`) + fmt.Sprintf(`\fs%d`, s.size)
}

// rtf is a document being built.
type rtf struct{ strings.Builder }

func (r *rtf) printf(format string, args ...any) { fmt.Fprintf(r, format, args...) }

func (r *rtf) text(words string) {
	for _, unit := range utf16.Encode([]rune(words)) {
		switch {
		case unit == '\n':
			r.WriteString(`\line `)
		case unit == '\\' || unit == '{' || unit == '}':
			r.printf(`\%c`, unit)
		case unit > '~':
			r.printf(`\u%d?`, int16(unit))
		default:
			r.WriteByte(byte(unit))
		}
	}
}

// content writes a paragraph up to the mark that ends it.
func (r *rtf) content(p paragraph, inTable bool) {
	r.printf(`\pard\plain%s%s%s%s %s`, when(inTable, `\intbl`), rtfStyle(p.style),
		when(p.keepWithNext, `\keepn`), when(p.right, `\qr`), when(styles[p.style].bulleted, `\bullet\tab `))
	r.text(p.text)
}

func (r *rtf) paragraph(p paragraph) {
	r.content(p, false)
	r.WriteString("\\par\n")
}

func (r *rtf) table(t paperTable) {
	const rule = `\brdrs\brdrw15`
	for i, row := range t.rows {
		above, below := t.rules(i)
		r.printf(`\trowd\trgaph%d\trkeep%s`, cellPadding, when(i == 0, `\trhdr`))
		edge := 0
		for _, width := range t.widths {
			edge += width
			r.printf(`%s%s%s\cellx%d`, when(i == 0, `\clvertalb`), when(above, `\clbrdrt`+rule), when(below, `\clbrdrb`+rule), edge)
		}
		for _, cell := range row {
			r.cell(cell)
		}
		r.WriteString("\\row\n")
	}
	if len(t.footnotes) > 0 {
		r.printf(`\trowd\trgaph%d\cellx%d`, cellPadding, sum(t.widths))
		r.cell(t.footnotes...)
		r.WriteString("\\row\n")
	}
}

func (r *rtf) cell(paragraphs ...paragraph) {
	for i, p := range paragraphs {
		r.WriteString(when(i > 0, `\par`))
		r.content(p, true)
	}
	r.WriteString("\\cell\n")
}

func (r *rtf) picture(p chart.Picture, width, height int, description string) {
	r.content(paragraph{}, false)
	r.WriteString(`{\pict{\*\picprop{\sp{\sn wzDescription}{\sv `)
	r.text(description)
	const hundredthsOfMM = 2540.0 / 72
	r.printf(`}}}\%sblip\picw%.0f\pich%.0f\picwgoal%d\pichgoal%d`+"\n", p.Format, hundredthsOfMM*p.Width, hundredthsOfMM*p.Height, width, height)
	for line := range slices.Chunk(p.Data, 64) {
		r.printf("%x\n", line)
	}
	r.WriteString("}\\par\n")
}
