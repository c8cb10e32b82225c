package infer_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

func ExampleAnalysis_Interval() {
	lipid, err := table.FromCounts(table.Binary, 158, 14, 0, 0, 52, 12, 23, 78)
	if err != nil {
		log.Fatal(err)
	}
	program, err := bounds.New(bounds.Problem{Table: lipid})
	if err != nil {
		log.Fatal(err)
	}
	effect, err := query.Parse("E[Y(X=1)] - E[Y(X=0)]", nil)
	if err != nil {
		log.Fatal(err)
	}
	analysis := infer.New(program)
	for _, method := range []infer.Method{infer.Default, infer.Exact} {
		interval, err := analysis.Interval(context.Background(), effect, method, 0.95)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: %.3f to %.3f\n", interval.Method, interval.Lower, interval.Upper)
	}
	// Output:
	// likelihood: 0.304 to 0.849
	// exact: 0.211 to 0.867
}
