package records

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
)

// maxSharedText is the most text that a workbook's table of strings may hold.
const maxSharedText = 1 << 30

// A workbook is an .xlsx archive. Its sheets are streamed from their XML, which
// is many times faster than a spreadsheet library and costs nothing at start-up.
type workbook struct {
	archive *zip.Reader
	sheets  []sheet
	shared  [][]byte
}

type sheet struct {
	Name  string `xml:"name,attr"`
	State string `xml:"state,attr"`
	ID    string `xml:"id,attr"`
	part  string
}

func badWorkbook(cause error) error {
	return fmt.Errorf("this is not a whole .xlsx workbook (%w): it may be truncated, or another kind of zip file; save it again as .xlsx or CSV", cause)
}

func (f *File) openWorkbook(disk io.ReaderAt, size int64, options Options) error {
	book, err := readWorkbook(disk, size)
	if err != nil {
		return badWorkbook(err)
	}
	chosen, h, err := book.choose(options)
	if err != nil {
		return err
	}
	preview, err := book.rows(chosen)
	if err != nil {
		return err
	}
	rows, err := book.rows(chosen)
	if err != nil {
		return err
	}
	preview.width, rows.width = len(h.names), len(h.names)
	f.Sheet = chosen.Name
	f.use = func(columns []int) error {
		rows.used, rows.headerLine = columns, rows.line
		return nil
	}
	return f.begin(h, preview, rows)
}

func readWorkbook(disk io.ReaderAt, size int64) (*workbook, error) {
	archive, err := zip.NewReader(disk, size)
	if err != nil {
		return nil, err
	}
	book := &workbook{archive: archive}
	var contents struct {
		Sheets []sheet `xml:"sheets>sheet"`
	}
	var links struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Type   string `xml:",attr"`
			Target string `xml:",attr"`
		}
	}
	if err := book.unmarshal("xl/workbook.xml", &contents); err != nil {
		return nil, err
	}
	if err := book.unmarshal("xl/_rels/workbook.xml.rels", &links); err != nil {
		return nil, err
	}
	book.sheets = contents.Sheets
	for _, link := range links.Relationship {
		part, absolute := strings.CutPrefix(link.Target, "/")
		if !absolute {
			part = path.Join("xl", part)
		}
		if i := slices.IndexFunc(book.sheets, func(s sheet) bool { return s.ID == link.ID }); i >= 0 {
			book.sheets[i].part = part
		}
		if path.Base(link.Type) == "sharedStrings" {
			if err := book.readShared(part); err != nil {
				return nil, err
			}
		}
	}
	return book, nil
}

func (b *workbook) unmarshal(part string, into any) error {
	r, err := b.archive.Open(part)
	if err != nil {
		return err
	}
	defer r.Close()
	return xml.NewDecoder(io.LimitReader(r, maxRecord)).Decode(into)
}

func (b *workbook) readShared(part string) error {
	r, err := b.archive.Open(part)
	if err != nil {
		return err
	}
	defer r.Close()
	const overhead = 24 // of a slice
	for tags, size := newTagReader(r), 0; size <= maxSharedText; {
		if err := tags.next(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if tags.opens("si") {
			text, _, err := tags.content(nil, "si")
			if err != nil {
				return err
			}
			b.shared, size = append(b.shared, text), size+len(text)+overhead
		}
	}
	return fmt.Errorf("its text is past the limit of %d MB", maxSharedText>>20)
}

// choose finds the sheet that was asked for, or the one visible sheet that
// names the most wanted columns.
func (b *workbook) choose(options Options) (chosen sheet, best heading, err error) {
	var all, tied []string
	for _, s := range b.sheets {
		all = append(all, s.Name)
		if options.Sheet != "" && !strings.EqualFold(strings.TrimSpace(s.Name), strings.TrimSpace(options.Sheet)) ||
			options.Sheet == "" && s.State != "" && s.State != "visible" {
			continue
		}
		rows, err := b.rows(s)
		if err != nil {
			return chosen, best, err
		}
		h, err := findHeading(rows, options.Score)
		switch {
		case err != nil:
			return chosen, best, err
		case h.names == nil && options.Sheet != "":
			return chosen, best, fmt.Errorf("sheet %q is empty: name another with --sheet", s.Name)
		case h.names == nil:
		case tied == nil || h.score > best.score:
			chosen, best, tied = s, h, []string{s.Name}
		case h.score == best.score:
			tied = append(tied, s.Name)
		}
	}
	switch {
	case len(tied) > 1:
		err = fmt.Errorf("the data could be on any of the sheets %q: name one with --sheet", tied)
	case tied == nil && options.Sheet != "":
		err = fmt.Errorf("there is no sheet %q: give --sheet one of %q", options.Sheet, all)
	case tied == nil:
		err = errEmpty
	}
	return chosen, best, err
}

func (b *workbook) rows(s sheet) (*sheetReader, error) {
	r, err := b.archive.Open(s.part)
	if err != nil {
		return nil, badWorkbook(err)
	}
	return &sheetReader{tags: newTagReader(r), shared: b.shared}, nil
}
