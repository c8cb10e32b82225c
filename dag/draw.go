package dag

import (
	"encoding/xml"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"gonum.org/v1/gonum/spatial/r2"
)

// Limits on a diagram that is drawn as SVG.
const (
	maxDrawnNodes = 500
	maxDrawnEdges = 2000
)

func (n Node) fill() string {
	switch {
	case n.Exposure:
		return "#d5ebd0"
	case n.Outcome:
		return "#cfe2f7"
	case n.Adjusted || n.Selected:
		return "#dddddd"
	}
	return "#ffffff"
}

// DOT writes the diagram for Graphviz. Latent variables and bidirected edges
// are dashed, exposures green and outcomes blue. Adjusted variables are grey,
// and selected ones grey with a double outline.
func (g *Graph) DOT() string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")
	var b strings.Builder
	b.WriteString("digraph {\n  rankdir=LR\n")
	for _, node := range g.nodes {
		fmt.Fprintf(&b, `  "%s"`, escape.Replace(node.Name))
		switch {
		case node.Selected:
			fmt.Fprintf(&b, ` [style=filled, fillcolor="%s", peripheries=2]`, node.fill())
		case node.Latent:
			b.WriteString(" [style=dashed]")
		case node.Exposure || node.Outcome || node.Adjusted:
			fmt.Fprintf(&b, ` [style=filled, fillcolor="%s"]`, node.fill())
		}
		b.WriteByte('\n')
	}
	for _, e := range g.Edges() {
		fmt.Fprintf(&b, `  "%s" -> "%s"`, escape.Replace(e.From), escape.Replace(e.To))
		if e.Bidirected {
			b.WriteString(" [dir=both, style=dashed, constraint=false]")
		}
		b.WriteByte('\n')
	}
	return b.String() + "}\n"
}

// Sizes in a drawing, in pixels.
const (
	nodeRadius, letterWidth = 18.0, 8.5
	columnGap, rowHeight    = 64.0, 64.0
	margin                  = 12.0
	dashed                  = ` stroke-dasharray="5 4"`
)

// A canvas collects the shapes of a drawing, and the box around them.
type canvas struct {
	strings.Builder
	centres, radii []r2.Vec
	low, high      r2.Vec
}

// SVG draws the diagram in the style of [Graph.DOT], with no need of Graphviz.
func (g *Graph) SVG() (string, error) {
	if len(g.nodes) > maxDrawnNodes || len(g.Edges()) > maxDrawnEdges {
		return "", fmt.Errorf("a drawing is limited to %d variables and %d edges; write DOT, and lay it out with Graphviz", maxDrawnNodes, maxDrawnEdges)
	}
	l := g.layout()
	c := g.canvas(l)
	c.WriteString(`<g fill="none" stroke="#333" stroke-width="1.4" marker-end="url(#head)">` + "\n")
	for _, route := range l.routes {
		c.arrow(route)
	}
	for v := range g.nodes {
		for _, spouse := range g.spouses[v] {
			if v < spouse {
				c.arc(v, spouse, len(g.nodes))
			}
		}
	}
	c.WriteString("</g>\n")
	for v, node := range g.nodes {
		c.node(node, c.centres[v], c.radii[v])
	}
	corner, size := r2.Sub(c.low, r2.Vec{X: margin, Y: margin}), r2.Add(r2.Sub(c.high, c.low), r2.Vec{X: 2 * margin, Y: 2 * margin})
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" role="img" viewBox="%.0[1]f %.0[2]f %.0[3]f %.0[4]f" width="%.0[3]f" height="%.0[4]f" font-family="sans-serif" font-size="14" text-anchor="middle">
<title>Causal diagram</title>
<marker id="head" viewBox="0 0 10 10" refX="10" refY="5" markerWidth="7" markerHeight="7" orient="auto-start-reverse"><path d="M0 1L10 5L0 9z" fill="#333"/></marker>
<rect x="%.0[1]f" y="%.0[2]f" width="%.0[3]f" height="%.0[4]f" fill="#ffffff"/>
%[5]s</svg>
`, corner.X, corner.Y, size.X, size.Y, c.String()), nil
}

func (g *Graph) canvas(l *layout) *canvas {
	c := &canvas{centres: make([]r2.Vec, len(l.vertices)), radii: make([]r2.Vec, len(l.vertices))}
	for v, node := range g.nodes {
		c.radii[v] = r2.Vec{X: max(nodeRadius, letterWidth*float64(utf8.RuneCountInString(node.Name))/2+10), Y: nodeRadius}
	}
	left := 0.0
	for _, column := range l.columns {
		half := 0.0
		for _, s := range column {
			half = max(half, c.radii[s].X)
		}
		for _, s := range column {
			c.centres[s] = r2.Vec{X: left + half, Y: l.vertices[s].row * rowHeight}
			c.cover(r2.Sub(c.centres[s], c.radii[s]))
			c.cover(r2.Add(c.centres[s], c.radii[s]))
		}
		left += 2*half + columnGap
	}
	return c
}

func (c *canvas) cover(p r2.Vec) {
	c.low = r2.Vec{X: min(c.low.X, p.X), Y: min(c.low.Y, p.Y)}
	c.high = r2.Vec{X: max(c.high.X, p.X), Y: max(c.high.Y, p.Y)}
}

func point(p r2.Vec) string { return fmt.Sprintf("%.1f %.1f", p.X, p.Y) }

// rim returns where the line from a node's centre towards a point leaves it.
func (c *canvas) rim(v int, towards r2.Vec) r2.Vec {
	d := r2.Sub(towards, c.centres[v])
	return r2.Add(c.centres[v], r2.Scale(1/math.Hypot(d.X/c.radii[v].X, d.Y/c.radii[v].Y), d))
}

// arrow draws a Catmull–Rom curve through a route's vertices.
func (c *canvas) arrow(route []int) {
	last := len(route) - 1
	points := make([]r2.Vec, len(route))
	for i, s := range route {
		points[i] = c.centres[s]
	}
	points[0], points[last] = c.rim(route[0], points[1]), c.rim(route[last], points[last-1])
	tangent := func(i int) r2.Vec { return r2.Scale(1.0/6, r2.Sub(points[min(i+1, last)], points[max(i-1, 0)])) }
	c.WriteString(`<path d="M` + point(points[0]))
	for i := 1; i <= last; i++ {
		c.WriteString("C" + point(r2.Add(points[i-1], tangent(i-1))) + " " + point(r2.Sub(points[i], tangent(i))) + " " + point(points[i]))
	}
	c.WriteString("\"/>\n")
}

// arc draws a bidirected edge, with the least bend that keeps it clearest of the nodes.
func (c *canvas) arc(a, b, nodes int) {
	from, to := c.centres[a], c.centres[b]
	middle, span := r2.Scale(0.5, r2.Add(from, to)), r2.Sub(to, from)
	outwards := r2.Vec{X: span.Y, Y: -span.X}
	if outwards.Y*middle.Y < 0 || middle.Y == 0 && outwards.Y > 0 {
		outwards = r2.Scale(-1, outwards)
	}
	var control r2.Vec
	best := -1.0
	for _, bend := range []float64{0.45, -0.45, 0.7, -0.7, 1, -1} {
		candidate := r2.Add(middle, r2.Scale(bend, outwards))
		clearance := 1.5 // in radii; more is no better
		for t := 0.05; t < 1; t += 0.05 {
			p := r2.Add(r2.Scale(2*t*(1-t), candidate), r2.Add(r2.Scale((1-t)*(1-t), from), r2.Scale(t*t, to)))
			for v := range nodes {
				if d := r2.Sub(p, c.centres[v]); v != a && v != b {
					clearance = min(clearance, math.Hypot(d.X/c.radii[v].X, d.Y/c.radii[v].Y))
				}
			}
		}
		if clearance > best {
			best, control = clearance, candidate
		}
	}
	from, to = c.rim(a, control), c.rim(b, control)
	c.cover(r2.Add(r2.Scale(0.6, control), r2.Scale(0.2, r2.Add(from, to))))
	fmt.Fprintf(c, `<path d="M%sQ%s %s" marker-start="url(#head)"%s/>`+"\n", point(from), point(control), point(to), dashed)
}

func (c *canvas) node(node Node, centre, radii r2.Vec) {
	style := ""
	if node.Latent {
		style = dashed
	}
	fmt.Fprintf(c, `<ellipse cx="%.1f" cy="%.1f" rx="%.1f" ry="%.1f" fill="%s" stroke="#333"%s/>`, centre.X, centre.Y, radii.X, radii.Y, node.fill(), style)
	if node.Selected {
		fmt.Fprintf(c, `<ellipse cx="%.1f" cy="%.1f" rx="%.1f" ry="%.1f" fill="none" stroke="#333"/>`, centre.X, centre.Y, radii.X-3, radii.Y-3)
	}
	fmt.Fprintf(c, `<text x="%.1f" y="%.1f" dy="0.35em">`, centre.X, centre.Y)
	_ = xml.EscapeText(c, []byte(node.Name)) // writing to a strings.Builder cannot fail
	c.WriteString("</text>\n")
}
