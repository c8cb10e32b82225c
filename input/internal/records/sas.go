package records

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"regexp"
	"slices"
	"time"

	"golang.org/x/text/encoding/htmlindex"
)

// A SAS data set is a header and pages of one size. A page holds subheaders,
// which describe the columns or are compressed rows, or plain rows, or both.
// SAS publishes no specification; the layout is as ReadStat and Parso read it.
// The file's own counts of rows are checked against those found.
type sasFile struct {
	disk       *io.SectionReader
	order      binary.ByteOrder
	word       int // bytes in an offset: 4 or 8
	headerSize int64
	pageSize   int
	pageCount  int64
	unaligned  bool // rows may follow the subheader pointers without padding

	width, mixedRows int
	rows, deleted    int64 // rows includes the deleted
	columnCount      int
	texts            [][]byte
	names            []sasText
	formats, labels  []sasText
	variables        []sasVariable
}

// A sasText is the place of a name, format or label among the file's texts.
type sasText struct{ index, offset, size int }

type sasVariable struct {
	start, width int
	numeric      bool
}

// The signatures of the subheaders.
const (
	sasRowSize     = 0xF7F7F7F7
	sasColumnCount = 0xF6F6F6F6
	sasCounts      = 0xFFFFFC00
	sasFormat      = 0xFFFFFBFE
	sasAttributes  = 0xFFFFFFFC
	sasTexts       = 0xFFFFFFFD
	sasNames       = 0xFFFFFFFF
	sasLeastOther  = 0xFFFFFFF8
)

var errBadSAS = damaged("its pages are not as SAS writes them; it may also be encrypted")

// sasEncodings names SAS's codes for encodings other than UTF-8.
var sasEncodings = map[byte]string{
	29: "iso-8859-1", 30: "iso-8859-2", 31: "iso-8859-3", 32: "iso-8859-4", 33: "iso-8859-5", 34: "iso-8859-6", 35: "iso-8859-7",
	36: "iso-8859-8", 37: "iso-8859-9", 39: "iso-8859-11", 40: "iso-8859-15", 51: "windows-874", 60: "windows-1250", 61: "windows-1251",
	62: "windows-1252", 63: "windows-1253", 64: "windows-1254", 65: "windows-1255", 66: "windows-1256", 67: "windows-1257",
	68: "windows-1258", 118: "big5", 123: "big5", 125: "gb18030", 126: "gbk", 134: "euc-jp", 136: "shift_jis", 138: "shift_jis",
	140: "euc-kr", 141: "euc-kr", 205: "gb18030",
}

func (f *File) openSAS(disk *io.SectionReader, options Options) error {
	s := &sasFile{disk: disk, order: binary.BigEndian, word: 4}
	text, err := s.readHeader(options)
	if err != nil {
		return err
	}
	if err := s.readDictionary(); err != nil {
		return err
	}
	var formats []cellFormat
	for i, v := range s.variables {
		var label, format []byte
		if i < len(s.labels) {
			label, format = s.text(s.labels[i]), s.text(s.formats[i])
		}
		f.Header, f.columns = append(f.Header, text.label(s.text(s.names[i]))), append(f.columns, Column{Label: text.label(label)})
		formats = append(formats, s.cellFormat(v, sasNumberFormat(text.label(format)), text))
	}
	f.beginFixed(formats, newSASRows(s).next)
	return nil
}

func (s *sasFile) readHeader(options Options) (charset, error) {
	const wide, utf8Code = 0x33, 20
	header := make([]byte, 256)
	if _, err := s.disk.ReadAt(header, 0); err != nil {
		return charset{}, cutShort(err)
	}
	if header[32] == wide {
		s.word = 8
	}
	if header[37] == 1 {
		s.order = binary.LittleEndian
	}
	sizes := header[196:]
	if header[35] == wide {
		sizes = header[200:]
	}
	s.headerSize, s.pageSize, s.pageCount = int64(s.order.Uint32(sizes)), int(s.order.Uint32(sizes[4:])), s.count(sizes[8:])
	s.unaligned = bytes.Contains(sizes, []byte(".0000M0")) // the release that Stat/Transfer claims
	switch {
	case s.pageSize < 256 || s.pageSize > maxRecord:
		return charset{}, errBadSAS
	case s.pageCount > (s.disk.Size()-s.headerSize)/int64(s.pageSize):
		return charset{}, errTruncated
	case header[70] == utf8Code:
		return unicodeCharset(options), nil
	}
	declared, _ := htmlindex.Get(sasEncodings[header[70]]) // nil if it is unknown
	return legacyCharset(declared, options), nil
}

// count reads a word. It is never negative, and leaves room for sums.
func (s *sasFile) count(field []byte) int64 {
	return int64(min(unsigned(field[:s.word], s.order), 1<<60))
}

// size reads a word that lies within a page.
func (s *sasFile) size(field []byte) int { return int(min(s.count(field), maxRecord+1)) }

func (s *sasFile) short(field []byte) int { return int(s.order.Uint16(field)) }

// readDictionary reads pages up to the first row. It goes on only for texts
// that are still lacking, which SAS puts last when a column is renamed.
func (s *sasFile) readDictionary() error {
	page := newSASPage(s)
	for index, sawRows := int64(0), false; index < s.pageCount && (!sawRows || s.lacksText()); index++ {
		if err := page.read(index); err != nil {
			return err
		}
		for _, subheader := range page.subheaders {
			if signature := s.signature(subheader); !sawRows || signature == sasTexts {
				s.readSubheader(signature, subheader)
			}
		}
		sawRows = sawRows || page.hasRows()
	}
	switch {
	case s.columnCount > maxColumns:
		return errManyColumns
	case s.width > maxRecord:
		return errWideRow
	case s.columnCount == 0 || len(s.variables) < s.columnCount || len(s.names) < s.columnCount:
		return errBadSAS
	}
	s.variables = s.variables[:s.columnCount]
	total := 0
	for _, v := range s.variables {
		total += v.width
		if v.width < 0 || total > s.width || v.start+v.width > s.width || v.numeric && (v.width < 2 || v.width > 8) {
			return errBadSAS
		}
	}
	return nil
}

// signature returns the kind of a subheader, or 0 if it has none.
func (s *sasFile) signature(subheader []byte) uint32 {
	if len(subheader) < 8 {
		return 0
	}
	signature := s.order.Uint32(subheader)
	if s.word == 8 && s.order == binary.BigEndian && (signature == 0 || signature == math.MaxUint32) {
		signature = s.order.Uint32(subheader[4:])
	}
	switch {
	case signature >= sasLeastOther, signature == sasRowSize, signature == sasColumnCount, signature == sasCounts, signature == sasFormat:
		return signature
	}
	return 0
}

func (s *sasFile) readSubheader(signature uint32, data []byte) {
	word := s.word
	textAt := func(field []byte) sasText { return sasText{s.short(field), s.short(field[2:]), s.short(field[4:])} }
	// A list has a word and 8 bytes before its entries, and a word and 4 after.
	entries := data[:0]
	if len(data) > 2*word+12 {
		entries = data[word+8 : len(data)-word-4]
	}
	switch {
	case signature == sasRowSize && len(data) >= 16*word:
		s.width, s.rows, s.deleted, s.mixedRows = s.size(data[5*word:]), s.count(data[6*word:]), s.count(data[7*word:]), s.size(data[15*word:])
	case signature == sasColumnCount && len(data) >= 2*word:
		s.columnCount = s.size(data[word:])
	case signature == sasTexts:
		s.texts = append(s.texts, bytes.Clone(data[word:]))
	case signature == sasNames:
		for ; len(entries) >= 8; entries = entries[8:] {
			s.names = append(s.names, textAt(entries))
		}
	case signature == sasAttributes:
		for ; len(entries) >= word+8; entries = entries[word+8:] {
			s.variables = append(s.variables, sasVariable{s.size(entries), int(int32(s.order.Uint32(entries[word:]))), entries[word+6] == 1})
		}
	case signature == sasFormat && len(data) >= 3*word+34:
		s.formats, s.labels = append(s.formats, textAt(data[3*word+22:])), append(s.labels, textAt(data[3*word+28:]))
	}
}

func (s *sasFile) lacksText() bool {
	lacks := func(t sasText) bool { return t.size > 0 && t.index >= len(s.texts) }
	return slices.ContainsFunc(s.names, lacks) || slices.ContainsFunc(s.formats, lacks) || slices.ContainsFunc(s.labels, lacks)
}

func (s *sasFile) text(t sasText) []byte {
	if t.index >= len(s.texts) || t.offset+t.size > len(s.texts[t.index]) {
		return nil
	}
	const longest = 1024 // SAS allows a label 256 characters
	return s.texts[t.index][t.offset:][:min(t.size, longest)]
}

func (s *sasFile) cellFormat(v sasVariable, format numberFormat, text charset) cellFormat {
	if !v.numeric {
		return func(cells, record []byte) []byte { return text.append(cells, record[v.start:][:v.width]) }
	}
	// A short number is a double without its last bytes.
	at := 0
	if s.order == binary.LittleEndian {
		at = 8 - v.width
	}
	padded := make([]byte, 8)
	return func(cells, record []byte) []byte {
		copy(padded[at:], record[v.start:][:v.width])
		bits := s.order.Uint64(padded)
		value, tag := math.Float64frombits(bits), ^byte(bits>>40)
		switch {
		case !math.IsNaN(value):
			return format(cells, value)
		case bits>>48 == 0xFFFF && tag != 1 && tag != '.': // ._ and .A to .Z
			return append(cells, Declared...)
		}
		return cells
	}
}

var (
	sasDates = regexp.MustCompile(`(?i)^(DATE|WEEKDATE|WEEKDATX|WORDDATE|WORDDATX|NLDATE|(DDMMYY|MMDDYY|YYMMDD)[BCDNPS]?|(B|E|IS)8601DA)\d*\.?$`)
	sasTimes = regexp.MustCompile(`(?i)^(DATETIME|DATEAMPM|NLDATM|(B|E|IS)8601DT)\d*\.?\d*$`)
)

// sasNumberFormat reads a number as the name of its SAS format says.
func sasNumberFormat(name string) numberFormat {
	switch {
	case sasDates.MatchString(name):
		return timeSince(epoch1960, day)
	case sasTimes.MatchString(name):
		return timeSince(epoch1960, time.Second)
	}
	return appendDouble
}
