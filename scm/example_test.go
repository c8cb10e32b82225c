package scm_test

import (
	"context"
	"fmt"
	"log"
	"math/big"

	"github.com/ivbounds/ivbounds/scm"
)

func Example() {
	model, err := scm.Parse("trial.scm", []byte(`
		latent Frail
		Frail ~ bernoulli(0.3)
		Z ~ bernoulli(0.5)
		X = Z && !Frail
		Y ~ bernoulli(0.4 + 0.3*X - 0.2*Frail)`))
	if err != nil {
		log.Fatal(err)
	}
	// Of the treated who recovered, how many would not have without treatment?
	answer, err := model.Query(context.Background(), "P(Y(X=0)=0 | X=1, Y=1)", scm.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer.Exact, answer.Method)
	// Output: 3/7 enumeration
}

func ExampleNew() {
	risk := func(dose ...float64) float64 { return []float64{0.5, 0.3, 0.4}[int(dose[0])] }
	third := scm.Const(big.NewRat(1, 3))
	model, err := scm.New(
		scm.Variable{Name: "Dose", Mechanism: scm.Categorical(third, third, third)},
		scm.Variable{Name: "Relapse", Mechanism: scm.Bernoulli(scm.Func(risk, "Dose"))},
	)
	if err != nil {
		log.Fatal(err)
	}
	answer, err := model.Query(context.Background(), "P(Dose=0 | Relapse=1)", scm.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer.Exact)
	// Output: 5/12
}
