package records

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
)

// An SPSS system file holds a header, a dictionary of typed records, and rows
// made of 8-byte slots. The GNU PSPP Developers Guide documents it.
type spssDictionary struct {
	order       binary.ByteOrder
	bigEndian   bool
	compression int
	rows        int64 // negative if the writer did not know
	bias        float64
	sysmis      float64 // the system-missing value
	codePage    int
	encoding    string

	// slots has an entry for each slot in a row: the variable that starts there, or nil.
	slots  []*spssVariable
	labels int // value labels in all
	// extensions holds, by subtype, the records that name variables, which wait for the encoding.
	extensions map[int][]byte
}

type spssVariable struct {
	start          int // in the row
	width          int // of a string; 0 for a number
	format         int
	name, label    []byte
	missing        [][]byte // single values, after the two ends of any range
	missingIsRange bool
	labels         []spssLabel
}

type spssLabel struct{ code, label []byte }

const spssSlot = 8

// The types of record in the dictionary, then the subtypes of an extension.
const (
	spssVariableRecord = 2
	spssLabelsRecord   = 3
	spssLabelledRecord = 4
	spssDocumentRecord = 6
	spssExtension      = 7
	spssDictionaryEnd  = 999

	spssIntegerInfo       = 3
	spssFloatInfo         = 4
	spssLongNames         = 13
	spssVeryLongStrings   = 14
	spssEncoding          = 20
	spssLongStringLabels  = 21
	spssLongStringMissing = 22
)

func readSPSSDictionary(c *cursor) *spssDictionary {
	d := &spssDictionary{sysmis: -math.MaxFloat64, extensions: make(map[int][]byte)}
	c.skip(4 + 60) // the signature and the product
	if layout := c.int32(); layout != 2 && layout != 3 {
		c.order, d.bigEndian = binary.BigEndian, true
	}
	d.order = c.order
	c.skip(4) // slots in a row, which some writers get wrong
	d.compression = c.int32()
	c.skip(4) // the weighting variable
	d.rows, d.bias = int64(c.int32()), c.float64()
	c.skip(9 + 8 + 64 + 3) // the date, time and label
	for c.err == nil {
		switch c.int32() {
		case spssVariableRecord:
			d.readVariable(c)
		case spssLabelsRecord:
			d.readLabels(c)
		case spssDocumentRecord:
			c.skip(80 * c.int32())
		case spssExtension:
			d.readExtension(c)
		case spssDictionaryEnd:
			c.skip(4)
			return d
		default:
			c.fail(damaged("the dictionary has an unknown record"))
		}
	}
	return d
}

func (d *spssDictionary) readVariable(c *cursor) {
	v := &spssVariable{start: spssSlot * len(d.slots), width: c.int32()}
	hasLabel, missing := c.int32() != 0, c.int32()
	v.format = c.int32() >> 16 & 0xff
	c.skip(4) // the format for writing
	v.name = bytes.TrimRight(c.bytes(8), " \x00")
	if hasLabel {
		size := c.int32()
		v.label = c.bytes(size)
		c.skip(-size & 3)
	}
	if v.width < -1 || v.width > 255 || missing < -3 || missing == -1 || missing > 3 {
		c.fail(damaged("a variable has an unknown type"))
		return
	}
	v.missingIsRange = missing < 0
	for range max(missing, -missing) {
		v.missing = append(v.missing, c.bytes(spssSlot))
	}
	if v.start >= maxRecord {
		c.fail(errWideRow)
	}
	if v.width < 0 { // a further slot of a string
		v = nil
	}
	d.slots = append(d.slots, v)
}

func (d *spssDictionary) readLabels(c *cursor) {
	var labels []spssLabel
	for n := c.int32(); n > 0 && c.err == nil; n-- {
		code, size := c.bytes(spssSlot), c.length(1)
		labels = append(labels, spssLabel{code, c.bytes(size)})
		c.skip(-(size + 1) & 7)
	}
	if c.int32() != spssLabelledRecord {
		c.fail(damaged("value labels belong to no variable"))
	}
	for n := c.int32(); n > 0 && c.err == nil; n-- {
		slot := c.int32() - 1
		d.labels += len(labels)
		switch {
		case slot < 0 || slot >= len(d.slots) || d.slots[slot] == nil:
			c.fail(damaged("value labels belong to no variable"))
		case d.labels > maxLabels:
			c.fail(errManyLabels)
		default:
			d.slots[slot].labels = append(d.slots[slot].labels, labels...)
		}
	}
}

func (d *spssDictionary) readExtension(c *cursor) {
	subtype := c.int32()
	data := c.bytes(c.int32() * c.int32())
	switch {
	case subtype == spssIntegerInfo && len(data) >= 32:
		const ieee = 1
		if d.order.Uint32(data[16:]) > ieee {
			c.fail(damaged("its numbers are in a mainframe's format"))
		}
		d.codePage = int(d.order.Uint32(data[28:]))
	case subtype == spssFloatInfo && len(data) >= 8:
		d.sysmis = d.number(data)
	case subtype == spssEncoding:
		d.encoding = string(bytes.Trim(data, " \x00"))
	case subtype == spssLongNames, subtype == spssVeryLongStrings:
		d.extensions[subtype] = append(append(d.extensions[subtype], data...), '\t')
	case subtype == spssLongStringLabels, subtype == spssLongStringMissing:
		d.extensions[subtype] = append(d.extensions[subtype], data...)
	}
}

func (d *spssDictionary) number(slot []byte) float64 {
	if d.bigEndian { // quicker than a call through order
		return math.Float64frombits(binary.BigEndian.Uint64(slot))
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(slot))
}

// codePages names the Windows code pages that are not called windows-N.
var codePages = map[int]string{
	866: "ibm866", 932: "shift_jis", 936: "gbk", 949: "euc-kr", 950: "big5", 10000: "macintosh",
	20866: "koi8-r", 28591: "iso-8859-1", 28592: "iso-8859-2", 28605: "iso-8859-15", 51949: "euc-kr", 65001: "utf-8",
}

func (d *spssDictionary) charset(options Options) charset {
	for _, name := range []string{d.encoding, codePages[d.codePage], fmt.Sprint("windows-", d.codePage)} {
		declared, err := htmlindex.Get(name)
		if declared == unicode.UTF8 {
			return unicodeCharset(options)
		} else if err == nil {
			return legacyCharset(declared, options)
		}
	}
	return legacyCharset(nil, options)
}

// variables applies the extensions, and returns the variables as SPSS shows them.
func (d *spssDictionary) variables() ([]*spssVariable, error) {
	var all []*spssVariable
	for _, v := range d.slots {
		if v != nil {
			all = append(all, v)
		}
	}
	widths, names := d.pairs(spssVeryLongStrings), d.pairs(spssLongNames)
	var shown []*spssVariable
	byName := make(map[string]*spssVariable)
	for i := 0; i < len(all); {
		v, segments := all[i], 1
		short := spssKey(v.name)
		if width, err := strconv.Atoi(string(widths[short])); err == nil && v.width == 255 && width > 255 && width < maxRecord {
			v.width, segments = width, (width+251)/252
		}
		i += segments
		end := spssSlot * len(d.slots)
		if i < len(all) {
			end = all[i].start
		}
		if i > len(all) || v.start+v.width+(v.width-1)/255 > end {
			return nil, damaged("a string is wider than its place")
		}
		if long, found := names[short]; found {
			v.name = long
		}
		byName[short], byName[spssKey(v.name)] = v, v
		shown = append(shown, v)
	}
	if len(shown) > maxColumns {
		return nil, errManyColumns
	}
	return shown, d.describeLongStrings(byName)
}

// spssKey folds a name's case, whatever its encoding.
func spssKey(name []byte) string {
	var key strings.Builder
	for _, b := range name {
		if b >= 'a' && b <= 'z' {
			b -= 'a' - 'A'
		}
		key.WriteByte(b)
	}
	return key.String()
}

// pairs reads an extension of the form SHORT=value, with tabs between.
func (d *spssDictionary) pairs(subtype int) map[string][]byte {
	pairs := make(map[string][]byte)
	for pair := range bytes.SplitSeq(d.extensions[subtype], []byte("\t")) {
		if name, value, found := bytes.Cut(bytes.Trim(pair, "\x00"), []byte("=")); found {
			pairs[spssKey(bytes.TrimRight(name, " "))] = value
		}
	}
	return pairs
}

// describeLongStrings reads the value labels and missing codes of strings wider than a slot.
func (d *spssDictionary) describeLongStrings(byName map[string]*spssVariable) error {
	each := func(subtype int, read func(c *cursor, v *spssVariable)) error {
		data := d.extensions[subtype]
		c := newCursor(bytes.NewReader(data), d.order)
		for c.err == nil && c.offset < int64(len(data)) {
			v := byName[spssKey(c.bytes(c.int32()))]
			if v == nil || v.width == 0 {
				v = new(spssVariable) // SPSS keeps these records for variables since dropped
			}
			read(c, v)
		}
		return c.err
	}
	err := each(spssLongStringLabels, func(c *cursor, v *spssVariable) {
		c.skip(4) // the width
		for n := c.int32(); n > 0 && c.err == nil; n-- {
			v.labels = append(v.labels, spssLabel{c.bytes(c.int32()), c.bytes(c.int32())})
		}
	})
	if err != nil {
		return err
	}
	return each(spssLongStringMissing, func(c *cursor, v *spssVariable) {
		count, size := c.length(1), c.int32()
		repeated := make([]byte, 4)
		d.order.PutUint32(repeated, uint32(size))
		for range count {
			c.accept(string(repeated)) // old releases of PSPP give the size before each value
			v.missing = append(v.missing, c.bytes(size))
		}
	})
}
