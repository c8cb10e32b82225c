package ivbounds_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/ivbounds/ivbounds"

// floors lists the packages from the bottom up. A package imports only from
// lower floors, and from its own subfolders, which share its floor.
var floors = [][]string{
	{"option", "internal/columnar", "internal/parallel", "internal/plain", "internal/polytope"},
	{"table", "lp", "query", "."},
	{"input", "dag"},
	{"scm"},
	{"response"},
	{"bounds", "polynomial"},
	{"infer"},
	{"effect"},
	{"iv"},
	{"trials"},
	{"report/chart"},
	{"report/page"},
	{"report"},
	{"cmd/ivbounds"},
	{"benchmarks"},
}

// owners names the only package that may import each of these libraries.
var owners = map[string]string{
	"github.com/xuri/excelize":         "input",
	"github.com/parquet-go/parquet-go": "input",
	"github.com/spf13/cobra":           "cmd/ivbounds",
}

func within(path, folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") }

// locate returns the entry of floors that holds pkg, and its floor, or -1.
func locate(pkg string) (home string, floor int) {
	for floor, homes := range floors {
		if i := slices.IndexFunc(homes, func(home string) bool { return within(pkg, home) }); i >= 0 {
			return homes[i], floor
		}
	}
	return "", -1
}

func TestPackagesImportOnlyFromLowerFloors(t *testing.T) {
	err := filepath.WalkDir(".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && file != "." && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")):
			return filepath.SkipDir
		case strings.HasSuffix(file, ".go") && !strings.HasSuffix(file, "_test.go"):
			checkImports(t, file)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// checkImports reads the file itself, so that build tags hide nothing.
func checkImports(t *testing.T, file string) {
	home, floor := locate(filepath.ToSlash(filepath.Dir(file)))
	if floor < 0 {
		t.Errorf("%s is on no floor; add its package to floors", file)
		return
	}
	parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
	if err != nil {
		t.Fatal(err)
	}
	for _, spec := range parsed.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		for library, owner := range owners {
			if within(imported, library) && home != owner && home != "benchmarks" {
				t.Errorf("%s imports %s, which only %s may", file, imported, owner)
			}
		}
		if !within(imported, module) {
			continue
		}
		pkg := filepath.ToSlash(filepath.Clean("." + strings.TrimPrefix(imported, module)))
		if otherHome, otherFloor := locate(pkg); otherHome != home && otherFloor >= floor {
			t.Errorf("%s imports %s, which is not on a lower floor", file, pkg)
		}
	}
}
