package chart

import (
	"math"
	"slices"
	"strconv"
)

// Opacities of a ribbon's bounds and of its confidence band. Ribbons overlap, so neither hides another.
const boundsOpacity, intervalOpacity = 0.35, 0.13

// drawRibbons draws every fill before any edge, so that no edge is covered.
func (l Lines) drawRibbons(s *scene, x, y axis) (keys []key) {
	for i, r := range l.Ribbons {
		l.shade(s, x, y, Band{X: r.X, Lower: r.IntervalLower, Upper: r.IntervalUpper}, shade(curvePen(i), intervalOpacity))
	}
	for i, r := range l.Ribbons {
		l.shade(s, x, y, Band{X: r.X, Lower: r.Lower, Upper: r.Upper}, shade(curvePen(i), boundsOpacity))
	}
	for i, r := range l.Ribbons {
		pen := curvePen(i)
		pen.width = 1.4
		l.drawCurve(s, x, y, r.X, r.Lower, pen)
		if !slices.Equal(r.Lower, r.Upper) {
			l.drawCurve(s, x, y, r.X, r.Upper, pen)
		}
		keys = append(keys, key{r.Label, func(x0, x1, y float64) {
			s.paint(shade(pen, boundsOpacity), rectangle(x0, y-5, x1, y+5)...)
			s.paint(pen, point{x0, y - 5}, point{x1, y - 5})
			s.paint(pen, point{x0, y + 5}, point{x1, y + 5})
		}})
	}
	if slices.ContainsFunc(l.Ribbons, func(r Ribbon) bool { return slices.ContainsFunc(r.IntervalLower, finite) }) {
		keys = append(keys, key{intervalName(l.IntervalName), func(x0, x1, y float64) {
			s.paint(shade(shape{colour: ink}, intervalOpacity), rectangle(x0, y-5, x1, y+5)...)
		}})
	}
	return keys
}

// shade is a translucent fill in the colour of pen.
func shade(pen shape, opacity float64) shape {
	return shape{colour: pen.colour, transparency: 1 - opacity}
}

// labels are the labels of the rows, which go to the left of the plot.
func (a AtRisk) labels() (labels rowLabels) {
	for _, row := range a.Rows {
		labels.add(row.Label)
	}
	return labels
}

// countWidth is the width of the longest count.
func (a AtRisk) countWidth() (width float64) {
	for _, row := range a.Rows {
		for _, n := range row.Counts {
			width = max(width, textWidth(strconv.Itoa(n)))
		}
	}
	return width
}

// draw adds the table at the bottom of the scene. It leaves out a time whose counts would touch the last ones.
func (a AtRisk) draw(s *scene, x axis) {
	if len(a.Rows) == 0 {
		return
	}
	s.paragraph("Number at risk", margin, sceneWidth-margin, text{colour: grey})
	middles := a.labels().draw(s, 3)
	last, room := math.Inf(-1), a.countWidth()+gap
	for column, time := range a.Times {
		if !x.holds(time) || x.position(time) < last+room {
			continue
		}
		last = x.position(time)
		for i, row := range a.Rows {
			if column < len(row.Counts) {
				s.write(strconv.Itoa(row.Counts[column]), point{last, middles[i]}, text{anchor: centre})
			}
		}
	}
	s.height += gap / 2
}

// Ticks returns the round values that an axis from low to high is marked with.
// They suit the Times of an [AtRisk].
func Ticks(low, high float64) []float64 {
	var values []float64
	for _, t := range covering([]float64{low, high}, 0).ticks(horizontalTicks) {
		values = append(values, t.at)
	}
	return values
}
