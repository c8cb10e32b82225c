package chart

import (
	"bytes"
	"io"
	"time"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"codeberg.org/go-pdf/fpdf"
)

func (s *scene) writePDF(w io.Writer) error {
	if err := s.checkGlyphs(); err != nil {
		return err
	}
	const pt = pointsPerPixel
	pdf := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: pt * sceneWidth, Ht: pt * s.height}})
	// Fixed dates and order make the same chart the same bytes.
	pdf.SetCreationDate(time.Unix(0, 0).UTC())
	pdf.SetModificationDate(time.Unix(0, 0).UTC())
	pdf.SetCatalogSort(true)
	pdf.AddUTF8FontFromBytes("sans", "", bytes.Clone(liberationsansregular.TTF)) // subsetting writes to its input
	pdf.AddPage()
	pdf.SetLineJoinStyle("round")
	for _, shape := range s.shapes {
		r, g, b := int(shape.colour.R), int(shape.colour.G), int(shape.colour.B)
		if opacity, _ := pdf.GetAlpha(); opacity != 1-shape.transparency {
			pdf.SetAlpha(1-shape.transparency, "Normal")
		}
		paint := "F"
		if shape.width == 0 {
			pdf.SetFillColor(r, g, b)
		} else {
			paint = "D"
			pdf.SetDrawColor(r, g, b)
			pdf.SetLineWidth(pt * shape.width)
			pdf.SetDashPattern(scaled(shape.dashes, pt), 0)
		}
		pdf.MoveTo(pt*shape.points[0].x, pt*shape.points[0].y)
		for _, p := range shape.points[1:] {
			pdf.LineTo(pt*p.x, pt*p.y)
		}
		pdf.DrawPath(paint)
	}
	pdf.SetAlpha(1, "Normal")
	for _, t := range s.texts {
		pdf.SetFont("sans", "", pt*t.size)
		pdf.SetTextColor(int(t.colour.R), int(t.colour.G), int(t.colour.B))
		pdf.Text(pt*t.at.x-t.anchor*pdf.GetStringWidth(t.words), pt*t.at.y, t.words)
	}
	return pdf.Output(w)
}
