package chart

import (
	"image/color"
	"math"
	"slices"
)

// curvePen gives each of the first twenty curves its own dashes and colour.
func curvePen(i int) shape {
	colours := []color.RGBA{blue, vermilion, ink, green}
	dashes := [][]float64{nil, {8, 4}, {2, 3}, {9, 3, 2, 3}, {4, 4}}
	return shape{colour: colours[i%len(colours)], width: 2, dashes: dashes[i%len(dashes)]}
}

func (l Lines) draw(s *scene) { l.drawWith(s, false) }

func (d Density) draw(s *scene) {
	l := Lines{XAxis: d.Axis, YAxis: "Density", Curves: d.Curves, XMarks: d.Marks}
	if len(d.Curves) > 0 {
		first := d.Curves[0]
		l.Bands = []Band{{X: first.X, Lower: make([]float64, len(first.X)), Upper: first.Y}}
	}
	l.drawWith(s, true)
}

func (l Lines) axes() (x, y axis) {
	xs, ys := markValues(l.XMarks), markValues(l.YMarks)
	for _, c := range l.Curves {
		xs, ys = append(xs, c.X...), append(ys, c.Y...)
	}
	for _, b := range l.Bands {
		xs, ys = append(xs, b.X...), slices.Concat(ys, b.Lower, b.Upper)
	}
	for _, r := range l.Ribbons {
		xs, ys = append(xs, r.X...), slices.Concat(ys, r.Lower, r.Upper, r.IntervalLower, r.IntervalUpper)
	}
	x = covering(xs, 0)
	x.log = l.LogX && x.low > 0
	if l.YRange != nil {
		return x, covering([]float64{l.YRange.Lower, l.YRange.Upper}, 0)
	}
	return x, covering(ys, 0.04)
}

func (l Lines) drawWith(s *scene, fromZero bool) {
	const plotHeight = 250
	x, y := l.axes()
	if fromZero && y.high > 0 {
		y.low = 0
	}
	yTicks := y.ticks(7)
	for _, t := range yTicks {
		x.start = max(x.start, margin+textWidth(t.label)+gap)
	}
	x.end = plotEdge
	if len(l.AtRisk.Rows) > 0 {
		overhang := l.AtRisk.countWidth() / 2
		x.start = max(x.start, l.AtRisk.labels().edge()+overhang)
		x.end = min(x.end, sceneWidth-margin-overhang)
	}
	s.paragraph(l.YAxis, margin, sceneWidth-margin, text{})
	s.height += gap / 2
	s.labelMarks(l.XMarks, x)
	top := s.height
	s.height += plotHeight
	y.start, y.end = s.height, top
	for _, t := range yTicks {
		at := y.position(t.at)
		s.paint(gridPen, point{x.start, at}, point{x.end, at})
		s.write(t.label, point{x.start - gap, at}, text{anchor: right})
	}
	s.horizontalAxis(x, top, l.XAxis, "")
	l.AtRisk.draw(s, x)

	var keys []key
	for i, band := range l.Bands {
		colour := tint(0.18 + 0.32*float64(i)/float64(max(len(l.Bands)-1, 1)))
		l.shade(s, x, y, band, shape{colour: colour})
		if i == len(l.Bands)-1 && !fromZero { // an outline keeps it visible where it has no height
			l.drawCurve(s, x, y, band.X, band.Lower, shape{colour: blue, width: 1})
			l.drawCurve(s, x, y, band.X, band.Upper, shape{colour: blue, width: 1})
		}
		keys = append(keys, s.swatch(band.Label, colour))
	}
	keys = append(keys, l.drawRibbons(s, x, y)...)
	s.verticalMarks(l.XMarks, x, top, y.start)
	for _, m := range l.YMarks {
		if y.holds(m.At) {
			at := y.position(m.At)
			s.paint(markPen, point{x.start, at}, point{x.end, at})
			s.write(shortened(m.Label, x.end-x.start-gap), point{x.end - gap/2, at - gap}, text{anchor: right})
		}
	}
	for i, curve := range l.Curves {
		pen := curvePen(len(l.Ribbons) + i)
		l.drawCurve(s, x, y, curve.X, curve.Y, pen)
		keys = append(keys, key{curve.Label, func(x0, x1, y float64) { s.paint(pen, point{x0, y}, point{x1, y}) }})
	}
	s.legend(keys, x.start)
}

func (l Lines) drawCurve(s *scene, x, y axis, xs, ys []float64, pen shape) {
	for _, run := range runs(xs, ys) {
		if line := l.trace(x, y, xs, ys, run); len(line) > 1 {
			s.paint(pen, line...)
		} else {
			s.diamond(pen.colour, line[0], 4)
		}
	}
}

// shade fills a band. A stretch of one point becomes a narrow bar.
func (l Lines) shade(s *scene, x, y axis, b Band, fill shape) {
	for _, run := range runs(b.X, b.Lower, b.Upper) {
		lower, upper := l.trace(x, y, b.X, b.Lower, run), l.trace(x, y, b.X, b.Upper, run)
		if len(run) == 1 {
			s.paint(fill, rectangle(lower[0].x-3, lower[0].y+1, upper[0].x+3, upper[0].y-1)...)
			continue
		}
		slices.Reverse(upper)
		s.paint(fill, slices.Concat(lower, upper)...)
	}
}

// runs returns the stretches of indices at which every series has a value.
func runs(xs []float64, series ...[]float64) (stretches [][]int) {
	broken := true
	for i, x := range xs {
		lacks := func(values []float64) bool { return i >= len(values) || math.IsNaN(values[i]) }
		if math.IsNaN(x) || slices.ContainsFunc(series, lacks) {
			broken = true
			continue
		}
		if broken {
			stretches, broken = append(stretches, nil), false
		}
		stretches[len(stretches)-1] = append(stretches[len(stretches)-1], i)
	}
	return stretches
}

// trace places a run of points, and the corners between them if they are steps.
// It skips a step too small to see, so a curve of a million events stays a small picture.
func (l Lines) trace(x, y axis, xs, ys []float64, run []int) (points []point) {
	const leastStep = 0.2
	for i, index := range run {
		next := point{x.position(xs[index]), y.position(ys[index])}
		if l.Steps && i > 0 {
			level := points[len(points)-1].y
			if math.Abs(next.y-level) < leastStep && i < len(run)-1 {
				continue
			}
			points = append(points, point{next.x, level})
		}
		points = append(points, next)
	}
	return points
}
