package dag_test

import (
	"fmt"
	"log"

	"github.com/ivbounds/ivbounds/dag"
)

func Example() {
	g, err := dag.Parse("smoking.dag", []byte(`dag { Smoking -> Tar -> Cancer; Smoking <-> Cancer }`))
	if err != nil {
		log.Fatal(err)
	}
	found, err := g.Identify(dag.Effect{Treatments: []string{"Smoking"}, Outcomes: []string{"Cancer"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(found.Cases[0].Criterion)
	fmt.Println(found.Formula)
	// Output:
	// front-door
	// P(cancer | do(smoking)) = Σ_{tar} P(tar | smoking) Σ_{smoking'} P(smoking') P(cancer | smoking', tar)
}

func ExampleGraph_Separated() {
	g, err := dag.New(nil, []dag.Edge{{From: "Z", To: "X"}, {From: "X", To: "Y"}, {From: "X", To: "Y", Bidirected: true}})
	if err != nil {
		log.Fatal(err)
	}
	verdict, err := g.Separated([]string{"Z"}, []string{"Y"}, []string{"X"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(verdict.Separated, verdict.Path)
	// Output: false Z -> X <-> Y
}

func ExampleGraph_IdentifyCounterfactual() {
	g, err := dag.Parse("tar.dag", []byte(`X -> M -> Y; X <-> Y`))
	if err != nil {
		log.Fatal(err)
	}
	needed, err := g.ParseCounterfactuals("E[Y(X=0) | X=1]")
	if err != nil {
		log.Fatal(err)
	}
	found, err := g.IdentifyCounterfactual(needed[0])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(found.Formula)
	// Output: P(Y(X=0)=y | X=1) = Σ_{m} P(m | X=0) P(y | m, X=1)
}
