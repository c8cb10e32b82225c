package bounds_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/table"
)

const averageEffect = "E[Y(X=1)] - E[Y(X=0)]"

func deriveFor(t *testing.T, shape table.Shape, question string, assumptions ...string) (*bounds.Formulas, error) {
	t.Helper()
	data := fromCounts(t, shape, slices.Repeat([]int64{1}, shape.Cells())...)
	return bounds.Derive(t.Context(), newProgram(t, data, assumptions...).Problem(), parse(t, question))
}

func TestPublishedFormulas(t *testing.T) {
	// Balke and Pearl (1997) write P(Y=y, X=x | Z=z) as pyx.z.
	names := []string{"p00.0", "p10.0", "p01.0", "p11.0", "p00.1", "p10.1", "p01.1", "p11.1"}
	check := func(what string, formulas []bounds.Formula, want ...string) {
		t.Helper()
		var got []string
		for _, f := range formulas {
			got = append(got, f.Text(names))
		}
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Errorf("%s: got %q, want %q", what, got, want)
		}
	}
	f, err := deriveFor(t, table.Binary, averageEffect)
	if err != nil {
		t.Fatal(err)
	}
	check("lower", f.Lower,
		"p00.0 + p11.1 - 1", "p11.0 + p00.1 - 1", "-p10.1 - p01.1", "-p10.0 - p01.0",
		"p11.0 - p10.0 - p01.0 - p10.1 - p11.1", "p11.1 - p10.0 - p11.0 - p10.1 - p01.1",
		"p00.1 - p00.0 - p01.0 - p10.1 - p01.1", "p00.0 - p10.0 - p01.0 - p00.1 - p01.1")
	check("upper", f.Upper,
		"1 - p10.0 - p01.1", "1 - p01.0 - p10.1", "p00.1 + p11.1", "p00.0 + p11.0",
		"p00.0 + p11.0 + p00.1 + p01.1 - p01.0", "p00.0 + p01.0 + p00.1 + p11.1 - p01.1",
		"p10.0 + p11.0 + p00.1 + p11.1 - p10.1", "p00.0 + p11.0 + p10.1 + p11.1 - p10.0")
	check("Pearl's (3.26)", f.Inequalities, "1 - p00.0 - p10.1", "1 - p01.0 - p11.1", "1 - p10.0 - p00.1", "1 - p11.0 - p01.1")
	check("equalities", f.Equalities)

	if f, err = deriveFor(t, table.Binary, averageEffect, rising("X", "Z", 2)); err != nil {
		t.Fatal(err)
	}
	check("monotone lower", f.Lower, "p00.0 + p11.1 - 1")
	check("monotone upper", f.Upper, "1 - p10.0 - p01.1")
	check("Pearl's (3.27)", f.Inequalities, "p01.1 - p01.0", "p11.1 - p11.0", "p00.0 - p00.1", "p10.0 - p10.1")
}

func TestFormulasEqualTheSolver(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	statuses := map[bounds.Status]int{}
	for _, shape := range []table.Shape{qkm(2, 2, 2), qkm(3, 2, 2), qkm(2, 3, 2), qkm(2, 2, 3), qkm(4, 2, 2), qkm(3, 3, 2), qkm(2, 3, 3)} {
		monotone := rising("X", "Z", shape.Arms)
		for _, c := range []struct {
			question    string
			assumptions []string
			twoSample   bool
		}{
			{averageEffect, nil, false},
			{averageEffect, nil, true},
			{"E[Y(X=1)] / 3 + 0.25", []string{monotone}, false},
			{"P(Y(X=1) > Y(X=0))", []string{rising("Y", "X", shape.Treatments)}, false},
			{"P(Y(X=0)=0 | Z=1, X=1, Y=1)", nil, false},
			{"E[Y(X=1) - Y(X=0) | X(Z=0)=0, X(Z=1)>0]", []string{monotone}, false},
			{"E[Y(X=1)]", []string{"X(Z=0)=0", "Y(X=1) = Y(X=0)"}, false},
		} {
			d := design{shape: shape, monotone: c.assumptions != nil, samples: c.twoSample, people: 1}
			if c.twoSample && shape.Cells() > 12 {
				continue
			}
			f, err := bounds.Derive(t.Context(), newProgram(t, d.draw(t, random), c.assumptions...).Problem(), parse(t, c.question))
			if err != nil {
				t.Fatalf("%v, %+v: %v", shape, c, err)
			}
			for range 20 {
				d.people, d.noisy = 1+random.IntN(1+random.IntN(20)), random.IntN(3) == 0
				data := d.draw(t, random)
				got, err := f.Evaluate(data)
				want := proved(t, newProgram(t, data, c.assumptions...), c.question)
				if statuses[want.Status]++; err != nil || describe(got.Range) != describe(want) {
					t.Fatalf("%v, %+v: got %s, %v; want %s", shape, c, describe(got.Range), err, describe(want))
				}
			}
		}
	}
	if min(statuses[bounds.Sharp], statuses[bounds.Incompatible], statuses[bounds.Undefined]) < 10 {
		t.Errorf("a status was hardly tried: %v", statuses)
	}
}

func TestFormulasOfThreeLevelsEach(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	t.Parallel()
	f, err := deriveFor(t, qkm(3, 3, 3), averageEffect)
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(11, 12))
	for trial := range 5 {
		data := design{shape: qkm(3, 3, 3), people: 3 + trial, noisy: trial%2 == 0}.draw(t, random)
		got, err := f.Evaluate(data)
		if want := describe(proved(t, newProgram(t, data), averageEffect)); err != nil || describe(got.Range) != want {
			t.Errorf("got %s, %v; want %s", describe(got.Range), err, want)
		}
	}
}

func TestImpliedInequalitiesAreLeftOut(t *testing.T) {
	f, err := deriveFor(t, table.Binary, "E[Y(X=1)]", "X(Z=0)=0", "Y(X=1) = Y(X=0)")
	if err != nil || len(f.Inequalities) != 0 || len(f.Equalities) != 3 {
		t.Errorf("got %+v, %v; want two empty cells and one tie", f, err)
	}
}

func TestDeriveRefusals(t *testing.T) {
	for _, c := range []struct {
		shape       table.Shape
		question    string
		assumptions []string
		want        error
	}{
		{table.Binary, "E[Y(X=1)] / E[Y(X=0)]", nil, bounds.ErrNoFormula},
		{table.Binary, "E[Y(X=1) - Y(X=0) | X=1]", nil, bounds.ErrNoFormula},
		{table.Binary, "E[Y - Y(X=0)]", nil, bounds.ErrNoFormula},
		{table.Binary, averageEffect, []string{"P(X(Z=1) < X(Z=0)) <= 0.1"}, bounds.ErrNoFormula},
		{table.Binary, averageEffect, []string{"X(Z=0)=0", "X(Z=0)=1"}, bounds.ErrNoFormula},
		{table.Binary, "E[Y(X=1)] + 1e-12 * E[Y(X=0)]", nil, bounds.ErrFormulasTooLarge},
		{qkm(4, 4, 4), averageEffect, nil, bounds.ErrFormulasTooLarge},
		{qkm(1000, 2, 2), averageEffect, nil, bounds.ErrFormulasTooLarge},
	} {
		if _, err := deriveFor(t, c.shape, c.question, c.assumptions...); !errors.Is(err, c.want) {
			t.Errorf("%v, %s, %v: got %v, want %v", c.shape, c.question, c.assumptions, err, c.want)
		}
	}
	f, _ := deriveFor(t, table.Binary, averageEffect)
	if _, err := f.Evaluate(fromCounts(t, table.Binary, 1, 2, 3, 4, 0, 0, 0, 0)); err == nil {
		t.Error("a table with an empty arm was evaluated")
	}
}

func ExampleFormula_Text() {
	f := bounds.Formula{Constant: -1, Weights: []int64{-1, 0, 3}, Divisor: 2}
	fmt.Println(f.Text([]string{"a", "b", "c"}))
	// Output: (3*c - a - 1)/2
}
