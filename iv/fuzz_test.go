package iv_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/ivbounds/ivbounds/iv"
)

// FuzzVerify looks for a damaged report that makes Verify panic.
func FuzzVerify(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*.json")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var r iv.Result
		if json.Unmarshal(text, &r) == nil {
			_, _ = iv.Verify(t.Context(), &r)
		}
	})
}
