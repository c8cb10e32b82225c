package infer

import (
	"errors"
	"fmt"
	"testing"

	"github.com/ivbounds/ivbounds/table"
)

func TestManyTiedArms(t *testing.T) {
	const arms = 160
	var noDefiers []string
	for z := 1; z < arms; z++ {
		noDefiers = append(noDefiers, fmt.Sprintf("X(Z=%d) <= X(Z=%d)", z-1, z))
	}
	// Uptake rises with the arm, but for a small dip in every other one.
	trial := func(lastUptake int64) *table.Table {
		var counts []int64
		for z := range int64(arms) {
			treated := 20 + z - 2*(z%2)
			if z == arms-1 {
				treated = lastUptake
			}
			counts = append(counts, 200-treated, 200-treated, treated, treated)
		}
		return must(table.FromCounts(table.Shape{Arms: arms, Treatments: 2, Outcomes: 2}, counts...))
	}
	a := analyse(trial(180), noDefiers...)
	if got := must(a.Test(t.Context())); got.PValue < 1 {
		t.Errorf("small dips got %+v", got)
	}
	if got := must(analyse(trial(5), noDefiers...).Test(t.Context())); got.PValue > 1e-6 {
		t.Errorf("a collapse in the last arm got %+v", got)
	}
	want := must(analyse(trial(180)).Interval(t.Context(), parse(ace), Exact, 0.95))
	checkEnds(t, must(a.Interval(t.Context(), parse(ace), Exact, 0.95)), want.Lower, want.Upper, 0)
	_, err := a.Fitted(t.Context(), parse(ace))
	if omission, ok := errors.AsType[*OmittedError](err); !ok || omission.Reason != TooLarge {
		t.Errorf("the fit gave %v", err)
	}
}
