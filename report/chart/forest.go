package chart

import (
	"cmp"
	"math"
)

// drawable reports whether s is there and has two ends.
func (s *Span) drawable() bool { return s != nil && s.Lower <= s.Upper }

func (s *Span) isPoint() bool { return s.drawable() && s.Lower == s.Upper }
func (s *Span) isRange() bool { return s.drawable() && s.Lower < s.Upper }

func (f Forest) axis() axis {
	values := markValues(f.Marks)
	for _, row := range f.Rows {
		for _, span := range []*Span{row.Value, row.Interval} {
			if !span.drawable() {
				continue
			}
			for _, v := range []float64{span.Lower, span.Upper} {
				if f.Limits != nil {
					v = min(max(v, f.Limits.Lower), f.Limits.Upper)
				}
				values = append(values, v)
			}
		}
	}
	return covering(values, 0.04)
}

// names returns the legend's words for the kinds of thing that f has, and "" for the others.
func (f Forest) names() (ranges, points, intervals string) {
	for _, row := range f.Rows {
		if row.Value.isRange() {
			ranges = cmp.Or(f.RangeName, "bounds")
		}
		if row.Value.isPoint() {
			points = cmp.Or(f.PointName, "estimate")
		}
		if row.Interval.drawable() {
			intervals = intervalName(f.IntervalName)
		}
	}
	return ranges, points, intervals
}

func intervalName(given string) string { return cmp.Or(given, "confidence interval") }

func (f Forest) draw(s *scene) { f.drawOn(s, f.axis()) }

func (f Forest) drawOn(s *scene, a axis) {
	var labels rowLabels
	for _, row := range f.Rows {
		labels.add(row.Label)
	}
	a.start, a.end = labels.edge(), plotEdge
	s.labelMarks(f.Marks, a)
	top := s.height
	middles := labels.draw(s, rowPadding)
	bottom := s.height
	s.horizontalAxis(a, top, f.Axis, "")
	s.verticalMarks(f.Marks, a, top, bottom)

	const radius = 5.0
	whisker := func(x0, x1, y float64) {
		pen := shape{colour: ink, width: 1.2}
		s.paint(pen, point{x0, y}, point{x1, y})
		for _, x := range []float64{x0, x1} {
			s.paint(pen, point{x, y - 3.5}, point{x, y + 3.5})
		}
	}
	for i, row := range f.Rows {
		y := middles[i]
		if row.Interval.drawable() {
			whisker(a.position(row.Interval.Lower), a.position(row.Interval.Upper), y)
		}
		switch v := row.Value; {
		case v.isRange():
			x0, x1 := a.position(v.Lower), a.position(v.Upper)
			spread := max(2-(x1-x0), 0) / 2 // the narrowest bounds stay visible
			s.box(blue, x0-spread, y-radius, x1+spread, y+radius)
		case v.isPoint() && a.holds(v.Lower):
			s.diamond(ink, point{a.position(v.Lower), y}, radius)
		}
		for _, side := range row.overflows(a) {
			x := a.position(math.Inf(side))
			s.fill(ink, point{x, y - radius}, point{x + float64(side)*gap, y}, point{x, y + radius})
		}
	}
	ranges, points, intervals := f.names()
	s.legend([]key{
		s.swatch(ranges, blue),
		{points, func(x0, x1, y float64) { s.diamond(ink, point{(x0 + x1) / 2, y}, radius) }},
		{intervals, whisker},
	}, a.start)
}

// overflows lists the sides, -1 for low and 1 for high, on which the row runs off the axis.
func (r Row) overflows(a axis) (sides []int) {
	for _, span := range []*Span{r.Value, r.Interval} {
		if span.drawable() && span.Lower < a.low {
			sides = append(sides, -1)
		}
		if span.drawable() && span.Upper > a.high {
			sides = append(sides, 1)
		}
	}
	return sides
}
