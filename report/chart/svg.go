package chart

import (
	"fmt"
	"html"
	"image/color"
	"io"
	"strings"
)

func (s *scene) writeSVG(w io.Writer) error {
	var b strings.Builder
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f"`+
		` font-family="'Liberation Sans', Arial, Helvetica, sans-serif" stroke-linejoin="round">`+"\n", sceneWidth, s.height)
	b.WriteString(`<rect width="100%" height="100%" fill="#fff"/>` + "\n")
	for _, shape := range s.shapes {
		b.WriteString(`<path d="M`)
		for _, p := range shape.points {
			fmt.Fprintf(&b, " %.1f,%.1f", p.x, p.y)
		}
		if shape.width == 0 {
			fmt.Fprintf(&b, `Z" fill="%s"`, hex(shape.colour))
			if shape.transparency > 0 {
				fmt.Fprintf(&b, ` fill-opacity="%.2f"`, 1-shape.transparency)
			}
			b.WriteString("/>\n")
			continue
		}
		fmt.Fprintf(&b, `" fill="none" stroke="%s" stroke-width="%g"`, hex(shape.colour), shape.width)
		if shape.dashes != nil {
			fmt.Fprintf(&b, ` stroke-dasharray="%s"`, strings.Trim(fmt.Sprint(shape.dashes), "[]"))
		}
		b.WriteString("/>\n")
	}
	anchors := map[float64]string{left: "start", centre: "middle", right: "end"}
	for _, t := range s.texts {
		fmt.Fprintf(&b, `<text x="%.1f" y="%.1f" font-size="%g" text-anchor="%s" fill="%s">%s</text>`+"\n",
			t.at.x, t.at.y, t.size, anchors[t.anchor], hex(t.colour), html.EscapeString(t.words))
	}
	b.WriteString("</svg>\n")
	_, err := io.WriteString(w, b.String())
	return err
}

func hex(c color.RGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }
