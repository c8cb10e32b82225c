package chart

import (
	"bytes"
	"slices"
)

// EMF is the Enhanced Metafile, which only [Pictures] makes.
const EMF Format = "emf"

// Picture is a chart drawn for a word processor.
type Picture struct {
	Format        Format
	Data          []byte
	Width, Height float64 // in points
}

// Pictures draws c for a word processor: as one picture or, for a forest plot
// longer than a page, as several on the same axis. Each is a PNG, which every
// program shows, unless a label is in a script that the built-in font lacks.
func Pictures(c Chart) ([]Picture, error) {
	var pictures []Picture
	for _, part := range pages(c) {
		s, err := layOut(part, "")
		if err != nil {
			return nil, err
		}
		picture := Picture{Format: PNG, Width: pointsPerPixel * sceneWidth, Height: pointsPerPixel * s.height}
		if s.checkPNG() != nil {
			picture.Format, picture.Data = EMF, s.metafile()
		} else {
			var file bytes.Buffer
			if err := s.writePNG(&file); err != nil {
				return nil, err
			}
			picture.Data = file.Bytes()
		}
		pictures = append(pictures, picture)
	}
	return pictures, nil
}

func pages(c Chart) []Chart {
	const rowsPerPage = 25
	forest, ok := c.(Forest)
	if !ok || len(forest.Rows) <= rowsPerPage {
		return []Chart{c}
	}
	var parts []Chart
	for rows := range slices.Chunk(forest.Rows, rowsPerPage) {
		parts = append(parts, forestPage{forest, rows})
	}
	return parts
}

// forestPage is some of the rows of a forest plot.
type forestPage struct {
	whole Forest
	rows  []Row
}

func (p forestPage) draw(s *scene) {
	part := p.whole
	part.Rows = p.rows
	part.drawOn(s, p.whole.axis())
}
