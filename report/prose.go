package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/report/page"
	"github.com/ivbounds/ivbounds/table"
)

// This file has the small pieces of prose and layout that reports of every kind share.

func andList(words []string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return strings.Join(words, "")
}

func sentenceCase(text string) string {
	if text != "" && text[0] >= 'a' && text[0] <= 'z' {
		return strings.ToUpper(text[:1]) + text[1:]
	}
	return text
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// sentences joins those that are not empty.
func sentences(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), " ")
}

// footnotes makes one of each text that is not empty.
func footnotes(texts ...string) (notes []page.Text) {
	for _, text := range texts {
		if text != "" {
			notes = append(notes, page.Words(text))
		}
	}
	return notes
}

// listOf is no block at all for an empty list.
func listOf(items page.List) page.Block {
	if len(items) == 0 {
		return nil
	}
	return items
}

// withoutBlankColumns drops the columns that have no heading.
func withoutBlankColumns(t page.Table) page.Table {
	for i, row := range t.Rows {
		t.Rows[i] = withoutBlanks(t.Columns, row)
	}
	t.Columns = withoutBlanks(t.Columns, t.Columns)
	return t
}

// withoutBlanks removes from a row, in place, the cells of the columns that have no name.
func withoutBlanks[Cell any](columns []string, row []Cell) []Cell {
	kept := row[:0]
	for i, cell := range row {
		if columns[i] != "" {
			kept = append(kept, cell)
		}
	}
	return kept
}

// noteTexts lists some notes, each once.
func noteTexts(lists ...table.Notes) page.Notes {
	var notes table.Notes
	notes.Add(slices.Concat(lists...)...)
	var texts page.Notes
	for _, note := range notes {
		texts = append(texts, page.Words(note.Text))
	}
	return texts
}
