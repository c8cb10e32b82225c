package chart

import (
	"errors"
	"fmt"
	"io"
)

// Format is a kind of image file, named by its extension.
type Format string

// The image formats.
const (
	SVG Format = "svg"
	PNG Format = "png"
	PDF Format = "pdf"
)

// Formats lists the image formats.
var Formats = []Format{SVG, PNG, PDF}

// Write draws c under title, which may be empty. The SVG can stand alone or
// be placed in an HTML page.
func Write(w io.Writer, c Chart, title string, format Format) error {
	s, err := layOut(c, title)
	if err != nil {
		return err
	}
	switch format {
	case SVG:
		return s.writeSVG(w)
	case PNG:
		return s.writePNG(w)
	case PDF:
		return s.writePDF(w)
	case JSON:
		return s.writeJSON(w)
	}
	return fmt.Errorf("unknown image format %q", format)
}

func layOut(c Chart, title string) (*scene, error) {
	if c == nil {
		return nil, errors.New("there is no chart to draw")
	}
	s := &scene{height: margin}
	if title != "" {
		s.paragraph(title, margin, sceneWidth-margin, text{size: titleSize})
		s.height += gap
	}
	c.draw(s)
	s.height += margin
	return s, nil
}
