package iv_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/input"
	"github.com/ivbounds/ivbounds/iv"
)

// Survival to 18 months, in a trial whose controls may cross over.
func ExampleAnalyze_switching() {
	ctx := context.Background()
	var columns input.Options
	columns.Z.Column = "arm"
	columns.FollowUp = input.FollowUp{Time: "months", Status: "died", SwitchTime: "switched", Horizon: 18}
	data, err := input.Read(ctx, input.Path("../testdata/crossover.csv"), columns)
	if err != nil {
		log.Fatal(err)
	}
	result, err := iv.Analyze(ctx, data.Table, iv.Options{Targets: []iv.Target{iv.RMST}, Interval: effect.NoInterval})
	if err != nil {
		log.Fatal(err)
	}
	rmst, unassuming := result.Bounds[0], result.AnyCensoring.Bounds[0]
	fmt.Printf("%.2f to %.2f months gained, or %.2f to %.2f under any censoring\n", rmst.Lower, rmst.Upper, unassuming.Lower, unassuming.Upper)
	// Output: 1.66 to 4.55 months gained, or 1.15 to 4.79 under any censoring
}
