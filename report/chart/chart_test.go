package chart

import (
	"bytes"
	"encoding/xml"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestTextKeepsEachValueOnItsSideOfAMark(t *testing.T) {
	got := Forest{Marks: []Mark{{Label: "no effect"}}, Rows: []Row{
		{Label: "wide", Value: &Span{-0.5, 0.5}, Interval: &Span{-1, 1}},
		{Label: "above", Value: &Span{1e-6, 1e-6}},
		{Label: "open", Value: &Span{math.Inf(-1), -1e-6}},
	}}.Text(38)
	want := `wide    ├──────███████████████──────┤
above                 ┊●
open   <██████████████┊
       ─┬─────────────┬─────────────┬─
       -1             0             1
       ██ bounds   ● estimate
       ├─┤ confidence interval
       ┊ no effect`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestTicksAreRound(t *testing.T) {
	for want, a := range map[string]axis{
		"-0.2 -0.1 0 0.1 0.2 0.3": {low: -0.2, high: 0.3},
		"0 20 40 60 80 100":       {low: 0, high: 100},
		"50 100 200 500 1000":     {low: 40, high: 1500, log: true},
	} {
		var labels []string
		for _, tick := range a.ticks(8) {
			labels = append(labels, tick.label)
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("got ticks %s, want %s", got, want)
		}
	}
}

func TestBoundsAreDrawnAgainstTheirTicks(t *testing.T) {
	var s scene
	Forest{Rows: []Row{{Value: &Span{0.2, 0.6}, Interval: &Span{0, 1}}}}.draw(&s)
	tickAt := func(label string) float64 {
		return s.texts[slices.IndexFunc(s.texts, func(t text) bool { return t.words == label })].at.x
	}
	bar := s.shapes[slices.IndexFunc(s.shapes, func(s shape) bool { return s.colour == blue })].points
	if math.Abs(bar[0].x-tickAt("0.2")) > 1e-9 || math.Abs(bar[1].x-tickAt("0.6")) > 1e-9 {
		t.Errorf("the bar %v does not run from the tick at 0.2 to that at 0.6", bar)
	}
}

func TestStepsHoldUntilTheNextTimeAndCountsStandUnderTheirTicks(t *testing.T) {
	var s scene
	survival := []float64{1, 0.6, 0.2}
	Lines{
		Steps: true, YRange: &Span{0, 1},
		Ribbons: []Ribbon{{X: []float64{0, 30, 80}, Lower: survival, Upper: survival}},
		AtRisk:  AtRisk{Times: []float64{0, 30, 30.1}, Rows: []AtRiskRow{{"Placebo", []int{512, 307, 306}}}},
	}.draw(&s)
	at := map[string]point{}
	for _, text := range s.texts {
		at[text.words] = point{text.at.x, text.at.y - toBaseline}
	}
	line := s.shapes[slices.IndexFunc(s.shapes, func(s shape) bool { return s.colour == blue && s.width > 0 })].points
	for i, want := range []point{{at["30"].x, at["1.0"].y}, {at["30"].x, at["0.6"].y}, {at["80"].x, at["0.6"].y}} {
		if got := line[i+1]; math.Hypot(got.x-want.x, got.y-want.y) > 1e-9 {
			t.Errorf("corner %d is at %v, want %v", i+1, got, want)
		}
	}
	if _, crowded := at["306"]; at["307"].x != at["30"].x || crowded {
		t.Errorf("the counts are misplaced in %v", at)
	}
}

// awkwardCharts returns one chart of each kind, with values and labels at their extremes.
func awkwardCharts(random *rand.Rand) []Chart {
	awkward := []float64{0, 0, 1, 1 + 1e-15, -0.3, 0.5, 1e-13, 1e12, math.NaN(), math.Inf(1), math.Inf(-1)}
	value := func() float64 { return awkward[random.IntN(len(awkward))] }
	values := func() []float64 { return []float64{value(), value(), value()}[:random.IntN(4)] }
	label := strings.Repeat([]string{"", "<é&> ", "W"}[random.IntN(3)], 1+random.IntN(80))
	marks := []Mark{{value(), label}, {value(), label}}
	curves := []Curve{{label, values(), values()}}
	return []Chart{
		Forest{Axis: label, Marks: marks, Rows: []Row{{label, &Span{value(), value()}, &Span{value(), value()}}, {}}},
		Lines{XAxis: label, YAxis: label, XMarks: marks, YMarks: marks, Curves: curves, LogX: random.IntN(2) == 0,
			Bands: []Band{{label, values(), values(), values()}}},
		Lines{Steps: true, YRange: &Span{value(), value()}, Ribbons: []Ribbon{{label, values(), values(), values(), values(), values()}},
			AtRisk: AtRisk{values(), []AtRiskRow{{label, []int{123456789, 0}}}}},
		Bars{Parts: []string{label, label}, Rows: []Bar{{label, values()}}},
		Density{Curves: curves, Marks: marks},
	}
}

func TestEverythingStaysOnThePage(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		for _, c := range awkwardCharts(random) {
			s := scene{height: margin}
			c.draw(&s)
			var points []point
			for _, shape := range s.shapes {
				points = append(points, shape.points...)
			}
			for _, text := range s.texts {
				width := textWidth(text.words)
				points = append(points, point{text.at.x - text.anchor*width, text.at.y}, point{text.at.x + (1-text.anchor)*width, text.at.y})
			}
			for _, p := range points {
				if inside := p.x >= 0 && p.x <= sceneWidth && p.y >= 0 && p.y <= s.height; !inside {
					t.Fatalf("%v is off the page in %+v", p, c)
				}
			}
			if forest, ok := c.(Forest); ok && !strings.Contains(forest.Text(random.IntN(100)), "─") {
				t.Fatalf("no axis in the text of %+v", c)
			}
		}
	}
}

func TestFilesAreWellFormedAndRepeatable(t *testing.T) {
	for _, c := range awkwardCharts(rand.New(rand.NewPCG(5, 6))) {
		for _, format := range Formats {
			var first, second bytes.Buffer
			for _, w := range []io.Writer{&first, &second} {
				if err := Write(w, c, "Dose ≥ 80 µg <b>", format); err != nil {
					t.Fatal(err)
				}
			}
			if !bytes.Equal(first.Bytes(), second.Bytes()) {
				t.Errorf("%T as %s differs from one drawing to the next", c, format)
			}
			checkFile(t, first.Bytes(), format)
		}
	}
}

func checkFile(t *testing.T, file []byte, format Format) {
	t.Helper()
	switch format {
	case SVG:
		var svg struct {
			Texts []string `xml:"text"`
		}
		if err := xml.Unmarshal(file, &svg); err != nil || svg.Texts[0] != "Dose ≥ 80 µg <b>" {
			t.Errorf("SVG has texts %q, error %v", svg.Texts, err)
		}
	case PNG:
		if config, err := png.DecodeConfig(bytes.NewReader(file)); err != nil || config.Width != 1920 {
			t.Errorf("PNG is %d wide, error %v", config.Width, err)
		}
	case PDF:
		if !bytes.HasPrefix(file, []byte("%PDF-")) || !bytes.HasSuffix(file, []byte("%%EOF\n")) {
			t.Error("the PDF is incomplete")
		}
	}
}

func TestWhatCannotBeDrawnIsRefusedWithARemedy(t *testing.T) {
	foreign, tall := Forest{Rows: []Row{{Label: "高"}}}, Forest{Rows: make([]Row, 300)}
	for _, c := range []struct {
		chart  Chart
		format Format
	}{{foreign, PNG}, {foreign, PDF}, {tall, PNG}} {
		if err := Write(io.Discard, c.chart, "", c.format); err == nil || !strings.Contains(err.Error(), "as SVG") {
			t.Errorf("%s: got %v, want advice to use SVG", c.format, err)
		}
		if err := Write(io.Discard, c.chart, "", SVG); err != nil {
			t.Error(err)
		}
	}
}
