package input

import (
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// A value on a cut must compare equal to it, so both marks must round exactly as strconv does.
func TestNumbersRoundAsStrconvDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`-?[0-9]{1,9}(\.[0-9]{1,12})?(e-?[0-9])?`).Draw(t, "text")
		want, err := strconv.ParseFloat(text, 64)
		if err != nil {
			t.Fatal(err)
		}
		for _, mark := range []string{".", ","} {
			n := notation{mark: mark[0], fixed: true}
			if got, err := n.float([]byte(strings.ReplaceAll(text, ".", mark))); err != nil || got != want {
				t.Fatalf("with %q: got %v, %v", mark, got, err)
			}
		}
	})
}
