package chart

import (
	"fmt"
	"io"

	"git.sr.ht/~sbinet/gg"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
)

const (
	// pngScale gives 288 dots to the inch, which is enough for print.
	pngScale = 3
	// tallestPNG, about 250 rows of a forest plot, keeps the image near 150 MB in memory.
	tallestPNG = 6600
)

// checkPNG says why the scene cannot be drawn as a PNG, if it cannot.
func (s *scene) checkPNG() error {
	if s.height > tallestPNG {
		return fmt.Errorf("the plot would be %.0f pixels tall, and a PNG is limited to %d; draw it as SVG or PDF",
			pngScale*s.height, pngScale*tallestPNG)
	}
	return s.checkGlyphs()
}

func (s *scene) writePNG(w io.Writer) error {
	if err := s.checkPNG(); err != nil {
		return err
	}
	image := gg.NewContext(pngScale*sceneWidth, int(pngScale*s.height))
	image.SetColor(white)
	image.Clear()
	image.SetLineCapButt()
	for _, shape := range s.shapes {
		image.SetRGBA255(int(shape.colour.R), int(shape.colour.G), int(shape.colour.B), int(255*(1-shape.transparency)))
		for _, p := range shape.points {
			image.LineTo(pngScale*p.x, pngScale*p.y)
		}
		if shape.width == 0 {
			image.Fill()
			continue
		}
		image.SetLineWidth(pngScale * shape.width)
		image.SetDash(scaled(shape.dashes, pngScale)...)
		image.Stroke()
	}
	faces := map[float64]font.Face{}
	for _, t := range s.texts {
		if faces[t.size] == nil {
			face, err := opentype.NewFace(typeface(), &opentype.FaceOptions{Size: pngScale * t.size, DPI: 72})
			if err != nil {
				return err
			}
			faces[t.size] = face
		}
		image.SetFontFace(faces[t.size])
		image.SetColor(t.colour)
		image.DrawStringAnchored(t.words, pngScale*t.at.x, pngScale*t.at.y, t.anchor, 0)
	}
	return image.EncodePNG(w)
}

func scaled(lengths []float64, factor float64) []float64 {
	result := make([]float64, len(lengths))
	for i, length := range lengths {
		result[i] = factor * length
	}
	return result
}

// checkGlyphs refuses words that the built-in typeface would draw as empty
// boxes, since labels that all look alike make a plot that misleads.
func (s *scene) checkGlyphs() error {
	for _, t := range s.texts {
		for _, r := range t.words {
			if glyph, err := typeface().GlyphIndex(nil, r); err != nil || glyph == 0 {
				return fmt.Errorf("the font of PNG and PDF plots has no %q, which %q needs; draw the plot as SVG", r, t.words)
			}
		}
	}
	return nil
}
