package chart

import (
	"image/color"
	"strconv"
)

// partColours returns the fill of part i of n, from light to dark, and a colour to write on it.
func partColours(i, n int) (fill, words color.RGBA) {
	strength := 0.15 + 0.85*float64(i)/float64(max(n-1, 1))
	if strength > 0.66 {
		return tint(strength), white
	}
	return tint(strength), ink
}

func (b Bars) draw(s *scene) {
	var labels rowLabels
	for _, row := range b.Rows {
		labels.add(row.Label)
	}
	top := s.height
	middles, edge := labels.draw(s, rowPadding), labels.edge()
	a := axis{low: 0, high: 100, start: edge, end: plotEdge}
	s.horizontalAxis(a, top, b.Axis, "%")
	for i, row := range b.Rows {
		b.drawBar(s, a, row.Values, middles[i])
	}
	keys := make([]key, len(b.Parts))
	for i, part := range b.Parts {
		fill, _ := partColours(i, len(b.Parts))
		keys[i] = s.swatch(part, fill)
	}
	s.legend(keys, edge)
}

func (b Bars) drawBar(s *scene, a axis, values []float64, y float64) {
	const halfHeight = 10
	shown := func(v float64) bool { return finite(v) && v > 0 }
	var total, before float64
	for _, v := range values {
		if shown(v) {
			total += v
		}
	}
	for i, v := range values {
		if !shown(v) {
			continue
		}
		percent := 100 * v / total
		x0, x1 := a.position(before), a.position(before+percent)
		fill, words := partColours(i, max(len(b.Parts), len(values)))
		s.box(fill, x0, y-halfHeight, x1, y+halfHeight)
		if before > 0 {
			s.paint(shape{colour: white, width: 1}, point{x0, y - halfHeight}, point{x0, y + halfHeight})
		}
		label := strconv.FormatFloat(percent, 'f', 0, 64) + "%"
		if label == "100%" && v < total {
			label = ">99%"
		}
		// Shades are hard to match with a legend, so a part is named where there is room.
		if i < len(b.Parts) {
			if named := shortened(b.Parts[i], sceneWidth) + ": " + label; textWidth(named)+gap < x1-x0 {
				label = named
			}
		}
		if textWidth(label)+gap/2 < x1-x0 {
			s.write(label, point{(x0 + x1) / 2, y}, text{anchor: centre, colour: words})
		}
		before += percent
	}
}
