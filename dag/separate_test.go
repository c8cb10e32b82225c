package dag_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/table"
)

func TestSeparatedAgreesWithListingPaths(t *testing.T) {
	forRandomDiagrams(t, 300, func(g *dag.Graph, v []string, r *rand.Rand) {
		o, split := oracle(g.Edges()), 1+r.IntN(2)
		a, b := v[:split], v[split:split+1]
		paths := o.paths(a, b)
		for _, given := range subsets(v[split+1:]) {
			got := must(g.Separated(a, b, given))
			if want := o.blocks(paths, given); got.Separated != want {
				t.Errorf("%v and %v given %v: separated is %v", a, b, given, got.Separated)
			}
			if !got.Separated && !(o.open(*got.Path, given) && slices.ContainsFunc(paths, func(p dag.Path) bool { return p.String() == got.Path.String() })) {
				t.Errorf("%v is not an open path given %v", got.Path, given)
			}
		}
	})
}

func TestImplicationsAreTheMinimalSeparators(t *testing.T) {
	forRandomDiagrams(t, 200, func(g *dag.Graph, v []string, _ *rand.Rand) {
		list, complete, err := g.Implications(1000)
		var got [][]string
		for _, claim := range list {
			if subset([]string{claim.A, claim.B}, v[:2]) {
				got = append(got, claim.Given)
			}
		}
		o := oracle(g.Edges())
		paths := o.paths(v[:1], v[1:2])
		want := minimalSets(v[2:], func(s []string) bool { return o.blocks(paths, s) })
		if err != nil || !complete || !slices.Equal(canonical(got), want) {
			t.Errorf("separators of %v are %q (%v), want %q", v[:2], canonical(got), err, want)
		}
	})
}

func TestFigure2ImpliesOneIndependence(t *testing.T) {
	if list, _, _ := figure("chain").Implications(10); fmt.Sprint(list) != "[Z ⊥ Y | X]" {
		t.Errorf("got %v", list)
	}
}

func terms(g *dag.Graph, list string) []dag.Term {
	var terms []dag.Term
	for _, text := range words(list) {
		terms = append(terms, must(g.ParseTerm(text)))
	}
	return terms
}

func TestSeparatedCounterfactuals(t *testing.T) {
	trial, covariates := figure("noncompliance"), figure("back-door")
	sequential := parse("A0 -> L -> A1 -> Y; A0 -> {A1 Y}; L <-> Y")
	for _, c := range []struct {
		g           *dag.Graph
		a, b, given string
		want        bool
	}{
		// Section 4.3 of Pearl (2003).
		{trial, "Z", "Y(X=0) Y(X=1) X(Z=0) X(Z=1)", "", true},
		{trial, "Y(X=1)", "Z", "X", false},
		{trial, "Y(X=1)", "Z", "X(Z=0) X(Z=1) X", true},
		{trial, "Y(X=1)", "Z", "X(Z=0) X", false},
		{trial, "Y(X=1)", "X", "Z", false},
		{trial, "Y(X=1)", "X", "V", true},
		{trial, "Y(X=1,Z=0)", "Y(X=1)", "", false},
		{covariates, "Y(X=1)", "X", "Z1 Z3", true},
		{covariates, "Y(X=x)", "X", "Z1 Z3", true},
		{covariates, "Y(X=x)", "X", "Z3", false},
		{covariates, "Y(X=1)", "X", "Z1 Z3 W3", false},
		{sequential, "Y(A0=1,A1=1)", "A1", "L A0=1", true},
		{sequential, "Y(A0=1,A1=1)", "A1", "A0=1", false},
		{parse("X -> M -> Y; X -> Y"), "Y(X=1,M=0)", "M(X=0)", "", true},
		{parse("X -> {L M Y}; L -> {M Y}; M -> Y"), "Y(X=1,M=0)", "M(X=0)", "", false},
	} {
		if got := must(c.g.SeparatedTerms(terms(c.g, c.a), terms(c.g, c.b), terms(c.g, c.given))); got.Separated != c.want {
			t.Errorf("%s and %s given %s: separated is %v by %v", c.a, c.b, c.given, got.Separated, got.Path)
		}
	}
}

// Ignorability (4.4) holds exactly for the sets that are sufficient.
func TestIgnorabilityIsTheAdjustmentCriterion(t *testing.T) {
	forRandomDiagrams(t, 300, func(g *dag.Graph, v []string, _ *rand.Rand) {
		adjustment, affected := must(g.Adjustment(effectOf(v[0], v[1], ""))), oracle(g.Edges()).descendants(v[:1])
		for _, s := range subsets(v[2:]) {
			if meets(s, affected) {
				continue
			}
			given := make([]dag.Term, len(s))
			for i, name := range s {
				given[i] = must(g.ParseTerm(name))
			}
			got := must(g.SeparatedTerms(terms(g, v[1]+"("+v[0]+"=1)"), terms(g, v[0]), given))
			if want := must(adjustment.Check(s)).Sufficient; got.Separated != want {
				t.Errorf("%s on %s given %v: ignorable is %v", v[0], v[1], s, got.Separated)
			}
		}
	})
}

func TestFigure5Restrictions(t *testing.T) {
	var got []string
	for _, r := range must(figure("noncompliance").Restrictions()) {
		got = append(got, r.Exclusion, r.Independence)
	}
	// Equations 4.9 and 4.10.
	want := []string{"Z = Z(x, y)", "Z ⊥ {X(z), Y(x)}", "X(z) = X(z, y)", "X(z) ⊥ Z", "Y(x) = Y(x, z)", "Y(x) ⊥ Z"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// stratified draws A and B within strata C. B copies A with the given chance, and is otherwise independent.
func stratified(r *rand.Rand, n, strata int, copying float64) *table.Joint {
	data := &table.Joint{Variables: []table.Variable{table.Numbered("A", 3), table.Numbered("B", 3), table.Numbered("C", strata)}, Participants: int64(n)}
	for range n {
		c := r.IntN(strata)
		a, b := r.IntN(2+c%2), min(r.IntN(3), r.IntN(3+c%3))
		if r.Float64() < copying {
			b = a
		}
		data.Rows = append(data.Rows, table.JointRow{Levels: []int{a, b, c}, Weight: big.NewRat(1, 1)})
	}
	return data
}

func TestIndependenceTestHoldsItsLevelInSmallStrata(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	claim := []dag.Independence{{A: "A", B: "B", Given: []string{"C"}}}
	rate := func(trials, strata int, copying float64) (rejected float64) {
		for range trials {
			if must(dag.TestIndependencies(claim, stratified(r, 200, strata, copying), 0.05))[0].Rejected {
				rejected++
			}
		}
		return rejected / float64(trials)
	}
	for _, strata := range []int{2, 50} {
		if size := rate(2000, strata, 0); math.Abs(size-0.05) > 0.016 {
			t.Errorf("with %d strata the size is %v", strata, size)
		}
	}
	if power := rate(100, 2, 0.4); power < 0.95 {
		t.Errorf("the power is %v", power)
	}
}

func TestIndependenceTestOnOneTable(t *testing.T) {
	data := &table.Joint{Variables: []table.Variable{table.Numbered("A", 2), table.Numbered("B", 2)}, Participants: 1007}
	for i, n := range []int64{300, 200, 260, 240} {
		data.Rows = append(data.Rows, table.JointRow{Levels: []int{i / 2, i % 2}, Weight: big.NewRat(n, 1)})
	}
	data.Rows = append(data.Rows, table.JointRow{Levels: []int{table.Missing, 0}, Weight: big.NewRat(7, 1)})
	claim := dag.Independence{A: "A", B: "B"}
	got := must(dag.TestIndependencies([]dag.Independence{claim, claim}, data, 0.05))[1]
	want := 1000.0 * (300*240 - 200*260) * (300*240 - 200*260) / (500 * 500 * 560 * 440)
	if p := math.Erfc(math.Sqrt(want / 2)); math.Abs(got.Statistic-want) > 1e-9 || math.Abs(*got.PValue-p) > 1e-4 ||
		*got.Adjusted != 2**got.PValue || got.Participants != 1000 || math.Abs(got.Gap-0.02) > 1e-12 {
		t.Errorf("got %+v with p = %v, want %v with p = %v", got, *got.PValue, want, p)
	}
}
