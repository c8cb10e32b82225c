package input_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/ivbounds/ivbounds/input"
)

func ExampleRead() {
	file := strings.NewReader(`arm;dose;outcome
Placebo;0;no
Active;92,5;yes
Active;40;NA
`)
	data, err := input.Read(context.Background(), input.Stream("trial.csv", file), input.Options{
		X: input.Variable{Column: "dose>=80"},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(data.Files[0])
	fmt.Println(data.Table.Z.Levels, data.Participants, data.Missing)
	// Output:
	// trial.csv: Z = arm, X = dose>=80, Y = outcome; 3 rows, all analysed
	// [Placebo Active] 3 1
}

func ExampleReadGroups() {
	groups, err := input.ReadGroups(context.Background(), input.Path("../testdata/epidural.csv"), "study", input.Options{})
	if err != nil {
		log.Fatal(err)
	}
	first, err := groups.Data(0)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d groups; %s has %d participants\n", groups.Len(), groups.Label(0), first.Participants)
	// Output: 10 groups; Bofill1997 has 100 participants
}
