package recordstest

import (
	"fmt"
	"math"
)

// Stata writes a .dta file of release 108 to 119. Strings of more than 244 bytes need 117.
func Stata(release int, bigEndian bool, columns []Column) []byte {
	s := stata{writer: newWriter(bigEndian), release: release, nameSize: 33, countSize: 2}
	formatSize, labelSize := 49, 81
	switch {
	case release >= 118:
		s.nameSize, formatSize, labelSize = 129, 57, 321
	case release == 108:
		s.nameSize, formatSize = 9, 12
	case release < 114:
		formatSize = 12
	}
	if release == 119 {
		s.countSize = 4
	}
	s.header(bigEndian, len(columns), len(columns[0].Values))
	mapAt := s.Len() + len("<map>")
	s.section("map", func() { s.tag(zeros(14 * 8)) })
	list := func(name string, write func(c Column)) {
		s.section(name, func() {
			for _, c := range columns {
				write(c)
			}
		})
	}
	list("variable_types", s.kind)
	list("varnames", func(c Column) { s.put(zeroed(c.Name, s.nameSize)) })
	s.section("sortlist", func() { s.put(zeros(s.countSize * (len(columns) + 1))) })
	list("formats", func(c Column) { s.put(zeroed(c.Format, formatSize)) })
	list("value_label_names", func(c Column) { s.put(zeroed(c.Name, s.nameSize)) })
	list("variable_labels", func(c Column) { s.put(zeroed(c.Label, labelSize)) })
	s.section("characteristics", s.characteristics)
	long := s.blank()
	s.section("data", func() {
		for row := range columns[0].Values {
			for i, c := range columns {
				s.value(c, i, row, long)
			}
		}
	})
	s.section("strls", func() { s.put(long.Bytes()) })
	list("value_labels", s.levels)
	if release >= 117 {
		s.offsets = append(s.offsets, int64(s.Len()), int64(s.Len()+len("</stata_dta>")))
		s.put("</stata_dta>")
		copy(s.Bytes()[mapAt:], s.blank().put(int64(0), s.offsets).Bytes())
	}
	return s.Bytes()
}

type stata struct {
	*writer
	release, nameSize, countSize int
	offsets                      []int64
}

func (s *stata) tag(text string) {
	if s.release >= 117 {
		s.put(text)
	}
}

func (s *stata) section(name string, write func()) {
	s.offsets = append(s.offsets, int64(s.Len()))
	s.tag("<" + name + ">")
	write()
	s.tag("</" + name + ">")
}

func (s *stata) header(bigEndian bool, columns, rows int) {
	order, orderCode := "LSF", byte(2)
	if bigEndian {
		order, orderCode = "MSF", 1
	}
	if s.release < 117 {
		s.put(byte(s.release), orderCode, "\x01\x00", int16(columns), rows, zeros(81+18))
		return
	}
	s.put(fmt.Sprintf("<stata_dta><header><release>%d</release><byteorder>%s</byteorder><K>", s.release, order))
	s.sized(columns, s.countSize).put("</K><N>")
	if s.release == 117 {
		s.put(rows, "</N><label>\x00")
	} else {
		s.put(int64(rows), "</N><label>\x00\x00")
	}
	s.put("</label><timestamp>\x00</timestamp></header>")
}

func (s *stata) characteristics() {
	note := zeroed("_dta", s.nameSize) + zeroed("source", s.nameSize) + "made up\x00"
	switch {
	case s.release >= 117:
		s.put("<ch>", len(note), note, "</ch>")
	case s.release >= 110:
		s.put("\x01", len(note), note, zeros(5))
	default:
		s.put("\x01", int16(len(note)), note, zeros(3))
	}
}

// storage numbers a column's type from 0, for double, to 4, for byte.
func (c Column) storage() int {
	switch c.Values[0].(type) {
	case float32:
		return 1
	case int32:
		return 2
	case int16:
		return 3
	case int8:
		return 4
	}
	return 0
}

func (s *stata) kind(c Column) {
	switch width := c.width(); {
	case width > 244:
		s.put(uint16(32768))
	case width > 0 && s.release >= 117:
		s.put(uint16(width))
	case s.release >= 117:
		s.put(uint16(65526 + c.storage()))
	case width > 0 && s.release >= 111:
		s.put(byte(width))
	case s.release >= 111:
		s.put(byte(255 - c.storage()))
	case width > 0:
		s.put(byte(127 + width))
	default:
		s.put("dflib"[c.storage()])
	}
}

func (s *stata) value(c Column, column, row int, long *writer) {
	switch v := c.Values[row].(type) {
	case nil:
		s.missing(c, 0)
	case Tag:
		s.missing(c, int(v-'a'+1))
	case string:
		switch {
		case c.width() <= 244:
			s.put(zeroed(v, c.width()))
		case v == "":
			s.put(zeros(8))
		default:
			split, rowSize := map[int]int{117: 4, 118: 2, 119: 3}[s.release], min(8, 4*(s.release-116))
			s.sized(column+1, split).sized(row+1, 8-split)
			long.put("GSO", column+1).sized(row+1, rowSize).put(byte(130), len(v)+1, v, "\x00")
		}
	default:
		s.put(v)
	}
}

func (s *stata) missing(c Column, tag int) {
	offset := tag - 26
	if s.release < 113 {
		offset = 0
	}
	s.put([]any{
		uint64(0x7fe00<<44 + tag<<40), uint32(0x7f000000 + tag<<11),
		int32(math.MaxInt32 + offset), int16(math.MaxInt16 + offset), int8(math.MaxInt8 + offset),
	}[c.storage()])
}

func (s *stata) levels(c Column) {
	if c.Levels == nil {
		return
	}
	offsets, codes, text := s.blank(), s.blank(), ""
	for i := 0; i < len(c.Levels); i += 2 {
		offsets.put(len(text))
		switch code := c.Levels[i].(type) {
		case Tag:
			codes.put(math.MaxInt32 - int('z'-code))
		case float64:
			codes.put(int(code))
		}
		text += fmt.Sprint(c.Levels[i+1], "\x00")
	}
	s.tag("<lbl>")
	s.put(8+2*codes.Len()+len(text), zeroed(c.Name, s.nameSize+3), len(c.Levels)/2, len(text), offsets.Bytes(), codes.Bytes(), text)
	s.tag("</lbl>")
}
