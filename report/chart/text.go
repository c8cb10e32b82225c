package chart

import (
	"math"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/internal/plain"
)

// Text draws the forest plot in characters, within width columns.
func (f Forest) Text(width int) string {
	if len(f.Rows) == 0 {
		return ""
	}
	const narrowest, widestPlot, gutter = 30, 56, 2
	width = max(width, narrowest)
	labelWidth := 0
	for _, row := range f.Rows {
		labelWidth = max(labelWidth, plain.Columns(plain.Printable(row.Label)))
	}
	labelWidth = min(labelWidth, 2*width/5)
	plot := textPlot{f.axis(), f.Marks}
	plot.end = float64(min(width-labelWidth-gutter, widestPlot) - 1)

	var lines []string
	add := func(label, drawing string) {
		padding := strings.Repeat(" ", max(labelWidth-plain.Columns(label), 0)+gutter)
		lines = append(lines, strings.TrimRight(label+padding+drawing, " "))
	}
	for _, row := range f.Rows {
		for _, label := range plain.Fit(plain.Printable(row.Label), labelWidth, plain.Columns) {
			add(label, plot.row(row))
			row = Row{}
		}
	}
	rule, numbers := plot.scale()
	add("", rule)
	add("", numbers)
	for _, line := range plain.Wrap(f.textLegend(), width-labelWidth-gutter, plain.Columns) {
		add("", strings.ReplaceAll(line, noBreak, " "))
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n")
}

// noBreak stands for a space that wrapping must leave alone.
const noBreak = "\u00a0"

func (f Forest) textLegend() string {
	var keys []string
	add := func(sample, label string) {
		if label != "" {
			keys = append(keys, strings.ReplaceAll(sample+" "+plain.Printable(label), " ", noBreak))
		}
	}
	ranges, points, intervals := f.names()
	add("██", ranges)
	add("●", points)
	add("├─┤", intervals)
	for i, m := range f.Marks {
		add(string(markRune(i)), m.Label)
	}
	return strings.Join(keys, noBreak+noBreak+" ")
}

func markRune(i int) rune { return [...]rune{'┊', '║', '│'}[i%3] }

// textPlot is an axis whose positions are character cells.
type textPlot struct {
	axis
	marks []Mark
}

func (p textPlot) blank(r rune) []rune { return slices.Repeat([]rune{r}, int(p.end)+1) }

func (p textPlot) nearest(v float64) int { return int(math.Round(p.position(v))) }

// cell places v on its true side of each mark, however close to it v is.
func (p textPlot) cell(v float64) int {
	cell := p.nearest(v)
	for _, m := range p.marks {
		if finite(m.At) && cell == p.nearest(m.At) && math.Abs(v-m.At) > 1e-14 {
			cell += int(math.Copysign(1, v-m.At))
		}
	}
	return min(max(cell, 0), int(p.end))
}

func (p textPlot) row(r Row) string {
	cells := p.blank(' ')
	paint := func(span *Span, first, middle, last rune) {
		from, to := p.cell(span.Lower), p.cell(span.Upper)
		for i := from; i <= to; i++ {
			cells[i] = middle
		}
		if from < to {
			cells[from], cells[to] = first, last
		}
	}
	for i, m := range p.marks {
		if finite(m.At) {
			cells[p.nearest(m.At)] = markRune(i)
		}
	}
	if r.Interval.drawable() {
		paint(r.Interval, '├', '─', '┤')
	}
	if r.Value.isRange() {
		paint(r.Value, '█', '█', '█')
	} else if r.Value.isPoint() {
		paint(r.Value, '●', '●', '●')
	}
	for _, side := range r.overflows(p.axis) {
		if side < 0 {
			cells[0] = '<'
		} else {
			cells[len(cells)-1] = '>'
		}
	}
	return string(cells)
}

// scale returns the axis and the line of numbers under it.
func (p textPlot) scale() (rule, numbers string) {
	cells := p.blank('─')
	for _, t := range p.ticks(max(len(cells)/8, 3)) {
		cell := p.nearest(t.at)
		start := max(min(cell-len(t.label)/2, len(cells)-len(t.label)), 0)
		if numbers == "" || start > len(numbers) {
			cells[cell] = '┬'
			numbers += strings.Repeat(" ", start-len(numbers)) + t.label
		}
	}
	return string(cells), numbers
}
