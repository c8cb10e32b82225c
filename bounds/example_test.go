package bounds_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// The average causal effect in the Lipid trial (Efron and Feldman 1991), with its proof rechecked.
func Example() {
	lipid, err := table.FromCounts(table.Binary, 158, 14, 0, 0, 52, 12, 23, 78)
	if err != nil {
		log.Fatal(err)
	}
	ace, err := query.Parse("E[Y(X=1)] - E[Y(X=0)]", nil)
	if err != nil {
		log.Fatal(err)
	}
	program, err := bounds.New(bounds.Problem{Table: lipid})
	if err != nil {
		log.Fatal(err)
	}
	r, err := program.Bound(context.Background(), ace)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(r.Status, r.Lower, r.Upper)
	fmt.Println(program.Verify(ace, r, r.Certificate()) == nil)
	// Output:
	// sharp 1851/4730 11057/14190
	// true
}
