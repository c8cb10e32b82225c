package chart

import (
	"math"
	"slices"
	"strconv"
)

// axis maps the values from low to high onto the positions from start to end.
type axis struct {
	low, high  float64
	start, end float64
	log        bool
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// covering returns an axis for the finite values, widened at each end by a share of its length.
func covering(values []float64, padding float64) axis {
	low, high := math.Inf(1), math.Inf(-1)
	for _, v := range values {
		if finite(v) {
			low, high = min(low, v), max(high, v)
		}
	}
	if low > high {
		return axis{low: 0, high: 1}
	}
	room := padding * (high - low)
	if size := max(math.Abs(low), math.Abs(high)); high-low <= 1e-9*size || high-low < 1e-100 {
		room = max(size/10, 0.1)
	}
	return axis{low: low - room, high: high + room}
}

// position places v, or the nearer end for a value beyond the axis.
func (a axis) position(v float64) float64 {
	v = min(max(v, a.low), a.high)
	share := (v - a.low) / (a.high - a.low)
	if a.log {
		share = math.Log(v/a.low) / math.Log(a.high/a.low)
	}
	return a.start + share*(a.end-a.start)
}

func (a axis) holds(v float64) bool { return a.low <= v && v <= a.high }

type tick struct {
	at    float64
	label string
}

// ticks returns round values on the axis: no more than most+1 of them.
func (a axis) ticks(most int) []tick {
	if a.log && a.high >= 10*a.low {
		return a.logTicks(most)
	}
	least := (a.high - a.low) / float64(most)
	exponent := int(math.Floor(math.Log10(least)))
	step := math.Pow10(exponent)
	switch {
	case least > 5*step:
		step, exponent = 10*step, exponent+1
	case least > 2*step:
		step *= 5
	case least > step:
		step *= 2
	}
	const slack = 1e-9 // keeps a tick that float error puts just past an end
	var ticks []tick
	for i := math.Ceil(a.low/step - slack); i <= a.high/step+slack; i++ {
		label := strconv.FormatFloat(i*step, 'f', max(-exponent, 0), 64)
		if i == 0 {
			label = "0"
		} else if exponent < -6 || exponent > 7 {
			label = strconv.FormatFloat(i*step, 'g', 10, 64)
		}
		ticks = append(ticks, tick{i * step, label})
	}
	return ticks
}

func (a axis) logTicks(most int) []tick {
	decades := math.Log10(a.high / a.low)
	multiples := []float64{1}
	if 3*decades <= float64(most) {
		multiples = []float64{1, 2, 5}
	}
	var ticks []tick
	stride := int(math.Ceil(decades / float64(most)))
	for exponent := int(math.Floor(math.Log10(a.low))); math.Pow10(exponent) <= a.high; exponent += stride {
		for _, multiple := range multiples {
			if v := multiple * math.Pow10(exponent); a.holds(v) {
				ticks = append(ticks, tick{v, strconv.FormatFloat(v, 'g', 8, 64)})
			}
		}
	}
	return ticks
}

var (
	gridPen = shape{colour: gridGrey, width: 1}
	axisPen = shape{colour: grey, width: 1}
	markPen = shape{colour: ink, width: 1, dashes: []float64{3, 3}}
)

const horizontalTicks = 8

// plotEdge leaves room at the right for half of the last tick's label.
const plotEdge = sceneWidth - margin - 14

// horizontalAxis closes a plot that runs from top to the bottom of the scene,
// with grid lines, ticks and a title. Suffix follows each tick's number.
func (s *scene) horizontalAxis(a axis, top float64, title, suffix string) {
	bottom := s.height
	for _, t := range a.ticks(horizontalTicks) {
		x := a.position(t.at)
		s.paint(gridPen, point{x, top}, point{x, bottom})
		s.paint(axisPen, point{x, bottom}, point{x, bottom + 4})
		s.write(t.label+suffix, point{x, bottom + 13}, text{anchor: centre})
	}
	s.paint(axisPen, point{a.start, bottom}, point{a.end, bottom})
	s.height += lineHeight + gap
	s.paragraph(title, a.start, a.end, text{anchor: centre})
	s.height += gap / 2
}

// markLabel is where a mark's label goes: its middle, and its line above the plot, from 0.
type markLabel struct {
	words   string
	x, half float64
	line    int
}

// placeMarkLabels puts each label on the lowest line on which it touches no other.
func placeMarkLabels(marks []Mark, a axis) (labels []markLabel, lines int) {
	for _, m := range marks {
		if m.Label == "" || !a.holds(m.At) {
			continue
		}
		l := markLabel{words: shortened(m.Label, sceneWidth-2*margin)}
		l.half = textWidth(l.words) / 2
		l.x = min(max(a.position(m.At), margin+l.half), sceneWidth-margin-l.half)
		for slices.ContainsFunc(labels, func(o markLabel) bool {
			return o.line == l.line && math.Abs(o.x-l.x) < o.half+l.half+gap
		}) {
			l.line++
		}
		labels, lines = append(labels, l), max(lines, l.line+1)
	}
	return labels, lines
}

// labelMarks adds the marks' labels at the bottom of the scene, where a plot is about to start.
func (s *scene) labelMarks(marks []Mark, a axis) {
	labels, lines := placeMarkLabels(marks, a)
	s.height += float64(lines) * lineHeight
	for _, l := range labels {
		s.write(l.words, point{l.x, s.height - (float64(l.line)+0.6)*lineHeight}, text{anchor: centre})
	}
}

func (s *scene) verticalMarks(marks []Mark, a axis, top, bottom float64) {
	for _, m := range marks {
		if a.holds(m.At) {
			s.paint(markPen, point{a.position(m.At), top}, point{a.position(m.At), bottom})
		}
	}
}

// shortened cuts a label down to one line.
func shortened(label string, width float64) string {
	lines := fitLines(label, width-fontSize)
	if len(lines) > 1 {
		return lines[0] + "…"
	}
	return lines[0]
}

func markValues(marks []Mark) []float64 {
	values := make([]float64, len(marks))
	for i, m := range marks {
		values[i] = m.At
	}
	return values
}
