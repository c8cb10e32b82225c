package page

import (
	"strings"

	"github.com/ivbounds/ivbounds/internal/plain"
)

// text draws the grid with a rule under its header, and no final line break.
func (g grid) text() string {
	var out strings.Builder
	widths := g.widths(0)
	g.writeRow(&out, g.header, widths, "", columnGap, "")
	rules := make([]string, len(widths))
	for column, width := range widths {
		rules[column] = strings.Repeat("─", width)
	}
	out.WriteString(strings.Join(rules, columnGap) + "\n")
	for _, row := range g.rows {
		g.writeRow(&out, row, widths, "", columnGap, "")
	}
	return strings.TrimSuffix(out.String(), "\n")
}

// markdown is [grid.text] for a pipe table.
func (g grid) markdown() string {
	var out strings.Builder
	widths := g.widths(1)
	g.writeRow(&out, g.header, widths, "| ", " | ", " |")
	for column, width := range widths {
		rule := strings.Repeat("-", width+1)
		if g.numeric[column] {
			out.WriteString("|" + rule + ":")
		} else {
			out.WriteString("|:" + rule)
		}
	}
	out.WriteString("|\n")
	for _, row := range g.rows {
		g.writeRow(&out, row, widths, "| ", " | ", " |")
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func (g grid) widths(least int) []int {
	widths := make([]int, len(g.header))
	for _, row := range append([][]string{g.header}, g.rows...) {
		for column, cell := range row {
			for line := range strings.SplitSeq(cell, "\n") {
				widths[column] = max(widths[column], least, plain.Columns(line))
			}
		}
	}
	return widths
}

// writeRow writes as many lines as the row's tallest cell has.
func (g grid) writeRow(out *strings.Builder, row []string, widths []int, left, gap, right string) {
	rest := append(make([]string, 0, 16), row...)
	for more := true; more; {
		more = false
		out.WriteString(left)
		for column := range rest {
			line, after, broken := strings.Cut(rest[column], "\n")
			rest[column], more = after, more || broken
			if column > 0 {
				out.WriteString(gap)
			}
			before, behind := line, strings.Repeat(" ", widths[column]-plain.Columns(line))
			if g.numeric[column] {
				before, behind = behind, before
			}
			out.WriteString(before)
			out.WriteString(behind)
		}
		out.WriteString(right + "\n")
	}
}
