package bounds_test

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/ivbounds/ivbounds/bounds"
)

func TestNumbersSurviveJSON(t *testing.T) {
	numbers := []bounds.Number{bounds.Number(math.NaN()), bounds.Number(math.Inf(-1)), bounds.Number(math.Inf(1)), bounds.Number(math.Copysign(0, -1)), 0.1}
	text, err := json.Marshal(numbers)
	if want := `[null,"-inf","inf",0,0.1]`; err != nil || string(text) != want {
		t.Fatalf("got %s, %v; want %s", text, err, want)
	}
	var back []bounds.Number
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
