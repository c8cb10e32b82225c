package iv_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/table"
)

// The Lipid trial of Efron and Feldman (1991).
func ExampleAnalyze() {
	t, err := table.FromCounts(table.Binary, 158, 14, 0, 0, 52, 12, 23, 78)
	if err != nil {
		log.Fatal(err)
	}
	result, err := iv.Analyze(context.Background(), t, iv.Options{})
	if err != nil {
		log.Fatal(err)
	}
	ace := result.Bounds[0]
	fmt.Printf("%s: %.4f to %.4f (%s)\n", ace.Target, ace.Lower, ace.Upper, ace.Status)
	fmt.Println("rejected:", result.Rejected())
	// Output:
	// ace: 0.3913 to 0.7792 (sharp)
	// rejected: false
}

func ExampleNewBatch() {
	tables := [][]int64{{158, 14, 0, 0, 52, 12, 23, 78}, {90, 5, 3, 2, 5, 90, 2, 3}}
	like, err := table.FromCounts(table.Binary, tables[0]...)
	if err != nil {
		log.Fatal(err)
	}
	batch, err := iv.NewBatch(like, iv.ACE)
	if err != nil {
		log.Fatal(err)
	}
	for _, counts := range tables {
		lower, upper, status, err := batch.Floats(context.Background(), counts)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s %.4f %.4f\n", status, lower, upper)
	}
	// Output:
	// sharp 0.3913 0.7792
	// incompatible NaN NaN
}
