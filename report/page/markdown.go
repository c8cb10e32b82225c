package page

import (
	"io"
	"regexp"
	"strings"
	"sync"
)

// WriteMarkdown lays out the full report as GitHub-flavoured Markdown.
func WriteMarkdown(w io.Writer, d *Document, o Options) error {
	var parts []string
	add := func(prefix, body string) {
		if body != "" {
			parts = append(parts, prefix+body)
		}
	}
	add("# ", markdownLine(d.Title))
	for _, block := range flatten(d.Blocks, true) {
		switch b := block.(type) {
		case Heading:
			add("## ", markdownLine(string(b)))
		case Paragraph:
			add([...]string{Answer: "> ", Warning: "> **Warning.** "}[b.Tone], markdownLine(b.Text.Show(o.digits())))
		case List:
			add("", markdownItems(b, "- ", o.digits()))
		case Notes:
			add("", markdownItems(b, "- *Note.* ", o.digits()))
		case Preformatted:
			add("", fenced(string(b)))
		case Table:
			add("", markdownLine(b.Caption))
			add("", markdownGrid(b.grid(o.digits())).markdown())
			add("", markdownItems(b.Footnotes, "- *Note.* ", o.digits()))
		case Figure:
			if drawing := textChart(b.Chart, DefaultWidth); drawing != "" {
				add("", markdownLine(b.Caption))
				add("", fenced(drawing))
			}
		}
	}
	if o.Source.Version != "" {
		add("---\n\nMade by ivbounds ", markdownText(o.Source.Version)+":")
		add("", fenced(o.Source.record()))
	}
	_, err := io.WriteString(w, strings.Join(parts, "\n\n")+"\n")
	return err
}

func markdownItems(items []Text, marker string, digits int) string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = marker + markdownLine(item.Show(digits))
	}
	return strings.Join(lines, "\n")
}

func markdownGrid(g grid) grid {
	for _, row := range append([][]string{g.header}, g.rows...) {
		for column, cell := range row {
			row[column] = markdownText(cell)
		}
	}
	return g
}

// fenced puts s in a code block whose fence is longer than any inside it.
func fenced(s string) string {
	fence := "```"
	for strings.Contains(s, fence) {
		fence += "`"
	}
	return fence + "text\n" + PrintableLines(s) + "\n" + fence
}

// inlineMarkup matches what can start emphasis, code, a link, a tag, an entity,
// mathematics, a citation or a new cell. Other punctuation stays readable.
var inlineMarkup = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("[\\\\`*_\\[\\]<&$|~^@#{]")
})

// blockMarkup matches what would make a line a list item, quotation or rule.
var blockMarkup = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d*)([.)+-](?: |$)|>|--)`)
})

// bareLinks breaks up the addresses that become links with no markup at all.
var bareLinks = strings.NewReplacer("://", `\://`, "www.", `www\.`)

func markdownText(s string) string {
	return bareLinks.Replace(inlineMarkup().ReplaceAllString(Printable(s), `\$0`))
}

// markdownLine is markdownText for the start of a line.
func markdownLine(s string) string {
	return blockMarkup().ReplaceAllString(strings.TrimSpace(markdownText(s)), `$1\$2`)
}
