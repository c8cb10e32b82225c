package plain

import (
	"slices"
	"testing"
)

func TestPrintable(t *testing.T) {
	for raw, want := range map[string]string{
		"Zürich ≥ 高":  "Zürich ≥ 高",
		"two\nlines":  "two lines",
		"\x1b[31mred": `\x1b[31mred`,
		"a\u202eb":    `a\u202eb`,
		"a\xffb":      `a\ufffdb`,
	} {
		if got := Printable(raw); got != want {
			t.Errorf("Printable(%q) = %q, want %q", raw, got, want)
		}
	}
}

func TestOnlyFitBreaksWords(t *testing.T) {
	const words = "a b 高用量群 c"
	if got, want := Wrap(words, 5, Columns), []string{"a b", "高用量群", "c"}; !slices.Equal(got, want) {
		t.Errorf("Wrap gave %q, want %q", got, want)
	}
	if got, want := Fit(words, 5, Columns), []string{"a b", "高用", "量群", "c"}; !slices.Equal(got, want) {
		t.Errorf("Fit gave %q, want %q", got, want)
	}
}
