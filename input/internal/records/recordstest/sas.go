package recordstest

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// SAS says how to write a .sas7bdat file.
type SAS struct {
	// Word is 4 or 8, for 32 or 64 bits.
	Word      int
	BigEndian bool
	// Compression is empty, "SASYZCRL" for COMPRESS=CHAR or "SASYZCR2" for BINARY.
	Compression string
	// Encoding is SAS's code for that of the text, which is written as given.
	Encoding byte
	// Deleted lists rows, from 0.
	Deleted []int
}

const sasPageSize, sasRowsOnPage = 1 << 13, 5

type subheader struct {
	data        []byte
	state, kind byte
}

// Write returns the file.
func (o SAS) Write(columns []Column) []byte {
	pages := newWriter(o.BigEndian)
	rows := make([][]byte, len(columns[0].Values))
	for i := range rows {
		rows[i] = sasRow(pages.blank(), columns, i)
	}
	subheaders := o.dictionary(pages, columns, len(rows[0]))
	for first := 0; first < len(rows); first += sasRowsOnPage {
		var plain [][]byte
		var deleted byte
		for i, row := range rows[first:min(len(rows), first+sasRowsOnPage)] {
			isDeleted := slices.Contains(o.Deleted, first+i)
			if isDeleted {
				deleted |= 0x80 >> i
			}
			switch {
			case o.Compression == "":
				plain = append(plain, row)
			case isDeleted:
				subheaders = append(subheaders, subheader{row, 5, 1})
			case i == 1: // as if it would not compress
				subheaders = append(subheaders, subheader{row, 0, 1})
			case o.Compression == "SASYZCRL":
				subheaders = append(subheaders, subheader{packRuns(row), 4, 1})
			default:
				subheaders = append(subheaders, subheader{packRoss(row), 4, 1})
			}
		}
		o.page(pages, subheaders, plain, deleted)
		subheaders = nil
	}
	align, padding, order := byte(0x22), 0, byte(1)
	if o.Word == 8 {
		align, padding = 0x33, 4
	}
	if o.BigEndian {
		order = 0
	}
	w := pages.blank().put(zeros(12), "\xc2\xea\x81\x60\xb3\x14\x11\xcf\xbd\x92\x08\x00\x09\xc7\x31\x8c\x18\x1f\x10\x11")
	w.put(align, zeros(2), align, zeros(1), order, zeros(32), o.Encoding, zeros(125+padding), 1024, sasPageSize)
	w.sized(pages.Len()/sasPageSize, o.Word).put(zeros(8), "9.0401M2").padTo(1024, "\x00")
	return w.put(pages.Bytes()).Bytes()
}

func sasRow(w *writer, columns []Column, row int) []byte {
	for _, c := range columns {
		switch v := c.Values[row].(type) {
		case string:
			w.put(spaced(v, c.width()))
		case float64:
			w.put(v)
		case Tag:
			w.put(0xFFFF<<48 | uint64(^byte(v-'a'+2))<<40)
		default:
			w.put(uint64(0xFFFFFE << 40))
		}
	}
	return w.Bytes()
}

func (o SAS) dictionary(like *writer, columns []Column, width int) []subheader {
	begin := func(signature int) *writer { return like.blank().sized(signature, o.Word) }
	text := zeros(12) + spaced(o.Compression, 8) + spaced("", 8)
	refer := func(s string) []int16 {
		text += s
		return []int16{0, int16(len(text) - len(s)), int16(len(s))}
	}
	names, attributes := like.blank(), like.blank()
	var formats []subheader
	start := 0
	for _, c := range columns {
		names.put(refer(c.Name), zeros(2))
		size := cmp.Or(c.width(), 8)
		attributes.sized(start, o.Word).put(size, zeros(2), byte(1+min(c.width(), 1)), zeros(1))
		start += size
		formats = append(formats, subheader{data: begin(-0x402).put(zeros(2*o.Word+22), refer(c.Format), refer(c.Label), zeros(6)).Bytes()})
	}
	list := func(signature int, entries string) subheader {
		return subheader{begin(signature).put(int16(len(entries)+8), zeros(6), entries, zeros(o.Word+4)).Bytes(), 0, 1}
	}
	size := like.blank().put(zeroed("\xf7\xf7\xf7\xf7", 5*o.Word))
	size.sized(width, o.Word).sized(len(columns[0].Values), o.Word).sized(len(o.Deleted), o.Word)
	size.put(zeros(7*o.Word)).sized(sasRowsOnPage, o.Word).put(zeros(680))
	return append([]subheader{
		{data: size.Bytes()},
		{data: like.blank().put(zeroed("\xf6\xf6\xf6\xf6", o.Word)).sized(len(columns), o.Word).put(zeros(o.Word)).Bytes()},
		list(-3, text[8:]), list(-1, names.String()), list(-4, attributes.String()),
	}, formats...)
}

func (o SAS) page(w *writer, subheaders []subheader, rows [][]byte, deleted byte) {
	const free = 16
	kind := 0
	switch {
	case rows != nil && subheaders != nil:
		kind = 0x200
	case rows != nil:
		kind = 0x100
	}
	if rows != nil && deleted != 0 {
		kind |= 0x80
	}
	page := w.blank().put(zeros(3*o.Word)).sized(free, o.Word)
	page.put(int16(kind), int16(len(subheaders)+len(rows)), int16(len(subheaders)), zeros(2))
	var tail []byte
	for _, s := range subheaders {
		tail = slices.Concat(s.data, tail)
		page.sized(sasPageSize-len(tail), o.Word).sized(len(s.data), o.Word).put(s.state, s.kind, zeros(o.Word-2))
	}
	page.padTo(8, "\x00")
	page.put(slices.Concat(rows...), zeros(free), deleted)
	w.put(page.Bytes(), zeros(sasPageSize-page.Len()-len(tail)), tail)
}

// run is the number of bytes that equal the first.
func run(row []byte) int {
	n := 1
	for n < len(row) && row[n] == row[0] {
		n++
	}
	return n
}

func packRuns(row []byte) (packed []byte) {
	for len(row) > 0 {
		n, special := run(row), byte(strings.IndexByte("@ \x00", row[0])+1)
		switch {
		case special > 0 && n >= 17:
			packed = append(packed, 0x40+special<<4+byte((n-17)>>8), byte(n-17))
		case special > 0 && n >= 2:
			packed = append(packed, 0xC0+special<<4+byte(n-2))
		case n >= 18:
			packed = append(packed, 0x40+byte((n-18)>>8), byte(n-18), row[0])
		case n >= 3:
			packed = append(packed, 0xC0+byte(n-3), row[0])
		default:
			for n < len(row) && run(row[n:]) < 3 {
				n++
			}
			if n <= 64 {
				packed = append(packed, 0x80+byte(n-1))
			} else {
				packed = append(packed, byte((n-64)>>8), byte(n-64))
			}
			packed = append(packed, row[:n]...)
		}
		row = row[n:]
	}
	return packed
}

func packRoss(row []byte) (packed []byte) {
	for at, item, control := 0, 0, 0; at < len(row); item++ {
		if item%16 == 0 {
			control, packed = len(packed), append(packed, 0, 0)
		}
		command, n := rossCommand(row, at)
		if n > 1 {
			packed[control+item%16/8] |= 0x80 >> (item % 8)
		}
		packed, at = append(packed, command...), at+n
	}
	return packed
}

// rossCommand returns a command, or a plain byte, and how many bytes it stands for.
func rossCommand(row []byte, at int) ([]byte, int) {
	if n := run(row[at:]); n >= 19 {
		return []byte{0x10 + byte(n-19)&15, byte((n - 19) >> 4), row[at]}, n
	} else if n >= 3 {
		return []byte{byte(n - 3), row[at]}, n
	}
	for _, n := range []int{20, 4} {
		from := bytes.LastIndex(row[:at], row[at:min(at+n, len(row))])
		if from < 0 || at+n > len(row) {
			continue
		}
		back := at - from - 3
		if n >= 16 {
			return []byte{0x20 + byte(back&15), byte(back >> 4), byte(n - 16)}, n
		}
		return []byte{byte(n<<4 + back&15), byte(back >> 4)}, n
	}
	return row[at : at+1], 1
}
