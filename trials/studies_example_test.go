package trials_test

import (
	"context"
	"fmt"
	"log"
	"math/big"

	"github.com/ivbounds/ivbounds/trials"
)

func ExamplePlan() {
	forecast, err := trials.Rates{Compliance: big.NewRat(1, 2), RiskUntreated: big.NewRat(3, 10), RiskTreated: big.NewRat(1, 2)}.Forecast()
	if err != nil {
		log.Fatal(err)
	}
	plan, err := trials.Plan(context.Background(), forecast, trials.PlanOptions{Replicates: 50})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("bounds:", plan.Bounds.Lower, plan.Bounds.Upper, "attainable:", plan.Attainable)
	fmt.Printf("compliance must pass %.2f\n", plan.Threshold.Adherence[1])
	// Output:
	// bounds: -0.05 0.45 attainable: false
	// compliance must pass 0.60
}

func ExampleValidateModel() {
	scenario, err := trials.ScenarioNamed("one-sided")
	if err != nil {
		log.Fatal(err)
	}
	v, err := trials.ValidateModel(context.Background(), scenario.Name, scenario.Trial, trials.ValidateOptions{Replicates: 50})
	if err != nil {
		log.Fatal(err)
	}
	ace := v.Models[0].Bounds[0]
	fmt.Println(ace.Lower, "<=", ace.Truth, "<=", ace.Upper, "passed:", v.Passed)
	// Output: 0.15 <= 0.3 <= 0.45 passed: true
}
