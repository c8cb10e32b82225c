package chart

import (
	"encoding/json"
	"io"
	"math"
)

// JSON is the shapes and text of a chart, for a program that paints them on a
// device of its own, as the R package does. Lengths are CSS pixels from the top left.
const JSON Format = "json"

func (s *scene) writeJSON(w io.Writer) error {
	type object = map[string]any
	round := func(length float64) float64 { return math.Round(100*length) / 100 }
	shapes, texts := []object{}, []object{}
	for _, shape := range s.shapes {
		var xs, ys []float64
		for _, p := range shape.points {
			xs, ys = append(xs, round(p.x)), append(ys, round(p.y))
		}
		shapes = append(shapes, object{
			"x": xs, "y": ys, "colour": hex(shape.colour), "opacity": 1 - shape.transparency, "width": shape.width, "dashes": shape.dashes,
		})
	}
	for _, t := range s.texts {
		texts = append(texts, object{
			"x": round(t.at.x), "y": round(t.at.y), "colour": hex(t.colour), "words": t.words, "anchor": t.anchor, "size": t.size,
		})
	}
	return json.NewEncoder(w).Encode(object{"width": sceneWidth, "height": s.height, "shapes": shapes, "texts": texts})
}
