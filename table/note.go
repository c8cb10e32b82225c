package table

import (
	"fmt"
	"slices"
)

// A Note is a remark on data or on a result. Programs may rely on its code, not on its text.
type Note struct {
	Code string `json:"code"`
	Text string `json:"text"`
}

// Notes is a list of remarks, in which none stands twice.
type Notes []Note

// Add appends the notes that the list lacks.
func (n *Notes) Add(notes ...Note) {
	for _, note := range notes {
		if !slices.Contains(*n, note) {
			*n = append(*n, note)
		}
	}
}

// Addf is [Notes.Add] for one note, formatted as by [fmt.Sprintf].
func (n *Notes) Addf(code, format string, args ...any) {
	n.Add(Note{Code: code, Text: fmt.Sprintf(format, args...)})
}

// Has reports whether any note has this code.
func (n Notes) Has(code string) bool {
	return slices.ContainsFunc(n, func(note Note) bool { return note.Code == code })
}
