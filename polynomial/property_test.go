package polynomial

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"testing"

	"github.com/ivbounds/ivbounds/polynomial/internal/exact"
	"github.com/ivbounds/ivbounds/table"
)

var (
	diagrams  = flag.Int("diagrams", 25, "how many random diagrams to bound")
	firstSeed = flag.Int("first", 0, "the seed of the first")
	effort    = flag.Float64("effort", 0.002, "the effort for each")
)

func stored(t *testing.T, c *Certificate) *Certificate {
	t.Helper()
	text, err := json.Marshal(c)
	if err != nil {
		t.Fatal(err)
	}
	read := &Certificate{}
	if err := json.Unmarshal(text, read); err != nil {
		t.Fatal(err)
	}
	return read
}

func ordered(values ...*big.Rat) bool {
	return slices.IsSortedFunc(slices.DeleteFunc(values, func(r *big.Rat) bool { return r == nil }), (*big.Rat).Cmp)
}

func TestRandomDiagramsHoldTheTruth(t *testing.T) {
	tried, closed := map[string]int{}, map[string]int{}
	witnesses := 0
	for seed := *firstSeed; seed < *firstSeed+*diagrams; seed++ {
		s := randomStudy(t, uint64(seed))
		r, err := Solve(context.Background(), s.Problem, s.question, Options{Effort: *effort, Certificate: true})
		tried[s.design]++
		tried["all"]++
		if errors.Is(err, ErrTooLarge) {
			t.Logf("seed %d, %v: %v", seed, s, err)
			continue
		}
		if err != nil {
			t.Fatalf("seed %d, %v: %v", seed, s, err)
		}
		if r.Status != Sharp && r.Status != Outer || !ordered(r.Lower, s.truth, r.Upper) || !ordered(r.Lower, r.InnerLower, r.InnerUpper, r.Upper) {
			t.Fatalf("seed %d, %v: the truth is %v, but got %+v", seed, s, s.truth, r.Range)
		}
		proved, err := Verify(s.Problem, s.question, stored(t, r.Certificate))
		if err != nil || fmt.Sprint(proved.Range) != fmt.Sprint(r.Range) {
			t.Fatalf("seed %d, %v: the certificate of %v gives %v, %v", seed, s, r.Range, proved, err)
		}
		for _, e := range r.Certificate.ends {
			if e.Witness != nil && s.checkData(t, e.Witness) {
				witnesses++
			}
		}
		if r.Status == Sharp {
			closed[s.design]++
			closed["all"]++
		} else {
			t.Logf("seed %d is open (%s; %d products, %d cases, stopped %v, relaxed %v), %v", seed, decimals(r.Lower, r.InnerLower, r.InnerUpper, r.Upper), r.Products, r.Cases, r.Stopped, r.Relaxed, s)
		}
	}
	for _, design := range slices.Sorted(maps.Keys(tried)) {
		t.Logf("%s: %d of %d are sharp", design, closed[design], tried[design])
	}
	t.Logf("%d witnesses were run as models", witnesses)
	if 2*closed["all"] < *diagrams || witnesses < *diagrams {
		t.Error("too few were closed for the test to mean much")
	}
}

func decimals(values ...*big.Rat) (text string) {
	for _, value := range values {
		if value == nil {
			text += " none"
		} else {
			text += " " + value.FloatString(8)
		}
	}
	return text[1:]
}

// checkData runs a witness as a model, person by person and with none of the polynomials,
// and compares what it records with the data. It is false if the people are too many.
func (s study) checkData(t *testing.T, w *witness) bool {
	system, err := compile(s.Problem, s.question, w.Dropped)
	if err != nil {
		t.Fatal(err)
	}
	people := peopleOf(system, w)
	if people == nil {
		return false
	}
	for _, sample := range s.samples() {
		set := map[int]int{}
		for _, name := range sample.Set {
			set[system.index[name]] = sample.Data.Rows[0].Levels[slices.Index(s.names, name)]
		}
		got, want := map[string]exact.Q{}, map[string]exact.Q{}
		var gotTotal, wantTotal exact.Q
		for _, p := range people {
			levels := p.run(system, set)
			unseen := levels[system.index["S"]] == 0
			if s.design == "selected" && unseen {
				continue
			}
			var row []int
			for _, v := range sample.Data.Variables {
				row = append(row, levels[system.index[v.Name]])
				if unseen && s.hides[v.Name] != "" {
					row[len(row)-1] = table.Missing
				}
			}
			got[fmt.Sprint(row)], gotTotal = got[fmt.Sprint(row)].Add(p.share), gotTotal.Add(p.share)
		}
		for _, row := range sample.Data.Rows {
			weight := exact.FromRat(row.Weight)
			want[fmt.Sprint(row.Levels)], wantTotal = want[fmt.Sprint(row.Levels)].Add(weight), wantTotal.Add(weight)
		}
		for _, row := range sample.Data.Rows {
			key := fmt.Sprint(row.Levels)
			excess := got[key].Quo(gotTotal).Cmp(want[key].Quo(wantTotal))
			// Where nothing explains the missing values, a cell holds at least those seen in it.
			if s.design == "missing" && (excess >= 0 || slices.Contains(row.Levels, table.Missing)) {
				continue
			}
			if excess != 0 {
				t.Fatalf("%v: the witness gives %v the share %v, not %v", s, row.Levels, got[key].Quo(gotTotal), want[key].Quo(wantTotal))
			}
		}
	}
	return true
}

// A respondent is a level for every response, with the share who have it.
type respondent struct {
	levels []int
	share  exact.Q
}

// peopleOf multiplies out a witness's cliques, each given those before, or returns nil if that is too long.
func peopleOf(s *system, w *witness) []respondent {
	const most = 5000
	people := []respondent{{slices.Repeat([]int{none}, len(s.responses)), exact.One}}
	for i, c := range s.cliques {
		var next []respondent
		for _, p := range people {
			var fitting []respondent
			var total exact.Q
			for k, share := range w.Laws[i].Shares {
				levels, fits := slices.Clone(p.levels), true
				for at, level := range c.levelsAt(k) {
					r := c.responses[at]
					fits = fits && (levels[r] == none || levels[r] == level)
					levels[r] = level
				}
				if fits {
					fitting, total = append(fitting, respondent{levels, share}), total.Add(share)
				}
			}
			for _, f := range fitting {
				next = append(next, respondent{f.levels, p.share.Mul(f.share).Quo(total)})
			}
		}
		people = next
		if len(people) > most {
			return nil
		}
	}
	return people
}

func (p respondent) run(s *system, set map[int]int) []int {
	levels := make([]int, len(s.variables))
	for _, v := range s.order {
		var inputs []int
		for _, input := range s.variables[v].inputs() {
			inputs = append(inputs, levels[input])
		}
		if r := s.response(v, inputs); r < len(p.levels) {
			levels[v] = p.levels[r]
		}
		if level, ok := set[v]; ok {
			levels[v] = level
		}
	}
	return levels
}
