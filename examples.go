// Package ivbounds holds the classic trials, models and diagrams that come with
// the command. The analysis itself starts in package iv.
package ivbounds

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// The examples are the very files that the tests and the manual use.
//
//go:embed testdata
var files embed.FS

// Kind says what an example's file holds.
type Kind string

// The kinds of example.
const (
	Trial   Kind = "trial"   // a CSV table, for package input
	Model   Kind = "model"   // a structural causal model, for package scm
	Diagram Kind = "diagram" // dagitty text, for package dag
)

// Example is a built-in file.
type Example struct {
	Name  string
	Kind  Kind
	File  string // its path in the repository
	About string // what it shows, and whose it is
	Text  string
}

// Examples lists the trials, then the models, then the diagrams. A name carries
// its file's extension only if an earlier example has the bare name.
func Examples() []Example {
	var examples []Example
	for _, shelf := range []struct {
		kind    Kind
		pattern string
		about   func(Example) string
	}{
		{Trial, "testdata/*.csv", catalogueEntry},
		{Model, "testdata/models/*.scm", openingComment},
		{Diagram, "testdata/diagrams/*.dag", openingComment},
	} {
		paths, _ := fs.Glob(files, shelf.pattern) // the patterns are well formed
		for _, file := range paths {
			name := spelling(path.Base(file))
			e := Example{Name: strings.TrimSuffix(name, path.Ext(name)), Kind: shelf.kind, File: file, Text: read(file)}
			if slices.ContainsFunc(examples, func(earlier Example) bool { return earlier.Name == e.Name }) {
				e.Name = name
			}
			e.About = shelf.about(e)
			examples = append(examples, e)
		}
	}
	return examples
}

// FindExample returns the example with the given name or file name. Case does
// not matter, and an underscore is as good as a hyphen.
func FindExample(name string) (Example, error) {
	var names []string
	for _, e := range Examples() {
		if wanted := spelling(name); wanted == e.Name || wanted == spelling(path.Base(e.File)) {
			return e, nil
		}
		names = append(names, e.Name)
	}
	return Example{}, fmt.Errorf("there is no example called %q; choose from %s", name, strings.Join(names, ", "))
}

func spelling(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", "-") }

func read(file string) string {
	text, _ := files.ReadFile(file) // an embedded file that is listed can be read
	return string(text)
}

// catalogueEntry finds a trial in the table of testdata/README.md, whose first
// columns are the file, what it shows, and the study.
func catalogueEntry(e Example) string {
	for line := range strings.Lines(read("testdata/README.md")) {
		cells := strings.Split(line, "|")
		if len(cells) > 4 && strings.Contains(cells[1], "`"+path.Base(e.File)+"`") {
			shows, study := strings.TrimSpace(cells[2]), strings.TrimSpace(cells[3])
			return strings.NewReplacer("`", "", "*", "").Replace(shows + " (" + study + ")")
		}
	}
	return ""
}

func openingComment(e Example) string {
	line, _, _ := strings.Cut(e.Text, "\n")
	if comment := strings.TrimLeft(line, "#/"); comment != line {
		return strings.TrimSpace(comment)
	}
	return ""
}
