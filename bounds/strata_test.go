package bounds_test

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/table"
)

// Many small strata share their bases, and a limit on several strata has a
// price. The oracle writes them all as one program.
func TestManyStrataEqualEnumeration(t *testing.T) {
	designs := []design{
		{shape: table.Binary, strata: 17}, {shape: table.Binary, strata: 17, missing: true}, {shape: table.Binary, strata: 17, samples: true},
		{shape: qkm(3, 2, 2), strata: 11}, {shape: qkm(2, 2, 3), strata: 16},
	}
	random := rand.New(rand.NewPCG(7, 8))
	statuses := map[bounds.Status]int{}
	for trial := range 14 {
		d := designs[trial%len(designs)]
		d.people, d.noisy = 3+random.IntN(20), trial%7 == 6
		sets := assumptionSets(d.shape)
		assumptions := sets[[]int{0, 6, 6, 3}[trial%4]]
		// With some defiers in every stratum the limit is often out of reach, and with none it binds.
		d.monotone = assumptions != nil && trial%8 != 1
		data := d.draw(t, random)
		var texts []string
		for _, a := range assumptions {
			texts = append(texts, a.text)
		}
		p, all := newProgram(t, data, texts...), questions(d.shape)
		for _, q := range []question{all[0], all[1+random.IntN(len(all)-1)]} {
			got, want := proved(t, p, q.text), enumerate(t, data, q, assumptions)
			if statuses[got.Status]++; describe(got) != describe(want) {
				t.Fatalf("trial %d, %+v, %v, %s: got %s, want %s", trial, d, texts, q.text, describe(got), describe(want))
			}
			if got := proved(t, newProgram(t, data, texts...).PreferTypes(), q.text); describe(got) != describe(want) {
				t.Fatalf("trial %d, in the form of types: got %s, want %s", trial, describe(got), describe(want))
			}
			large := magnified(t, data, []int64{1 << 18, 1 << 32, 0}[trial%3])
			if got := proved(t, newProgram(t, large, texts...), q.text); describe(got) != describe(want) {
				t.Fatalf("trial %d, magnified: got %s, want %s", trial, describe(got), describe(want))
			}
		}
		checkViolation(t, p)
	}
	if statuses[bounds.Sharp] < 14 || statuses[bounds.Incompatible] < 2 {
		t.Errorf("the results were not varied: %v", statuses)
	}
}

// These have too many rows for one program, though they have few enough cells to be tried as one.
func TestStrataThatAreTooLargeTogetherGetAPrice(t *testing.T) {
	shape := qkm(3, 3, 2)
	data := design{shape: shape, strata: 440, people: 100, monotone: true}.draw(t, rand.New(rand.NewPCG(3, 4)))
	if got := proved(t, newProgram(t, data, fewDefiers(shape)), averageEffect); got.Status != bounds.Sharp {
		t.Errorf("got %s", describe(got))
	}
}

// magnified multiplies the counts, so that products of them leave machine integers.
// With a factor of 0 it turns them into probabilities.
func magnified(t *testing.T, data *table.Table, factor int64) *table.Table {
	large, err := table.New(data.Z, data.X, data.Y, data.Strata)
	for c := range data.Cells() {
		switch {
		case err != nil:
		case factor == 0:
			err = large.AddProbability(c, big.NewRat(data.Count(c), data.Participants()))
		default:
			err = large.Add(c, data.Count(c)*factor)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return large
}

func TestTheCurveOverManyStrataEqualsItsPoints(t *testing.T) {
	data := design{shape: table.Binary, strata: 150, people: 10, monotone: true}.draw(t, rand.New(rand.NewPCG(1, 2)))
	const defiers = "P(X(Z=1) < X(Z=0))"
	limits := []*big.Rat{big.NewRat(1, 100), big.NewRat(1, 20)}
	for _, text := range []string{"E[Y(X=1) - Y(X=0) | X(Z=0)=0, X(Z=1)=1]", "P(Y(X=1) > Y(X=0))"} {
		relaxed, err := newProgram(t, data).Relax(t.Context(), parse(t, text), parse(t, defiers))
		if err != nil {
			t.Fatal(err)
		}
		curve, err := relaxed.At(t.Context(), limits)
		if err != nil {
			t.Fatal(err)
		}
		for i, relation := range []string{" <= 0.01", " = 0.05"} {
			got := proved(t, newProgram(t, data, defiers+relation), text)
			// Held to exactly 0.05, the bounds can only be narrower.
			ends := []*big.Rat{curve[i].Lower, got.Lower, got.Upper, curve[i].Upper}
			if !slices.IsSortedFunc(ends, (*big.Rat).Cmp) || (i == 0 && describe(got) != describe(curve[i])) {
				t.Errorf("%s%s gives %s, and the curve %s", defiers, relation, describe(got), describe(curve[i]))
			}
		}
	}
}
