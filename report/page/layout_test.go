package page

import (
	"io"
	"math"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/internal/plain"
	"github.com/ivbounds/ivbounds/report/chart"
)

type layout func(io.Writer, *Document, Options) error

func laidOut(t *testing.T, write layout, d *Document, o Options) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out, d, o); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func sample() *Document {
	bounds := Table{Columns: []string{"Target", "Bounds", "Assumes"}}
	bounds.Add("effect", Range(-0.194623, 0.005394), "that assignment acts only through the treatment")
	bounds.Add("ITT", 0.00258)
	d := New("Title", Answerf("At most %v.", Upper(0.005394)), Heading("Results"), bounds, Notes{}, Brief{Paragraphf("In short.")})
	d.AddFull(Heading("Methods"))
	return d
}

func TestTextLayout(t *testing.T) {
	want := `Title

At most 0.0054.

Results
  Target             Bounds  Assumes
  ──────  ─────────────────  ─────────────────────────
  effect  -0.1947 to 0.0054  that assignment acts only
                             through the treatment
  ITT                0.0026

In short.
`
	if got := laidOut(t, WriteText, sample(), Options{Digits: new(4), Width: 60}); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if got := laidOut(t, WriteText, sample(), Options{Digits: new(4), Colour: true}); !strings.Contains(got, "\x1b[1mAt most 0.0054.\x1b[0m") {
		t.Errorf("the answer is not bold in %q", got)
	}
}

func TestTextKeepsToItsWidth(t *testing.T) {
	d := sample()
	long := strings.Repeat("ξανομελίνη 高用量 ", 8)
	d.Add(Paragraphf("%s", long), Notes{Words(long)},
		Figure{Chart: chart.Forest{Rows: []chart.Row{{Label: long, Value: &chart.Span{Lower: -1, Upper: 1}}}}})
	for width := 45; width <= 120; width++ {
		for line := range strings.SplitSeq(laidOut(t, WriteText, d, Options{Digits: new(4), Width: width}), "\n") {
			if plain.Columns(line) > width {
				t.Fatalf("wider than %d: %q", width, line)
			}
		}
	}
}

func TestFullLayouts(t *testing.T) {
	o := Options{Digits: new(4), Source: Provenance{Version: "v9.8", Command: "ivbounds go", Inputs: []Input{{"a.csv", "abc123"}}}}
	for name, write := range map[string]layout{"Markdown": WriteMarkdown, "HTML": WriteHTML} {
		got := laidOut(t, write, sample(), o)
		for _, want := range []string{"-0.1947 to 0.0054", "At most 0.0054.", "Methods", "v9.8", "ivbounds go", "a.csv", "abc123"} {
			if !strings.Contains(got, want) {
				t.Errorf("%s lacks %q", name, want)
			}
		}
		if strings.Contains(got, "In short") {
			t.Errorf("%s has a block meant for the brief report", name)
		}
	}
}

func TestCSVJoinsTheMainTablesAsBareNumbers(t *testing.T) {
	first := Table{Main: true, Columns: []string{"Arm", "Bounds", "Share", "p"}}
	second := first
	first.Add("=1+1", Range(-0.194623, math.Inf(1)), Share(0.5), PValue(2e-6))
	second.Add("-2", 0.25, math.NaN())
	d := sample()
	d.Add(first, Data(second))
	want := "Arm,Bounds lower,Bounds upper,Share,p\n'=1+1,-0.1947,inf,0.5000,2e-06\n-2,0.2500,0.2500,,\n"
	if got := laidOut(t, WriteCSV, d, Options{Digits: new(4)}); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if err := WriteCSV(io.Discard, New("No table"), Options{}); err == nil {
		t.Error("a document without a table was written as CSV")
	}
}

func TestLabelsStayText(t *testing.T) {
	const label = "<u>a</u>|[b](c)\x1b[2J\u202e"
	table := Table{Caption: label, Columns: []string{label}}
	table.Add(label)
	d := New(label, Heading(label), Answerf("%s", label), List{Words(label)}, Notes{Words(label)}, table)
	drawn := New(label, append(d.Blocks, Preformatted(label),
		Figure{Caption: label, Chart: chart.Forest{Axis: label, Rows: []chart.Row{{Label: label}}, Marks: []chart.Mark{{Label: label}}}})...)
	source := Provenance{Version: "v1", Command: label, Inputs: []Input{{Name: label}}}
	for name, c := range map[string]struct{ got, forbidden string }{
		"text":     {laidOut(t, WriteText, drawn, Options{}), "\x1b \u202e"},
		"CSV":      {laidOut(t, WriteCSV, drawn, Options{}), "\x1b \u202e"},
		"HTML":     {laidOut(t, WriteHTML, drawn, Options{Source: source}), "\x1b \u202e <u>"},
		"Markdown": {laidOut(t, WriteMarkdown, d, Options{}), "\x1b \u202e <u>a< >| [b]("},
	} {
		for forbidden := range strings.SplitSeq(c.forbidden, " ") {
			if strings.Contains(c.got, forbidden) {
				t.Errorf("%s lets %q through", name, forbidden)
			}
		}
	}
}

func TestQuoting(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{spreadsheetText("-0.5"), "-0.5"},
		{spreadsheetText("+1e-3"), "+1e-3"},
		{spreadsheetText("-1+A1"), "'-1+A1"},
		{spreadsheetText("\t@SUM(A1)"), "' @SUM(A1)"},
		{RString("a\"\\\né"), `"a\"\\\U{a}\U{e9}"`},
		{markdownLine("1. one"), `1\. one`},
		{markdownLine("https://www.a.bc"), `https\://www\.a.bc`},
		{markdownLine("- one"), `\- one`},
		{markdownLine("-0.5 is low"), "-0.5 is low"},
		{fenced("```"), "````text\n```\n````"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestOneTableLeavesNoTraceOnTheNext(t *testing.T) {
	first, second := Table{Columns: []string{"A long name", "b", "c"}}, Table{Columns: []string{"Count", "Words"}}
	first.Add("x", 1, 2)
	first.Add("y", 3, 4)
	second.Add(5, "z")
	for _, write := range []layout{WriteText, WriteMarkdown} {
		want := laidOut(t, write, New("", first), Options{}) + "\n" + laidOut(t, write, New("", second), Options{})
		if got := laidOut(t, write, New("", first, second), Options{}); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}
