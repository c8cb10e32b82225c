package input_test

import (
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/input"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/table"
)

func read(t testing.TB, content string, options input.Options) (*input.Data, error) {
	return input.Read(t.Context(), input.Stream("t.csv", strings.NewReader(content)), options)
}

func mustRead(t *testing.T, content string, options input.Options) *input.Data {
	t.Helper()
	data, err := read(t, content, options)
	must(t, err)
	return data
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// spelled is an error's message as the command shows it.
func spelled(err error) string {
	return option.Spell(err.Error(), func(name string) string { return "--" + name })
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", words)
	}
	for _, word := range words {
		if !strings.Contains(spelled(err), word) {
			t.Errorf("the error lacks %q: %v", word, err)
		}
	}
}

// weights lists a table's cells in order, with missing ones marked by "?".
func weights(t *table.Table) string {
	var cells []string
	for c := range t.Cells() {
		text := t.Weight(c).RatString()
		if c.X == table.Missing || c.Y == table.Missing {
			text = "?" + text
		}
		cells = append(cells, text)
	}
	return strings.Join(cells, " ")
}

// lines lets a test write a file on one line, with " / " between its rows.
func lines(text string) string { return strings.ReplaceAll(text, " / ", "\n") + "\n" }

func files(o input.FileOptions) input.Options { return input.Options{FileOptions: o} }
