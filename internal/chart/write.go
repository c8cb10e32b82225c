package chart

import (
	"errors"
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

// Write draws c under title, which may be empty.
func Write(w io.Writer, c Chart, title string, format Format) error { return errors.ErrUnsupported }
