package response_test

import (
	"fmt"
	"log"

	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// The 16 response types of a binary trial.
func Example() {
	trial, err := table.FromCounts(table.Binary, 158, 14, 0, 0, 52, 12, 23, 78)
	if err != nil {
		log.Fatal(err)
	}
	model, err := response.Instrument(trial, false)
	if err != nil {
		log.Fatal(err)
	}
	for person := range response.NewSpace(model, nil).Types() {
		compliance, effect, _ := person.Binary()
		fmt.Printf("%v %v, %v\n", person, compliance, effect)
	}
	// Output:
	// [0 0 0 0] never-taker, never responding
	// [0 0 0 1] never-taker, helped
	// [0 0 1 0] never-taker, hurt
	// [0 0 1 1] never-taker, always responding
	// [0 1 0 0] complier, never responding
	// [0 1 0 1] complier, helped
	// [0 1 1 0] complier, hurt
	// [0 1 1 1] complier, always responding
	// [1 0 0 0] defier, never responding
	// [1 0 0 1] defier, helped
	// [1 0 1 0] defier, hurt
	// [1 0 1 1] defier, always responding
	// [1 1 0 0] always-taker, never responding
	// [1 1 0 1] always-taker, helped
	// [1 1 1 0] always-taker, hurt
	// [1 1 1 1] always-taker, always responding
}
