package iv_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"testing"

	"gonum.org/v1/gonum/integrate"

	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/table"
)

func ExamplePosterior() {
	vitaminA, err := table.FromCounts(table.Binary, 74, 11514, 0, 0, 34, 2385, 12, 9663)
	if err != nil {
		log.Fatal(err)
	}
	result, err := iv.Posterior(context.Background(), vitaminA, iv.PosteriorOptions{})
	if err != nil {
		log.Fatal(err)
	}
	ace := result.Posteriors[0]
	fmt.Printf("median %.1f, between bounds near %.1f and %.2f\n", ace.Posterior.Median, ace.LowerBound.Median, ace.UpperBound.Median)
	fmt.Println("mixed:", result.Sampler.Converged)
	// Output:
	// median -0.1, between bounds near -0.2 and 0.01
	// mixed: true
}

// In a huge trial the prior still moves the posterior, but not that of the bounds.
// The bounds depend on the arms' sizes for ATT, and on the strata's and the missing share too.
func TestPriorMovesThePosteriorOnlyInsideTheBounds(t *testing.T) {
	data, err := table.New(table.Numbered("Z", 2), table.Numbered("X", 2), table.Numbered("Y", 2), table.Numbered("S", 2))
	if err != nil {
		t.Fatal(err)
	}
	for i, n := range []int64{50, 30, 8, 12, 40, 20, 60, 120, 10, 5, 3, 2, 4, 2, 5, 9} {
		c := table.Binary.Cell(i % 8)
		c.Stratum = i / 8
		if err := data.Add(c, n*1e7); err != nil {
			t.Fatal(err)
		}
	}
	if err := data.Add(table.Cell{Z: 1, X: table.Missing, Y: table.Missing}, 2e8); err != nil {
		t.Fatal(err)
	}
	var medians []float64
	for _, prior := range []string{"Y(X=1) > Y(X=0): 10", "Y(X=1) < Y(X=0): 10"} {
		result, err := iv.Posterior(t.Context(), data, iv.PosteriorOptions{Ask: iv.Ask{Targets: []iv.Target{iv.ATT}}, Prior: []string{"1", prior}, Draws: 1000})
		if err != nil {
			t.Fatal(err)
		}
		p, sample := result.Posteriors[0], result.Bounds[0]
		if math.Abs(float64(p.LowerBound.Median-sample.Lower)) > 1e-3 || math.Abs(float64(p.UpperBound.Median-sample.Upper)) > 1e-3 {
			t.Errorf("%s: the bounds' medians are %v and %v, and the sample's bounds %v", prior, p.LowerBound.Median, p.UpperBound.Median, sample.Span)
		}
		if p.Posterior.Lower < sample.Lower || p.Posterior.Upper > sample.Upper {
			t.Errorf("%s: the credible interval %v leaves the bounds %v", prior, p.Posterior.Span, sample.Span)
		}
		if area := integrate.Trapezoidal(p.Posterior.Density()); math.Abs(area-1) > 0.02 {
			t.Errorf("%s: the density's area is %v", prior, area)
		}
		medians = append(medians, float64(p.Posterior.Median))
	}
	if medians[0] < medians[1]+0.05 {
		t.Errorf("medians %v: a prior for benefit should raise the effect", medians)
	}
}
