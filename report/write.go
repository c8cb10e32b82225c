package report

import (
	"errors"
	"fmt"
	"io"

	"github.com/ivbounds/ivbounds/report/chart"
	"github.com/ivbounds/ivbounds/report/page"
)

// Format is a way to write a document. Its value is the name that the command gives it.
type Format string

// The formats of a document.
const (
	Text     Format = "text" // the brief report
	CSV      Format = "csv"  // the main table
	Markdown Format = "markdown"
	HTML     Format = "html"
	DOCX     Format = "docx"
	RTF      Format = "rtf"

	// These draw the main plot alone.
	SVG = Format(chart.SVG)
	PNG = Format(chart.PNG)
	PDF = Format(chart.PDF)
)

// Options are the choices of digits, width and footer. The zero value gives the usual report.
type Options = page.Options

// ErrNoPlot is the error from writing a document that has no figure as SVG, PNG or PDF.
var ErrNoPlot = errors.New("this result has nothing to plot")

// Write writes a document, such as that of [Analysis], in the given format.
// The same document always gives the same bytes.
func Write(w io.Writer, d *page.Document, format Format, options Options) error {
	switch format {
	case Text:
		return page.WriteText(w, d, options)
	case CSV:
		return page.WriteCSV(w, d, options)
	case Markdown:
		return page.WriteMarkdown(w, d, options)
	case HTML:
		return page.WriteHTML(w, d, options)
	case DOCX:
		return page.WriteDOCX(w, d, options)
	case RTF:
		return page.WriteRTF(w, d, options)
	case SVG, PNG, PDF:
		figure, found := d.MainFigure()
		if !found {
			return ErrNoPlot
		}
		return chart.Write(w, figure.Chart, figure.Caption, chart.Format(format))
	}
	return fmt.Errorf("unknown format %q", format)
}
