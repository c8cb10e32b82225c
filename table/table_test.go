package table_test

import (
	"fmt"
	"log"
	"math/big"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/table"
)

// A table in which five outcomes in the second arm are missing.
func Example() {
	trial, err := table.FromCounts(table.Binary, 158, 14, 0, 0, 52, 12, 23, 78)
	if err == nil {
		err = trial.Add(table.Cell{Z: 1, X: 0, Y: table.Missing}, 5)
	}
	if err != nil {
		log.Fatal(err)
	}
	for _, arm := range trial.Samples() {
		fmt.Println("arm", arm.Z, "has", arm.Size, "participants in", len(arm.Cells), "cells")
	}
	// Output:
	// arm 0 has 172 participants in 4 cells
	// arm 1 has 170 participants in 5 cells
}

func TestBadTablesAreRefused(t *testing.T) {
	fromCounts := func(counts ...int64) error {
		_, err := table.FromCounts(table.Binary, counts...)
		return err
	}
	shape := func(text string) error {
		_, err := table.ParseShape(text)
		return err
	}
	trial, _ := table.FromCounts(table.Binary, 1, 1, 1, 1, 1, 1, 1, 1)
	for want, err := range map[string]error{
		"needs 8 numbers":    fromCounts(1, 2, 3),
		"number 2: the coun": fromCounts(1, -2, 3, 4, 5, 6, 7, 8),
		"more than the limi": fromCounts(1<<53, 1, 0, 0, 0, 0, 0, 0),
		"not a shape":        shape("2x2"),
		"past the limit":     shape("9999999999x9999999999x2"),
		"outside":            trial.Add(table.Cell{X: 2}, 1),
		"cannot mix":         trial.Add(table.Cell{X: table.Unmeasured}, 1),
		"cannot take":        trial.AddProbability(table.Cell{}, big.NewRat(1, 2)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPrevalenceSetsTheShareOfCases(t *testing.T) {
	sampled, _ := table.FromCounts(table.Binary, 30, 10, 5, 20, 15, 25, 0, 45)
	weighted, err := sampled.WithPrevalence(big.NewRat(1, 20))
	if err != nil {
		t.Fatal(err)
	}
	// Of 100 cases, 45 are in this cell; of 50 controls, 30 are in that.
	for cell, want := range map[table.Cell]string{{Z: 1, X: 1, Y: 1}: "9/400", {}: "57/100"} {
		if got := weighted.Weight(cell).RatString(); got != want || weighted.Count(cell) != sampled.Count(cell) {
			t.Errorf("%+v has weight %s, want %s", cell, got, want)
		}
	}
}

func TestLevelsMatchByValueOrInAnyCase(t *testing.T) {
	v := table.Variable{Levels: []string{"0.5", "1", "High"}}
	const padded = " high "
	for label, want := range map[string]int{".50": 0, "1.0": 1, padded: 2, "1e999999999": -1, "low": -1} {
		if got, ok := v.Level(label); ok != (want >= 0) || (ok && got != want) {
			t.Errorf("%q is level %d, %v; want %d", label, got, ok, want)
		}
	}
}
