package report

import (
	"bytes"
	"encoding/json"
	"io"
	"iter"
	"slices"

	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/table"
)

// WriteJSON writes any result as indented JSON. The cells and the strata of an
// [iv.Result] may be very many, so it encodes those one at a time.
func WriteJSON(w io.Writer, result any) error {
	trial, ok := result.(*iv.Result)
	if !ok || trial.Table == nil || trial.Data.Cells != nil {
		return newEncoder(w, "").Encode(result)
	}
	outline := *trial
	outline.Data = trial.Data.WithCells(table.DataCount{})
	outline.Strata = trial.Strata[:min(1, len(trial.Strata))]
	var text bytes.Buffer
	if err := newEncoder(&text, "").Encode(&outline); err != nil {
		return err
	}
	rest, err := replaceList(w, text.Bytes(), indent+indent, "cells", trial.Data.AllCells())
	if err == nil && len(trial.Strata) > 0 {
		rest, err = replaceList(w, rest, indent, "strata", slices.Values(trial.Strata))
	}
	if err == nil {
		_, err = w.Write(rest)
	}
	return err
}

const indent = "  "

func newEncoder(w io.Writer, margin string) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(margin, indent)
	return encoder
}

// replaceList writes indented JSON as far as the first list with a name and a margin, and
// then some items in place of its own. It returns what follows them. No string holds a
// line break, so none can be mistaken for the list.
func replaceList[T any](w io.Writer, text []byte, margin, name string, items iter.Seq[T]) (rest []byte, err error) {
	opening := "\n" + margin + `"` + name + `": [`
	start := bytes.Index(text, []byte(opening)) + len(opening)
	end := start + bytes.Index(text[start:], []byte("\n"+margin+"]"))
	pending := bytes.NewBuffer(slices.Clip(text[:start]))
	encoder := newEncoder(pending, margin+indent)
	for item := range items {
		pending.WriteString("\n" + margin + indent)
		if err := encoder.Encode(item); err != nil {
			return nil, err
		}
		if _, err := w.Write(bytes.TrimSuffix(pending.Bytes(), []byte("\n"))); err != nil {
			return nil, err
		}
		pending.Reset()
		pending.WriteByte(',')
	}
	return text[end:], nil
}
