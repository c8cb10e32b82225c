package polynomial_test

import (
	"context"
	"fmt"
	"log"
	"math/big"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/polynomial"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// The outcome Y is seen only through a test S, which errs in at most 10% of each kind of patient.
func ExampleSolve() {
	g, err := dag.Parse("test.dag", []byte("dag { X -> Y -> S; Y [latent, levels=2] }"))
	if err != nil {
		log.Fatal(err)
	}
	data := &table.Joint{Variables: []table.Variable{table.Numbered("X", 2), table.Numbered("S", 2)}}
	for cell, n := range []int64{70, 30, 40, 60} {
		data.Rows = append(data.Rows, table.JointRow{Levels: []int{cell / 2, cell % 2}, Weight: big.NewRat(n, 1)})
	}
	var exprs []query.Expr
	for _, text := range []string{"E[Y(X=1)] - E[Y(X=0)]", "P(S(Y=0)=1) <= 0.1", "P(S(Y=1)=0) <= 0.1"} {
		e, err := query.Parse(text, nil)
		if err != nil {
			log.Fatal(err)
		}
		exprs = append(exprs, e)
	}
	problem := polynomial.Problem{Diagram: g, Data: data, Assumptions: exprs[1:]}
	r, err := polynomial.Solve(context.Background(), problem, exprs[0], polynomial.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(r.Status, r.Lower, r.Upper)
	// Output: sharp 3/10 3/8
}
