package chart

import (
	"image/color"
	"math"
	"slices"
	"sync"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"

	"github.com/ivbounds/ivbounds/internal/plain"
)

// scene is a chart laid out as shapes and text, which every format paints
// alike. Lengths are CSS pixels from the top left. It grows downwards.
type scene struct {
	height float64
	shapes []shape
	texts  []text // painted over the shapes
}

const (
	sceneWidth = 640.0
	margin     = 10.0
	gap        = 8.0
	fontSize   = 12.0
	titleSize  = 14.0
	lineHeight = 15.0
	rowPadding = 11.0
	// toBaseline is the drop from the middle of a line of text to its baseline.
	toBaseline     = 4.0
	pointsPerPixel = 0.75
)

type point struct{ x, y float64 }

// shape is a filled polygon, or a line through its points if it has a width.
type shape struct {
	points []point
	colour color.RGBA
	width  float64
	dashes []float64
	// transparency, from 0 to 1, lets what is under a filled polygon show.
	transparency float64
}

type text struct {
	words  string
	at     point   // on the baseline
	anchor float64 // how far along the text at is: left, centre or right
	size   float64
	colour color.RGBA
}

const left, centre, right = 0, 0.5, 1

var (
	ink       = color.RGBA{0x1b, 0x1f, 0x24, 0xff}
	grey      = color.RGBA{0x6a, 0x73, 0x7d, 0xff}
	gridGrey  = color.RGBA{0xe4, 0xe7, 0xeb, 0xff}
	white     = color.RGBA{0xff, 0xff, 0xff, 0xff}
	blue      = color.RGBA{0x0b, 0x5c, 0x97, 0xff}
	vermilion = color.RGBA{0xd5, 0x5e, 0x00, 0xff}
	green     = color.RGBA{0x00, 0x9e, 0x73, 0xff}
)

// tint is blue mixed with white: 0 is white, and 1 is blue.
func tint(strength float64) color.RGBA { return paler(blue, strength) }

func paler(colour color.RGBA, strength float64) color.RGBA {
	mix := func(c uint8) uint8 { return uint8(math.Round(255 - strength*float64(255-c))) }
	return color.RGBA{mix(colour.R), mix(colour.G), mix(colour.B), 0xff}
}

func (s *scene) fill(colour color.RGBA, points ...point) {
	s.shapes = append(s.shapes, shape{points: points, colour: colour})
}

// paint draws a line or a polygon in the style of pen.
func (s *scene) paint(pen shape, points ...point) {
	pen.points = points
	s.shapes = append(s.shapes, pen)
}

func (s *scene) box(colour color.RGBA, x0, y0, x1, y1 float64) {
	s.fill(colour, rectangle(x0, y0, x1, y1)...)
}

func rectangle(x0, y0, x1, y1 float64) []point {
	return []point{{x0, y0}, {x1, y0}, {x1, y1}, {x0, y1}}
}

func (s *scene) diamond(colour color.RGBA, at point, radius float64) {
	s.fill(colour, point{at.x - radius, at.y}, point{at.x, at.y - radius}, point{at.x + radius, at.y}, point{at.x, at.y + radius})
}

// write puts words with their middle at the height of at. Style gives the
// anchor and, if they are not the usual ones, the size and colour.
func (s *scene) write(words string, at point, style text) {
	style.words, style.at = words, point{at.x, at.y + toBaseline}
	if style.size == 0 {
		style.size = fontSize
	}
	if style.colour.A == 0 {
		style.colour = ink
	}
	if words != "" {
		s.texts = append(s.texts, style)
	}
}

// paragraph adds wrapped text between x0 and x1 at the bottom of the scene.
func (s *scene) paragraph(words string, x0, x1 float64, style text) {
	if words == "" {
		return
	}
	scale := max(style.size/fontSize, 1)
	for _, line := range fitLines(words, (x1-x0)/scale) {
		s.write(line, point{x0 + style.anchor*(x1-x0), s.height + scale*lineHeight/2}, style)
		s.height += scale * lineHeight
	}
}

// key is an entry in a legend. Its sample is drawn from x0 to x1 at height y.
type key struct {
	label  string
	sample func(x0, x1, y float64)
}

// legend adds the keys that have labels, in rows from x0, at the bottom of the scene.
func (s *scene) legend(keys []key, x0 float64) {
	const sampleWidth, spacing = 26.0, 18.0
	x := math.Inf(1)
	var y float64
	for _, k := range keys {
		if k.label == "" {
			continue
		}
		lines := fitLines(k.label, sceneWidth-margin-x0-sampleWidth-gap)
		width := sampleWidth + gap + widest(lines)
		if x+width > sceneWidth-margin {
			x, y = x0, s.height+gap/2+lineHeight/2
		}
		k.sample(x, x+sampleWidth, y)
		for i, line := range lines {
			s.write(line, point{x + sampleWidth + gap, y + float64(i)*lineHeight}, text{})
		}
		s.height = max(s.height, y+(float64(len(lines))-0.5)*lineHeight)
		x += width + spacing
	}
}

func (s *scene) swatch(label string, colour color.RGBA) key {
	return key{label, func(x0, x1, y float64) { s.box(colour, x0, y-5, x1, y+5) }}
}

// rowLabels are the labels down the left of a plot, each broken into lines.
type rowLabels [][]string

func (r *rowLabels) add(label string) {
	const widestLabel = 210
	*r = append(*r, fitLines(label, widestLabel))
}

// edge is where a plot beside the labels can start.
func (r rowLabels) edge() float64 { return margin + widest(slices.Concat(r...)) + 2*gap }

// draw adds the labels at the bottom of the scene and returns the middle of each row.
func (r rowLabels) draw(s *scene, padding float64) (middles []float64) {
	for _, lines := range r {
		for i, line := range lines {
			s.write(line, point{margin, s.height + padding/2 + (float64(i)+0.5)*lineHeight}, text{})
		}
		height := padding + float64(len(lines))*lineHeight
		middles = append(middles, s.height+height/2)
		s.height += height
	}
	return middles
}

// typeface has the metrics of Arial and Helvetica, which stand in for it in SVG.
var typeface = sync.OnceValue(func() *sfnt.Font {
	f, err := sfnt.Parse(liberationsansregular.TTF)
	if err != nil {
		panic(err) // the font is part of the program
	}
	return f
})

// textWidth measures words at the usual size. A character that the typeface
// lacks is taken to be square, as Chinese ones are.
func textWidth(words string) (width float64) {
	const precision = 64 // measure large, since advances are rounded
	var buffer sfnt.Buffer
	for _, r := range words {
		glyph, _ := typeface().GlyphIndex(&buffer, r)
		advance, err := typeface().GlyphAdvance(&buffer, glyph, fixed.I(precision*fontSize), font.HintingNone)
		if glyph == 0 || err != nil {
			advance = fixed.I(precision * fontSize)
		}
		width += float64(advance.Round()) / precision
	}
	return width
}

func fitLines(words string, width float64) []string {
	return plain.Fit(plain.Printable(words), width, textWidth)
}

func widest(lines []string) (width float64) {
	for _, line := range lines {
		width = max(width, textWidth(line))
	}
	return width
}
