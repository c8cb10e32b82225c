package chart

import (
	"encoding/binary"
	"image/color"
	"math"
	"slices"
	"unicode/utf16"
)

// The record types and constants of an Enhanced Metafile, as [MS-EMF] numbers them.
const (
	emfHeader       = 1
	emfPolygon      = 3
	emfPolyline     = 4
	emfEnd          = 14
	emfBackground   = 18
	emfTextAlign    = 22
	emfTextColour   = 24
	emfSelectObject = 37
	emfCreateBrush  = 39
	emfDeleteObject = 40
	emfCreateFont   = 82
	emfText         = 84
	emfCreatePen    = 95

	emfSignature  = 0x464d4520
	emfNullBrush  = 0x80000005
	emfNullPen    = 0x80000008
	emfSystemFont = 0x8000000d
	// emfObject is the handle of the one pen, brush or font that exists at a time.
	emfObject = 1
)

// emfUnits is the number of a metafile's units in a CSS pixel.
const emfUnits = 10

// metafile holds the records of an Enhanced Metafile, each a list of 32-bit fields.
type metafile struct {
	records [][]uint32
	bounds  []uint32
}

// metafile draws the scene as Word's own kind of vector picture, whose text is set in the reader's fonts.
func (s *scene) metafile() []byte {
	m := metafile{bounds: []uint32{0, 0, emfLength(sceneWidth) - 1, emfLength(s.height) - 1}}
	const transparent = 1
	m.add(emfBackground, transparent)
	m.add(emfSelectObject, emfNullPen)
	for _, shape := range s.shapes {
		m.shape(shape)
	}
	for _, t := range s.texts {
		m.text(t)
	}
	m.add(emfEnd, 0, 16, 20)

	const headerFields, hundredthsOfMM, version, handles = 22, 2540.0 / 96, 0x10000, 2
	body := slices.Concat(m.records...)
	header := slices.Concat([]uint32{emfHeader, 4 * headerFields}, m.bounds, []uint32{
		0, 0, uint32(math.Round(sceneWidth * hundredthsOfMM)), uint32(math.Round(s.height * hundredthsOfMM)),
		emfSignature, version, uint32(4 * (headerFields + len(body))), uint32(1 + len(m.records)), handles,
		0, 0, 0, // no description or palette
		emfLength(960), emfLength(960), 254, 254, // a device ten inches square, in units and in millimetres
	})
	var file []byte
	for _, field := range slices.Concat(header, body) {
		file = binary.LittleEndian.AppendUint32(file, field)
	}
	return file
}

func (m *metafile) add(kind uint32, fields ...uint32) {
	m.records = append(m.records, append([]uint32{kind, uint32(8 + 4*len(fields))}, fields...))
}

// drawWithObject adds a record that uses the object just created, and then puts the stock one back.
func (m *metafile) drawWithObject(stock, kind uint32, fields []uint32) {
	m.add(emfSelectObject, emfObject)
	m.add(kind, fields...)
	m.add(emfSelectObject, stock)
	m.add(emfDeleteObject, emfObject)
}

func (m *metafile) shape(s shape) {
	outline := append(slices.Clone(m.bounds), uint32(len(s.points)))
	for _, p := range s.points {
		outline = append(outline, emfLength(p.x), emfLength(p.y))
	}
	if s.width == 0 {
		// The format has no transparency, so a fill takes the colour that it has on white.
		m.add(emfCreateBrush, emfObject, 0, emfColour(paler(s.colour, 1-s.transparency)), 0)
		m.drawWithObject(emfNullBrush, emfPolygon, outline)
		return
	}
	const flatEnded, dashed = 0x10200, 7
	style := uint32(flatEnded)
	if len(s.dashes) > 0 {
		style |= dashed
	}
	pen := []uint32{emfObject, 0, 0, 0, 0, style, emfLength(s.width), 0, emfColour(s.colour), 0, uint32(len(s.dashes))}
	for _, dash := range s.dashes {
		pen = append(pen, emfLength(dash))
	}
	m.add(emfCreatePen, pen...)
	m.drawWithObject(emfNullPen, emfPolyline, outline)
}

func (m *metafile) text(t text) {
	const fontFields, regular, anyCharset = 81, 400, 1 << 24
	font := make([]uint32, fontFields)
	face, _ := emfString("Arial")
	copy(font, append([]uint32{emfObject, -emfLength(t.size), 0, 0, 0, regular, anyCharset, 0}, face...))
	m.add(emfCreateFont, font...)
	const baseline = 24
	m.add(emfTextAlign, baseline|map[float64]uint32{left: 0, centre: 6, right: 2}[t.anchor])
	m.add(emfTextColour, emfColour(t.colour))
	const compatibleMode, stringOffset = 1, 76
	words, length := emfString(t.words)
	scale := math.Float32bits(2540.0 / 96 / emfUnits)
	placement := []uint32{compatibleMode, scale, scale, emfLength(t.at.x), emfLength(t.at.y), length, stringOffset, 0}
	// No spacing is given for the characters, which leaves it to the font that has them.
	m.drawWithObject(emfSystemFont, emfText, slices.Concat(m.bounds, placement, m.bounds, []uint32{0}, words))
}

func emfLength(pixels float64) uint32 { return uint32(int32(math.Round(emfUnits * pixels))) }

func emfColour(c color.RGBA) uint32 { return uint32(c.R) | uint32(c.G)<<8 | uint32(c.B)<<16 }

// emfString packs s as UTF-16, and gives its length in those units.
func emfString(s string) (fields []uint32, length uint32) {
	units := utf16.Encode([]rune(s))
	fields = make([]uint32, (len(units)+1)/2)
	for i, unit := range units {
		fields[i/2] |= uint32(unit) << (16 * (i % 2))
	}
	return fields, uint32(len(units))
}
