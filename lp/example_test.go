package lp_test

import (
	"context"
	"fmt"
	"log"
	"math/big"

	"github.com/ivbounds/ivbounds/lp"
)

// Two events have probabilities 2/3 and 3/5. How rarely can both happen?
func ExampleSolve() {
	zero, one := big.NewRat(0, 1), big.NewRat(1, 1)
	problem := lp.Problem{
		// The rows are the total probability, P(A) and P(B).
		RHS: []*big.Rat{one, big.NewRat(2, 3), big.NewRat(3, 5)},
		Source: lp.NewColumns([]lp.Column{
			{Rows: []int{0}, Values: []*big.Rat{one}, Cost: zero},                // neither
			{Rows: []int{0, 1}, Values: []*big.Rat{one, one}, Cost: zero},        // A alone
			{Rows: []int{0, 2}, Values: []*big.Rat{one, one}, Cost: zero},        // B alone
			{Rows: []int{0, 1, 2}, Values: []*big.Rat{one, one, one}, Cost: one}, // both
		}),
	}
	solution, err := lp.Solve(context.Background(), nil, problem, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(solution.Status, solution.Value)
	fmt.Println("duals:", solution.Duals.At(0), solution.Duals.At(1), solution.Duals.At(2))
	fmt.Println("error in the proof:", lp.Check(problem, solution))
	// Output:
	// optimal 4/15
	// duals: -1/1 1/1 1/1
	// error in the proof: <nil>
}
