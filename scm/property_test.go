package scm_test

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/scm"
)

// forRandomModels gives each check five variables, with their numbers shuffled in v.
func forRandomModels(t *testing.T, count int, check func(toy toy, m *scm.Model, v []int, random *rand.Rand)) {
	for seed := range uint64(count) {
		random := rand.New(rand.NewPCG(seed, 4))
		toy := randomToy(random, 5)
		if check(toy, parse(t, toy.text()), random.Perm(5), random); t.Failed() {
			t.Fatalf("seed %d:\n%s", seed, toy.text())
		}
	}
}

// The laws are equations 4.1 to 4.3 of Pearl (2003).
func TestConsistencyEffectivenessAndComposition(t *testing.T) {
	forRandomModels(t, 100, func(toy toy, m *scm.Model, v []int, random *rand.Rand) {
		x, y, z := v[0], v[1], v[2]
		a, b := random.IntN(toy[x].levels), random.IntN(toy[z].levels)
		wantExactly(t, ask(t, m, "P(V%[1]d != %[2]d || V%[3]d(V%[1]d=%[2]d) = V%[3]d)", x, a, y), "1")
		wantExactly(t, ask(t, m, "P(V%[1]d(V%[1]d=%[2]d, V%[3]d=%[4]d) = %[2]d)", x, a, z, b), "1")
		wantExactly(t, ask(t, m, "P(V%[1]d(V%[3]d=%[4]d) != %[2]d || V%[5]d(V%[1]d=%[2]d, V%[3]d=%[4]d) = V%[5]d(V%[3]d=%[4]d))", x, a, z, b, y), "1")
	})
}

// Equation 3.11: an intervention deletes its variables' factors from the product.
func TestTruncatedFactorisation(t *testing.T) {
	forRandomModels(t, 100, func(toy toy, m *scm.Model, v []int, random *rand.Rand) {
		do := map[int]int{}
		var settings []query.Setting
		for _, x := range v[:random.IntN(3)] {
			do[x] = random.IntN(toy[x].levels)
			settings = append(settings, query.Setting{Name: fmt.Sprint("V", x), Value: query.Number{Value: big.NewRat(int64(do[x]), 1)}})
		}
		submodel, err := m.Do(settings...)
		if err != nil {
			t.Fatal(err)
		}
		outcomes, err := submodel.Distribution(scm.Names("V0", "V1", "V2", "V3", "V4")...)
		if err != nil {
			t.Fatal(err)
		}
		total := new(big.Rat)
		for _, o := range outcomes {
			values := make([]int, len(toy))
			for i, value := range o.Values {
				values[i] = int(value.Num().Int64())
			}
			want := big.NewRat(1, 1)
			for i, variable := range toy {
				if level, set := do[i]; !set {
					want.Mul(want, big.NewRat(int64(variable.quarters(toy, values, values[i])), 4))
				} else if values[i] != level {
					want.SetInt64(0)
				}
			}
			if total.Add(total, want); o.Probability.Cmp(want) != 0 {
				t.Errorf("P(%v | do(%v)) = %v, want %v", values, do, o.Probability, want)
			}
		}
		if total.Cmp(big.NewRat(1, 1)) != 0 {
			t.Errorf("the outcomes listed have probability %v", total)
		}
	})
}

func TestCounterfactualsMatchPlainEnumeration(t *testing.T) {
	forRandomModels(t, 150, func(toy toy, m *scm.Model, v []int, _ *rand.Rand) {
		x, w, y := min(v[0], v[1]), max(v[0], v[1]), max(v[2], v[3], v[4])
		l := min(v[2], v[3], v[4])
		for text, oracle := range map[string]func(u []int) (int, bool){
			"E[Y(X=0) | X=1, Y=1]": func(u []int) (int, bool) {
				return toy.solve(u, map[int]int{x: 0})[y], toy.solve(u, nil)[x] == 1 && toy.solve(u, nil)[y] == 1
			},
			"E[Y(X=1) * Y(X=0, W=1) - L | W(X=0) > 0]": func(u []int) (int, bool) {
				return toy.solve(u, map[int]int{x: 1})[y]*toy.solve(u, map[int]int{x: 0, w: 1})[y] - toy.solve(u, nil)[l],
					toy.solve(u, map[int]int{x: 0})[w] > 0
			},
			"E[Y(X=1, W(X=0))]": func(u []int) (int, bool) {
				return toy.solve(u, map[int]int{x: 1, w: toy.solve(u, map[int]int{x: 0})[w]})[y], true
			},
			"E[Y | do(X=1, W(X=0)), L=0]": func(u []int) (int, bool) {
				values := toy.solve(u, map[int]int{x: 1, w: toy.solve(u, map[int]int{x: 0})[w]})
				return values[y], values[l] == 0
			},
			"E[Y(W=0) | do(X=1), W=1]": func(u []int) (int, bool) {
				return toy.solve(u, map[int]int{x: 1, w: 0})[y], toy.solve(u, map[int]int{x: 1})[w] == 1
			},
			"E[Y | do(X = X==0, W = min(X, W))]": func(u []int) (int, bool) {
				do := map[int]int{x: 1 - min(1, toy.solve(u, nil)[x])}
				do[w] = min(do[x], toy.solve(u, do)[w])
				return toy.solve(u, do)[y], true
			},
		} {
			var roles []query.Variable
			for role, i := range map[string]int{"X": x, "W": w, "Y": y, "L": l} {
				roles = append(roles, query.Variable{Name: fmt.Sprint("V", i), Aliases: []string{role}})
			}
			e, err := query.Parse(text, query.NewScope(roles...))
			if err != nil {
				t.Fatal(err)
			}
			a, err := m.Evaluate(t.Context(), e, scm.Options{})
			switch want := toy.mean(oracle); {
			case want == nil && errors.Is(err, scm.ErrImpossible):
			case want == nil || err != nil:
				t.Errorf("%v: got %v, %v; want %v", e, a.Exact, err, want)
			default:
				wantExactly(t, a, want.String())
			}
		}
	})
}

func TestResponsesMatchPlainSolution(t *testing.T) {
	forRandomModels(t, 200, func(toy toy, m *scm.Model, v []int, random *rand.Rand) {
		unit, quarters := scm.Unit{}, make([]int, len(toy))
		for i := range toy {
			u := random.Float64()
			unit[fmt.Sprint("V", i)], quarters[i] = u, int(4*u)
		}
		e, _ := query.Parse(fmt.Sprintf("V4(V%d=1)", v[0]), m.Scope())
		got, err := m.Response(unit, e)
		if want := toy.solve(quarters, map[int]int{v[0]: 1})[4]; err != nil || got != float64(want) {
			t.Errorf("%v = %v, %v for %v; want %d", e, got, err, unit, want)
		}
	})
}

func TestSamplesFollowTheExactDistribution(t *testing.T) {
	const n = 20_000
	forRandomModels(t, 30, func(_ toy, m *scm.Model, v []int, random *rand.Rand) {
		quantities := scm.Names("V3", "V4", "V4")
		quantities[2], _ = query.Parse(fmt.Sprintf("V4(V%d=0)", v[0]), m.Scope())
		counts := map[[3]float64]float64{}
		for block, err := range m.Sample(n, random.Uint64(), quantities...) {
			if err != nil {
				t.Fatal(err)
			}
			for i := range block[0] {
				counts[[3]float64{block[0][i], block[1][i], block[2][i]}]++
			}
		}
		outcomes, err := m.Distribution(quantities...)
		if err != nil {
			t.Fatal(err)
		}
		seen := 0.0
		for _, o := range outcomes {
			var key [3]float64
			for i := range key {
				key[i], _ = o.Values[i].Float64()
			}
			p, _ := o.Probability.Float64()
			if seen += counts[key]; math.Abs(counts[key]-n*p) > 4.5*math.Sqrt(n*p*(1-p)) {
				t.Errorf("%v was drawn %v times, expected %v", key, counts[key], n*p)
			}
		}
		if seen != n {
			t.Errorf("%v draws were impossible outcomes", n-seen)
		}
	})
}
