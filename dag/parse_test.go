package dag_test

import (
	"encoding/xml"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/dag"
)

const exported = `dag {
bb="0,0,1,1"
"Blood pressure" [exposure,pos="0.2,-0.5"]
Stroke [outcome,pos="0.8,0.5"]
U [latent,pos="0.5,0.1"]
age [adjusted,pos="0.5,0.9"]
"Blood pressure" -> Stroke [pos="0.5,0.4"]
U -> "Blood pressure"
age <-> Stroke
}
`

func TestParseEdges(t *testing.T) {
	for text, want := range map[string]string{
		exported: `["Blood pressure" -> Stroke U -> "Blood pressure" Stroke <-> age]`,
		"a -> b [beta=-.5]\nb -> c [beta=1e+3, pos=1,2]": "[a -> b b -> c]",
		"{a b} -> c":                                   "[a -> c b -> c]",
		"dag -> b":                                     "[dag -> b]",
		"dag { c -> x, y; x -> y }":                    "[c -> x c -> y x -> y]",
		"dag { a, b -> c, d }":                         "[a -> c a -> d b -> c b -> d]",
		"dag { a, b <- c -> d,\n e }":                  "[c -> a c -> b c -> d c -> e]",
		"dag { a -> b, c -> d, }":                      "[a -> b c -> d]",
		"dag { a, b, c, a -> b, b -> c, c [outcome] }": "[a -> b b -> c]",
		"dag{a->b<-c<->d}":                             "[a -> b c -> b c <-> d]",
		"dag { {a b} -> {c, d} }":                      "[a -> c a -> d b -> c b -> d]",
		"dag { a -> {b -> c} }":                        "[a -> b a -> c b -> c]",
		"dag { a -> b a -> b; b <- a }":                "[a -> b]",
		"dag { follow-up->bp_0.1-x }":                  `["follow-up" -> "bp_0.1-x"]`,
		`dag { "a \"b\"" -> "c\d" }`:                   `["a \"b\"" -> "c\\d"]`,
		"strict DAG G { Größe -> 体重 };":                "[Größe -> 体重]",
		"\ufeff# c\rdag {\r\na -> b // d\n}":           "[a -> b]",
		"\xff\xfed\x00a\x00g\x00{\x00a\x00}\x00":       "[]",
	} {
		g, err := dag.Parse("g.dag", []byte(text))
		if err != nil {
			t.Errorf("%q: %v", text, err)
		} else if got := fmt.Sprint(g.Edges()); got != want {
			t.Errorf("%q has edges %s, want %s", text, got, want)
		}
	}
}

func TestParseMarks(t *testing.T) {
	got := parse(`X [e]; {U V} [Latent]; Y [color=red; outcome] [levels="3"]; W [unobserved=true]
		A, B [adjusted, unit="mmHg", eps=1]; S [s]; A -> S [a=0.5, dashed]`).Nodes()
	want := []dag.Node{{Name: "X", Exposure: true}, {Name: "U", Latent: true}, {Name: "V", Latent: true}, {Name: "Y", Outcome: true, Levels: 3}, {Name: "W", Latent: true},
		{Name: "A", Adjusted: true}, {Name: "B", Adjusted: true}, {Name: "S", Selected: true}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestParseErrors(t *testing.T) {
	wide := ""
	for i := range 1500 {
		wide += fmt.Sprint(" v", i)
	}
	for text, want := range map[string]string{
		"":                                     "g.dag:1: found no edge",
		"Z,X,Y\n0,1,1":                         "found no edge",
		"a -> b }":                             "closes nothing",
		"dag a -> b":                           "expected '{'",
		"digraph G { a -> b }":                 "expected dag, found digraph",
		"dag { c -> x, y, x -> y }":            "commas could separate",
		"dag {\n U [latnet] }":                 "g.dag:2: unknown attribute latnet; did you mean latent?",
		"dag { U [hidden] }":                   "did you mean latent?",
		"dag { U [observed=0] }":               "unknown attribute observed",
		"dag { U [type=unobserved] }":          "did you mean latent?",
		"dag { U [secret] }":                   "unknown attribute secret",
		"dag { U [recorded=no] }":              "unknown attribute recorded",
		"dag { Y [level=3] }":                  "did you mean levels?",
		"dag { a -> b [dir=both] }":            "write ->, <- or <->",
		"pdag { a -- b }":                      "expected dag, found pdag",
		"dag {\n a -- b }":                     "g.dag:2: '-' does not start an edge",
		"dag { a- > b }":                       "does not start an edge",
		"dag { a → b }":                        "write ->",
		"dag {\n\n a -> }":                     "g.dag:3: expected a variable, found '}'",
		"dag { a -> b\n\n":                     "g.dag:1: this '{' is never closed",
		"dag { a } b":                          "after the diagram's closing",
		"dag { \"a -> b\n}":                    "not closed",
		"dag { “a” }":                          "straight double quotes",
		"dag { caf\xe9 }":                      "UTF-8",
		`dag { "" }`:                           "cannot name a variable",
		"dag { }":                              "no variables",
		"dag { U -> X [latent] }":              "describes a variable, not an edge",
		"dag { U [latent=false] }":             "takes no value",
		"dag { Y [levels=2.5] }":               "whole number",
		"dag { Y [levels=2] Y [levels=3] }":    "both 2 and 3",
		"dag { a <-> a }":                      "to itself",
		"dag { z -> a -> b -> c -> a c->d }":   "cycle, a -> b -> c -> a;",
		"dag { a -> a }":                       "cycle, a -> a;",
		"dag " + strings.Repeat("{", 1e6):      "nest more than",
		"dag {{" + wide + "}->{" + wide + "}}": "edges, the limit",
	} {
		if _, err := dag.Parse("g.dag", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got error %v, want %q", text, err, want)
		}
	}
}

// FuzzParse checks that what parses also prints, draws and reads back the same.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{exported, "dag{a->b<-c<->d}", `dag { {a-b "<c>\\"} -> {d -> e} [x=y] d [levels=3] }`, "dag{a->b->a}"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		g, err := dag.Parse("g.dag", text)
		if cycle, ok := errors.AsType[*dag.CycleError](err); ok && cycle.Cycle[0] != cycle.Cycle[len(cycle.Cycle)-1] {
			t.Fatalf("%v is not a cycle", cycle.Cycle)
		}
		if err != nil {
			return
		}
		again, err := dag.Parse("printed", []byte(g.String()))
		if err != nil || !slices.Equal(again.Nodes(), g.Nodes()) || !slices.Equal(again.Edges(), g.Edges()) {
			t.Fatalf("%v reads back as %v, %v", g, again, err)
		}
		svg, err := g.SVG()
		if err != nil {
			return
		}
		var drawing struct {
			Labels []string `xml:"text"`
		}
		if err := xml.Unmarshal([]byte(svg), &drawing); err != nil || len(drawing.Labels) != len(g.Nodes()) {
			t.Fatalf("%d labels and error %v in %s", len(drawing.Labels), err, svg)
		}
		if strings.Contains(svg, "NaN") && !strings.Contains(g.String(), "NaN") {
			t.Fatalf("a point is undefined in %s", svg)
		}
	})
}
