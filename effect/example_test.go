package effect_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/input"
)

// Does assignment to cholestyramine act other than through taking it?
func ExampleQuery() {
	const counts = "z,x,y,n\n0,0,0,158\n0,0,1,14\n1,0,0,52\n1,0,1,12\n1,1,0,23\n1,1,1,78\n"
	ctx := context.Background()
	g, err := dag.Parse("mediation.dag", []byte("dag { Z -> X -> Y; Z -> Y; X <-> Y }"))
	if err != nil {
		log.Fatal(err)
	}
	variables := []input.JointVariable{{Name: "Z"}, {Name: "X"}, {Name: "Y"}}
	data, err := input.ReadJoint(ctx, input.Stream("lipid", strings.NewReader(counts)), variables, input.FileOptions{})
	if err != nil {
		log.Fatal(err)
	}
	answer, err := effect.Query(ctx, g, data.Joint, "E[Y(Z=1, X(Z=0))] - E[Y(Z=0)]", effect.Options{})
	if err != nil {
		log.Fatal(err)
	}
	direct := answer.Bounds[0]
	fmt.Printf("%s: %.3f to %.3f\n", direct.Status, direct.Lower, direct.Upper)
	// Output: sharp: -0.009 to 0.603
}
