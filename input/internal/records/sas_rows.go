package records

import (
	"bytes"
	"fmt"
	"io"
)

// The bits of a page's type.
const (
	sasPageKind    = 0x0F00
	sasDataPage    = 0x0100
	sasMixedPage   = 0x0200
	sasAmendedPage = 0x0400
	sasIndexPage   = 0x9000
	sasHasDeleted  = 0x0080
)

// What a subheader pointer points at. Other values mark space that is not in use.
const (
	sasPlain           = 0 // a subheader, or a row that would not compress
	sasMovedPlain      = 2
	sasCompressed      = 4
	sasMovedCompressed = 6
)

// A sasPage is a page, sorted into its parts. They last until the next is read.
type sasPage struct {
	*sasFile
	data       []byte
	subheaders [][]byte
	records    []sasRecord // those not deleted
	passed     int64       // plain rows on the pages so far, deleted or not
	sawRow     bool
}

type sasRecord struct {
	data       []byte
	compressed bool
}

func newSASPage(s *sasFile) *sasPage { return &sasPage{sasFile: s, data: make([]byte, s.pageSize)} }

func (p *sasPage) hasRows() bool { return p.sawRow || p.kind()&(sasDataPage|sasMixedPage) != 0 }

func (p *sasPage) kind() int { return p.short(p.data[4*p.word:]) }

func (p *sasPage) read(index int64) error {
	p.subheaders, p.records = p.subheaders[:0], p.records[:0]
	if _, err := p.disk.ReadAt(p.data, p.headerSize+index*int64(p.pageSize)); err != nil {
		return cutShort(err)
	}
	kind, at := p.kind(), 4*p.word+8
	blocks, pointers := p.short(p.data[at-6:]), p.short(p.data[at-4:])
	if kind&sasIndexPage != 0 {
		return nil
	}
	if kind&sasPageKind == sasDataPage {
		return p.addPlainRows(at, blocks)
	}
	if at+pointers*3*p.word > len(p.data) {
		return errBadSAS
	}
	for range pointers {
		if err := p.follow(p.data[at:]); err != nil {
			return err
		}
		at += 3 * p.word
	}
	if kind&sasPageKind != sasMixedPage {
		return nil
	}
	if at%8 == 4 && at+4 <= len(p.data) && (!p.unaligned || len(bytes.Trim(p.data[at:at+4], " \x00")) == 0) {
		at += 4
	}
	return p.addPlainRows(at, p.mixedRows)
}

// follow files what a subheader pointer points at.
func (p *sasPage) follow(pointer []byte) error {
	offset, size := p.size(pointer), p.size(pointer[p.word:])
	state, mayBeRow := pointer[2*p.word], pointer[2*p.word+1] != 0
	if size == 0 || state != sasPlain && state != sasMovedPlain && state != sasCompressed && state != sasMovedCompressed {
		return nil
	}
	if offset+size > len(p.data) {
		return errBadSAS
	}
	data := p.data[offset:][:size]
	// A row's first number can look like a signature, but no subheader comes among the rows.
	amongRows := p.sawRow && size == p.width && p.kind()&sasPageKind != sasAmendedPage
	if state == sasPlain && (!mayBeRow || p.signature(data) != 0 && !amongRows) {
		p.subheaders = append(p.subheaders, data)
		return nil
	}
	p.records, p.sawRow = append(p.records, sasRecord{data, state >= sasCompressed}), true
	return nil
}

// addPlainRows files the rows that start at an offset. On a page with deleted
// rows, free space follows them and then a bit for each.
func (p *sasPage) addPlainRows(at, count int) error {
	count = int(min(int64(count), p.rows-p.passed))
	if count <= 0 || p.width == 0 {
		return nil
	}
	if count > (len(p.data)-at)/p.width {
		return errBadSAS
	}
	p.passed += int64(count)
	var deleted []byte
	if p.kind()&sasHasDeleted != 0 {
		bits := at + count*p.width + p.size(p.data[3*p.word:])
		if bits+(count+7)/8 > len(p.data) {
			return errBadSAS
		}
		deleted = p.data[bits:]
	}
	for i := range count {
		if deleted == nil || deleted[i/8]&(0x80>>(i%8)) == 0 {
			p.records = append(p.records, sasRecord{data: p.data[at+i*p.width:][:p.width]})
		}
	}
	return nil
}

// sasRows yields the rows that have not been deleted.
type sasRows struct {
	page     *sasPage
	index    int64 // of the next page
	records  []sasRecord
	found    int64
	expand   func(row, packed []byte, width int) []byte
	expanded []byte
}

func newSASRows(s *sasFile) *sasRows {
	r := &sasRows{page: newSASPage(s), expand: expandRuns}
	if len(s.texts) > 0 && bytes.Contains(s.texts[0], []byte("SASYZCR2")) {
		r.expand = expandRoss
	}
	return r
}

func (r *sasRows) next() ([]byte, error) {
	p := r.page
	for len(r.records) == 0 {
		if r.index == p.pageCount {
			return nil, r.finish()
		}
		if err := p.read(r.index); err != nil {
			return nil, err
		}
		r.index, r.records = r.index+1, p.records
	}
	record := r.records[0]
	r.records = r.records[1:]
	r.found++
	if record.compressed {
		r.expanded = r.expand(r.expanded[:0], record.data, p.width)
		record.data = r.expanded
	}
	if len(record.data) != p.width {
		return nil, errBadSAS
	}
	return record.data, nil
}

func (r *sasRows) finish() error {
	p := r.page
	if r.found == p.rows-p.deleted {
		return io.EOF
	}
	return fmt.Errorf("the file says that it has %d rows, of which %d are deleted, but %d remain: it may be truncated or damaged, so copy it with a DATA step in SAS", p.rows, p.deleted, r.found)
}

func appendRun(row []byte, b byte, n int) []byte {
	for range n {
		row = append(row, b)
	}
	return row
}

// expandRuns undoes COMPRESS=CHAR. Each command is a byte: a kind, and four
// bits of a length. It returns nil for a damaged row.
func expandRuns(row, packed []byte, width int) []byte {
	for len(packed) > 0 && len(row) <= width {
		kind, n := int(packed[0]>>4), int(packed[0]&15)
		packed = packed[1:]
		if kind <= 7 && kind != 2 { // a second byte of length follows
			if len(packed) == 0 || kind == 3 {
				return nil
			}
			n, packed = n<<8|int(packed[0]), packed[1:]
		}
		n += [16]int{64, 4160, 96, 0, 18, 17, 17, 17, 1, 17, 33, 49, 3, 2, 2, 2}[kind]
		switch kind {
		case 0, 1, 2, 8, 9, 10, 11: // n bytes as they stand
			if n > len(packed) {
				return nil
			}
			row, packed = append(row, packed[:n]...), packed[n:]
		case 4, 12: // the next byte, n times
			if len(packed) == 0 {
				return nil
			}
			row, packed = appendRun(row, packed[0], n), packed[1:]
		default:
			row = appendRun(row, "@ \x00"[kind%4-1], n)
		}
	}
	return row
}

// expandRoss undoes COMPRESS=BINARY, which is Ross Data Compression. Each bit of
// a control word says whether a plain byte or a command comes next. It returns
// nil for a damaged row.
func expandRoss(row, packed []byte, width int) []byte {
	for len(packed) > 2 && len(row) <= width {
		control := int(packed[0])<<8 | int(packed[1])
		packed = packed[2:]
		for bit := 1 << 15; bit > 0 && len(packed) > 0; bit >>= 1 {
			if control&bit == 0 {
				row, packed = append(row, packed[0]), packed[1:]
				continue
			}
			kind, low, size := int(packed[0]>>4), int(packed[0]&15), 2
			if kind == 1 || kind == 2 {
				size = 3
			}
			if len(packed) < size {
				return nil
			}
			long := low + int(packed[1])<<4
			switch kind {
			case 0:
				row = appendRun(row, packed[1], low+3)
			case 1:
				row = appendRun(row, packed[2], long+19)
			default: // a copy of earlier bytes
				from, n := len(row)-long-3, kind
				if kind == 2 {
					n = int(packed[2]) + 16
				}
				if from < 0 {
					return nil
				}
				for i := range n {
					row = append(row, row[from+i])
				}
			}
			packed = packed[size:]
		}
	}
	return row
}
