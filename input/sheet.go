package input

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/ivbounds/ivbounds/input/internal/records"
	"github.com/ivbounds/ivbounds/table"
)

// A sheet is an open file of any format. It yields the rows that may be data,
// and passes over ruled lines, repeated headers and footnotes.
type sheet struct {
	table.File
	file   *records.File
	source *openSource
	at     position // of the whole file
	// pinned is the line of the row in hand, if that is not the one last read.
	pinned int

	// A row that begins with "Total" is held back, to see whether it is the last.
	held     records.Row
	heldLine int
	sawTotal bool
	// secondHeader is the line on which the header last recurred.
	secondHeader int
}

func (r *reading) open(ctx context.Context, source Source) (*sheet, error) {
	encoding, err := r.options.encoding()
	if err != nil {
		return nil, err
	}
	s := &sheet{at: position{file: source.name, unit: "row"}}
	if s.source, err = source.open(ctx, r.options.Checksum); err != nil {
		return nil, s.at.wrap(err)
	}
	if s.file, err = s.source.records(records.Options{Sheet: r.options.Sheet, Encoding: encoding, Score: r.score}); err != nil {
		s.source.close()
		return nil, s.at.wrap(err)
	}
	s.File = table.File{Name: source.name, Format: string(s.file.Format), Sheet: s.file.Sheet, Layout: table.ParticipantRows}
	s.Rows.Skipped = int64(s.file.Titles)
	if s.file.Format == records.Text {
		s.at.unit = "line"
	}
	return s, nil
}

func (s *sheet) close() {
	s.file.Close()
	s.source.close()
}

func (s *sheet) here() position {
	at := s.at
	at.line = s.pinned
	if at.line == 0 {
		at.line = s.file.Line()
	}
	return at
}

// whole returns the row in hand with every column filled, and not just those in use.
func (s *sheet) whole(row records.Row) records.Row {
	if s.pinned != 0 || s.file.FreeForm() {
		return row
	}
	return s.file.Whole()
}

// each calls take with every row of data. It returns a last row that begins
// with "Total", which is then in hand, and does not take it.
func (s *sheet) each(ctx context.Context, take func(records.Row) error) (total records.Row, err error) {
	freeForm, width := s.file.FreeForm(), len(s.file.Header)
	for n := 1; ; n++ {
		row, err := s.file.Next()
		if err != nil {
			if errors.Is(err, io.EOF) {
				s.pinned = s.heldLine
				return s.held, nil
			}
			return nil, s.here().wrap(err)
		}
		if n%(1<<14) == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if len(row) != width || freeForm && s.mayNotBeData(row[0]) {
			if isData, err := s.inspect(row); err != nil {
				return nil, err
			} else if !isData {
				continue
			}
		}
		if s.held != nil {
			if err := s.release(take); err != nil {
				return nil, err
			}
		}
		if err := take(row); err != nil {
			return nil, err
		}
	}
}

// mayNotBeData is a quick look at a row's first cell, which nearly all rows pass.
func (s *sheet) mayNotBeData(first []byte) bool {
	if len(first) == 0 || string(first) == s.file.Header[0] {
		return true
	}
	switch first[0] {
	case '#', '`', '*', '-', '=', '_', ':', '+', "†"[0]:
		return true
	case 'N', 'n', 'S', 's': // Note, Source
		return len(first) > 4 && (first[1]|0x20 == 'o' || isTotal(first))
	}
	return isTotal(first)
}

// inspect deals with a row that may be a decoration, a total or a fault.
func (s *sheet) inspect(row records.Row) (isData bool, err error) {
	header := s.file.Header
	switch {
	case row.IsDecoration():
		return false, nil
	case slices.EqualFunc(row, header, func(cell []byte, name string) bool { return string(cell) == name }):
		s.secondHeader = s.file.Line()
		fallthrough
	case isFootnote(row, len(header)), s.file.Format == records.Workbook && row[:min(len(row), len(header))].Filled() == 0: // or a remark beside the table
		s.Rows.Skipped++
		return false, nil
	case !s.sawTotal && isTotal(row[slices.IndexFunc(row, func(cell []byte) bool { return len(cell) > 0 })]):
		s.sawTotal, s.heldLine = true, s.file.Line()
		for _, cell := range row {
			s.held = append(s.held, bytes.Clone(cell))
		}
		return false, nil
	}
	return true, s.checkWidth(row)
}

func (s *sheet) checkWidth(row records.Row) error {
	header := s.file.Header
	switch {
	case len(row) < len(header) && slices.ContainsFunc(header[len(row):], func(name string) bool { return name != "" }):
		return s.here().errorf("the row has %s but the header has %d: complete it, or remove it if it is a note; if it is the last, the file may be truncated", plural(int64(len(row)), "field"), len(header))
	case len(row) > len(header) && row[len(header):].Filled() > 0 && s.file.Format == records.Text:
		return s.here().errorf("the row has %d fields but the header has %d: put quotes around any value that holds a %q", len(row), len(header), s.file.Separator)
	}
	return nil
}

// release takes the row that was held back, since it was not the last.
func (s *sheet) release(take func(records.Row) error) error {
	row := s.held
	s.pinned, s.held, s.heldLine = s.heldLine, nil, 0
	defer func() { s.pinned = 0 }()
	if err := s.checkWidth(row); err != nil {
		return err
	}
	return take(row)
}

// finish requires some rows of data, and takes the checksum if one is wanted.
func (s *sheet) finish(checksum bool) (err error) {
	if s.Rows.Read == 0 {
		return s.at.errorf("there is a header but no rows of data")
	}
	if checksum {
		if s.SHA256, err = s.source.checksum(); err != nil {
			return s.at.wrap(err)
		}
	}
	return nil
}
