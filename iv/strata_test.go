package iv_test

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/table"
)

// manyStrata has random binary strata, of which the first is most of the trial.
func manyStrata(t *testing.T, strata int) *table.Table {
	t.Helper()
	random := rand.New(rand.NewPCG(3, 4))
	data, err := table.New(table.Numbered("Z", 2), table.Numbered("X", 2), table.Numbered("Y", 2), table.Numbered("S", strata))
	if err != nil {
		t.Fatal(err)
	}
	for stratum := range strata {
		for i := range 8 {
			cell, n := table.Binary.Cell(i), 5+random.Int64N(40)
			if cell.Stratum = stratum; stratum == 0 {
				n *= int64(strata)
			}
			if err := data.Add(cell, n); err != nil {
				t.Fatal(err)
			}
		}
	}
	return data
}

// A certificate needs a program for each stratum, so it gives an answer that shares no basis.
func TestStrataThatShareBasesMatchThoseSolvedAlone(t *testing.T) {
	data := manyStrata(t, 12)
	for _, assume := range [][]string{nil, {"defiers<=0.1"}, {"defiers<=0"}, {"monotone-response", "direct-effect<=0.2"}} {
		for _, target := range []iv.Target{iv.ACE, iv.RR} {
			var strata [2][]iv.Stratum
			for i, certificate := range []bool{false, true} {
				r, err := iv.Analyze(t.Context(), data, iv.Options{Targets: []iv.Target{target}, Assume: assume, Interval: effect.NoInterval, Certificate: certificate})
				if err != nil {
					t.Fatal(err)
				}
				strata[i] = r.Strata
			}
			for i, s := range strata[1] {
				if got, want := strata[0][i].Bounds[0], s.Bounds[0]; got.Status != want.Status || !reflect.DeepEqual(got.Exact, want.Exact) {
					t.Errorf("%v, %s, stratum %d: got %s %v, want %s %v", assume, target, i, got.Status, got.Exact, want.Status, want.Exact)
				}
			}
		}
	}
}

func TestAReportOfManyStrataStoresEveryCell(t *testing.T) {
	data := manyStrata(t, table.MaxListedCells/8+1)
	if err := data.Add(table.Cell{Stratum: 7, Y: table.Missing}, 3); err != nil {
		t.Fatal(err)
	}
	text, err := json.Marshal(data.Data())
	if err != nil {
		t.Fatal(err)
	}
	var stored table.Data
	if err := json.Unmarshal(text, &stored); err != nil {
		t.Fatal(err)
	}
	again, err := stored.Table()
	if err != nil {
		t.Fatal(err)
	}
	want := manyStrata(t, data.NumStrata())
	for c := range want.Cells() {
		if again.Count(c) != want.Count(c) {
			t.Fatalf("cell %+v has %d, want %d", c, again.Count(c), want.Count(c))
		}
	}
	if stored.Missing != 3 || again.Participants() != want.Participants()+3 {
		t.Errorf("%d are missing, of %d", stored.Missing, again.Participants())
	}
}
