package effect_test

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

func TestNumbersSurviveJSON(t *testing.T) {
	numbers := []effect.Number{effect.Number(math.NaN()), effect.Number(math.Inf(-1)), effect.Number(math.Inf(1)), effect.Number(math.Copysign(0, -1)), 0.1}
	text, err := json.Marshal(numbers)
	if want := `[null,"-inf","inf",0,0.1]`; err != nil || string(text) != want {
		t.Fatalf("got %s, %v; want %s", text, err, want)
	}
	var back []effect.Number
	if err := json.Unmarshal(text, &back); err != nil {
		t.Fatal(err)
	}
	for i, a := range back {
		for j, b := range numbers {
			if a.Matches(b) != (i == j) {
				t.Errorf("%v matches %v: %v", a, b, i != j)
			}
		}
	}
}

func TestEntryOfARejectedModel(t *testing.T) {
	data, _ := table.FromCounts(table.Binary, 90, 5, 3, 2, 5, 90, 2, 3)
	program, err := bounds.New(bounds.Problem{Table: data})
	if err != nil {
		t.Fatal(err)
	}
	question, _ := query.Parse("E[Y(X=1) - Y(X=0)]", nil)
	bounder := effect.NewBounder(program, effect.EntryOptions{Interval: infer.Exact, Certificate: true})
	entry, err := bounder.Bound(t.Context(), question)
	if err != nil {
		t.Fatal(err)
	}
	text, _ := json.Marshal(entry)
	for _, want := range []string{`"status":"incompatible","lower":null,"upper":null,"fitted":{`, `"level":0.95,"lower":null,"upper":null}`} {
		if !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %s", text, want)
		}
	}
	if notes := bounder.Notes(); len(notes) != 1 || notes[0].Code != "interval-empty" {
		t.Errorf("got the notes %v", notes)
	}
	if err := entry.Verify(program, question); err != nil {
		t.Error(err)
	}
}

func TestBoundsPastTheLargestNumberAreRefused(t *testing.T) {
	data, _ := table.FromCounts(table.Binary, 9, 1, 0, 0, 1, 1, 2, 8)
	program, err := bounds.New(bounds.Problem{Table: data})
	if err != nil {
		t.Fatal(err)
	}
	question, _ := query.Parse("1e400 * E[Y(X=1)]", nil)
	if entry, err := effect.NewBounder(program, effect.EntryOptions{}).Sharp(t.Context(), question); err == nil {
		t.Errorf("got %v", entry.Span)
	}
}

func TestLikelihoodOnAThinTableIsNoted(t *testing.T) {
	for scale, want := range map[int64]int{1: 1, 10: 0} {
		data := must(table.FromCounts(table.Binary, 5*scale, 2*scale, scale, scale, scale, scale, 2*scale, 5*scale))
		bounder := effect.NewBounder(must(bounds.New(bounds.Problem{Table: data})), effect.EntryOptions{Interval: infer.Likelihood})
		must(bounder.Bound(t.Context(), must(query.Parse(ace, nil))))
		if notes := bounder.Notes(); len(notes) != want {
			t.Errorf("%d an arm: got the notes %v", 9*scale, notes)
		}
	}
}
