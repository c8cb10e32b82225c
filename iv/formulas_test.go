package iv_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"testing"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/table"
)

// A binding term is a query about what was observed, so asking it must give the bound.
func TestBindingTermsEqualTheBounds(t *testing.T) {
	for _, counts := range [][]int64{vitaminCounts, lipidCounts, fluCounts, {1, 28, 10, 21, 12, 5, 3, 9}} {
		data := counted(t, table.Binary, counts)
		b := analyzed(t, data, asking(iv.ACE)).Bounds[0]
		if b.Binding == nil {
			t.Fatalf("%v: no binding terms for %s bounds", counts, b.Status)
		}
		terms := analyzed(t, data, iv.Options{Queries: []string{b.Binding.Lower, b.Binding.Upper}, Interval: effect.NoInterval}).Bounds
		if terms[0].Exact.Lower != b.Exact.Lower || terms[1].Exact.Upper != b.Exact.Upper {
			t.Errorf("%v: %+v are %v and %v, want %v", counts, b.Binding, terms[0].Exact, terms[1].Exact, b.Exact)
		}
	}
}

// The target is refused by its shape. The same question as a query shows that the search would fail.
func TestDeriveRefusesAtOnceWhatItCannotFinish(t *testing.T) {
	o := iv.DeriveOptions{Z: table.Numbered("Z", 3), X: table.Numbered("X", 2), Y: table.Numbered("Y", 4)}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := iv.Derive(cancelled, o); !errors.Is(err, bounds.ErrFormulasTooLarge) {
		t.Errorf("the target gives %v", err)
	}
	o.Queries = []string{"E[Y(X=1)] - E[Y(X=0)]"}
	if _, err := iv.Derive(t.Context(), o); !errors.Is(err, bounds.ErrFormulasTooLarge) {
		t.Errorf("the query gives %v", err)
	}
}

func ExampleDerive() {
	d, err := iv.Derive(context.Background(), iv.DeriveOptions{
		Z: table.Numbered("Z", 2), X: table.Numbered("X", 2), Y: table.Numbered("Y", 2),
		Assume: []string{effect.Monotone},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(d.Bounds[0].Lower[0].Text(d.Names()))
	fmt.Println(d.Bounds[0].Upper[0].Text(d.Names()))
	// Output:
	// P(X=0,Y=0|Z=0) + P(X=1,Y=1|Z=1) - 1
	// 1 - P(X=0,Y=1|Z=0) - P(X=1,Y=0|Z=1)
}
