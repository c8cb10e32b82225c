package recordstest

import (
	"compress/zlib"
	"fmt"
	"math"
	"slices"
	"strings"
)

// SPSS says how to write a .sav or .zsav file.
type SPSS struct {
	// Compression is 0 for none, 1 for bytecodes and 2 for zlib.
	Compression int
	BigEndian   bool
	// CodePage and Encoding are the two ways to name the encoding of the text, which is written as given.
	CodePage int
	Encoding string
	// Uncounted leaves out the number of rows.
	Uncounted bool
}

// segments are the widths of the variables that hold a column.
func (c Column) segments() []int {
	if c.width() <= 255 {
		return []int{c.width()}
	}
	full := (c.width()+251)/252 - 1
	return append(slices.Repeat([]int{255}, full), c.width()-252*full)
}

func slots(width int) int { return max(1, (width+7)/8) }

// Write returns the file.
func (o SPSS) Write(columns []Column) []byte {
	w := newWriter(o.BigEndian)
	variables, labels := w.blank(), w.blank()
	extensions := map[int]*writer{13: w.blank(), 14: w.blank(), 20: w.blank().put(o.Encoding), 21: w.blank(), 22: w.blank()}
	slot := 0
	for i, c := range columns {
		short := fmt.Sprint("V", i)
		extensions[13].put(short, "=", c.Name, "\t")
		if c.width() > 255 {
			extensions[14].put(fmt.Sprintf("%s=%05d\x00\t", short, c.width()))
		}
		if c.width() > 8 {
			c.longStringCodes(extensions[21], extensions[22])
			c.Levels, c.Missing = nil, nil
		}
		c.spssLevels(labels, slot)
		for k, width := range c.segments() {
			if k > 0 {
				short, c = fmt.Sprint("V", i, "S", k), Column{}
			}
			c.spssVariable(variables, short, width)
			slot += slots(width)
		}
	}
	signature, rows := "$FL2", len(columns[0].Values)
	if o.Compression == 2 {
		signature = "$FL3"
	}
	if o.Uncounted {
		rows = -1
	}
	w.put(spaced(signature+"@(#) SPSS DATA FILE", 64), 2, slot, o.Compression, 0, rows, 100.0, spaced("01 Jan 2500:00:00", 84))
	w.put(variables.Bytes(), labels.Bytes(), 6, 1, spaced("A note.", 80))
	byteOrder := 2
	if o.BigEndian {
		byteOrder = 1
	}
	w.put(7, 3, 4, 8, 20, 0, 0, -1, 1, 1, byteOrder, o.CodePage)
	for _, subtype := range []int{13, 14, 20, 21, 22} {
		if e := extensions[subtype]; e.Len() > 0 {
			w.put(7, subtype, 1, e.Len(), e.Bytes())
		}
	}
	w.put(999, 0)
	if data := o.data(w.blank(), columns); o.Compression == 2 {
		w.zlibBlocks(data)
	} else {
		w.put(data)
	}
	return w.Bytes()
}

func (w *writer) slot(value any) {
	if text, ok := value.(string); ok {
		value = spaced(text, 8)
	}
	w.put(value)
}

func (c Column) spssVariable(w *writer, short string, width int) {
	format, missing := 5<<16|8<<8|2, len(c.Missing)
	if width > 0 {
		format = 1<<16 | width<<8
	} else if c.Format != "" {
		format = 22<<16 | 20<<8
	}
	if c.MissingRange != nil {
		missing = -2 - missing
	}
	w.put(2, width, min(len(c.Label), 1), missing, format, format, spaced(short, 8))
	if c.Label != "" {
		w.put(len(c.Label), c.Label).padTo(4, " ")
	}
	for _, code := range slices.Concat(c.MissingRange, c.Missing) {
		w.slot(code)
	}
	for range slots(width) - 1 {
		w.put(2, -1, zeros(16), spaced("", 8))
	}
}

func (c Column) spssLevels(w *writer, slot int) {
	if c.Levels == nil {
		return
	}
	w.put(3, len(c.Levels)/2)
	for pair := range slices.Chunk(c.Levels, 2) {
		label := fmt.Sprint(pair[1])
		w.slot(pair[0])
		w.put(byte(len(label)), spaced(label, len(label)|7))
	}
	w.put(4, 1, slot+1)
}

func (c Column) longStringCodes(labels, missing *writer) {
	if c.Levels != nil {
		labels.put(len(c.Name), c.Name, c.width(), len(c.Levels)/2)
	}
	for pair := range slices.Chunk(c.Levels, 2) {
		labels.put(c.width(), spaced(fmt.Sprint(pair[0]), c.width()), len(fmt.Sprint(pair[1])), pair[1])
	}
	if c.Missing != nil {
		missing.put(len(c.Name), c.Name, byte(len(c.Missing)), 8)
	}
	for _, code := range c.Missing {
		missing.slot(code)
	}
}

func (o SPSS) data(w *writer, columns []Column) []byte {
	codes, literals := w.blank(), w.blank()
	flush := func() {
		codes.padTo(8, "\x00")
		w.put(codes.Next(8), literals.Next(64))
	}
	add := func(value any, code byte) {
		if o.Compression == 0 {
			w.put(value)
			return
		}
		if code == 253 {
			literals.put(value)
		}
		if codes.put(code).Len() == 8 {
			flush()
		}
	}
	for row := range columns[0].Values {
		for _, c := range columns {
			switch v := c.Values[row].(type) {
			case float64:
				if v == math.Trunc(v) && v >= -99 && v <= 151 {
					add(v, byte(v+100))
				} else {
					add(v, 253)
				}
			case string:
				for slot := range slices.Chunk(c.spread(v), 8) {
					if strings.Trim(string(slot), " ") == "" {
						add(slot, 254)
					} else {
						add(slot, 253)
					}
				}
			default:
				add(-math.MaxFloat64, 255)
			}
		}
	}
	flush()
	return w.Bytes()
}

// spread lays a string over its segments.
func (c Column) spread(text string) (all []byte) {
	for _, width := range c.segments() {
		n := min(width, len(text))
		all, text = append(all, spaced(text[:n], 8*slots(width))...), text[n:]
	}
	return all
}

func (w *writer) zlibBlocks(data []byte) {
	const blockSize = 1000 // far below SPSS's, so that small files have several
	start, blocks, index := int64(w.Len()), w.blank(), w.blank()
	plainAt := start
	for block := range slices.Chunk(data, blockSize) {
		at := blocks.Len()
		z := zlib.NewWriter(blocks)
		_, _ = z.Write(block) // a buffer cannot fail
		z.Close()
		index.put(plainAt, start+24+int64(at), len(block), blocks.Len()-at)
		plainAt += blockSize
	}
	w.put(start, start+24+int64(blocks.Len()), int64(24+index.Len()), blocks.Bytes())
	w.put(int64(-100), int64(0), blockSize, index.Len()/24, index.Bytes())
}
