package records

import (
	"errors"
	"io"
	"slices"
)

const (
	maxTitles   = 100  // rows searched for the header
	previewRows = 1000 // rows kept as a preview
)

// A heading is a candidate for a table's header.
type heading struct {
	names  []string
	index  int // rows before it, empty ones included
	titles int
	score  int
	width  int  // names that are not empty
	fits   bool // whether the next row has a field for each name
}

// beats prefers the heading that names more of the wanted columns. When none
// is named, the widest is the one to quote in the message.
func (h heading) beats(other heading) bool {
	switch {
	case h.score != other.score:
		return h.score > other.score
	case h.fits != other.fits:
		return h.fits
	}
	return h.score == 0 && h.width > other.width
}

// findHeading returns the likeliest header among the first rows. Its names are
// nil if every row is empty.
func findHeading(r Reader, score func([]string) int) (heading, error) {
	var candidates []heading
	var failure error
	for index := 0; len(candidates) <= maxTitles; index++ {
		row, err := r.Next()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				failure = err
			}
			break
		}
		if row.IsDecoration() {
			continue
		}
		if n := len(candidates); n > 0 {
			above := &candidates[n-1]
			above.fits = above.width > 1 && len(row) >= above.width && row.Filled() <= len(above.names)+1
		}
		names := row.Strings()
		candidates = append(candidates, heading{names: names, index: index, titles: len(candidates), score: score(names), width: row.Filled()})
	}
	if len(candidates) == 0 {
		return heading{}, failure
	}
	best := candidates[0]
	for _, h := range candidates[1:] {
		lowerHalf := h.score > 1 && h.score == best.score && h.titles == best.titles+1 // of a header in two rows
		if lowerHalf || h.beats(best) {
			best = h
		}
	}
	return best, nil
}

// IsDecoration reports whether a row is empty or a ruled line, as in a Markdown table.
func (r Row) IsDecoration() bool {
	strokes := 0
	for _, field := range r {
		for _, c := range field {
			switch c {
			case '-', '=', '_':
				strokes++
			case ':', '+':
			default:
				return false
			}
		}
	}
	return strokes >= 3*r.Filled()
}

// begin adopts a heading, given two readers at the top of the table: one to
// preview it and one to read it.
func (f *File) begin(h heading, preview, rows Reader) error {
	f.Header, f.Titles, f.Reader = h.names, h.titles, rows
	for range h.index + 1 {
		if _, err := rows.Next(); err != nil {
			return err
		}
		if _, err := preview.Next(); err != nil {
			return err
		}
	}
	for range previewRows {
		row, err := preview.Next()
		if err != nil {
			break // reading proper will meet the fault, and knows its line
		}
		if !row.IsDecoration() {
			f.Preview = append(f.Preview, row.Strings())
		}
	}
	return nil
}

// hasRowNames recognises R's write.table, which leaves the first column, of
// distinct row names, out of the header.
func (f *File) hasRowNames() bool {
	names := make(map[string]bool)
	for _, row := range f.Preview {
		if len(row) != len(f.Header)+1 || names[row[0]] {
			return false
		}
		names[row[0]] = true
	}
	return slices.ContainsFunc(f.Preview, func(row []string) bool { return row[len(row)-1] != "" })
}
