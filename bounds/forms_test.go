package bounds_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// Few people on a long scale leave the natural bounds short of sharp, or leave
// almost no freedom to fit the table.
func TestPooledEqualsTypesOnHardTables(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	for trial, shape := range []table.Shape{qkm(4, 2, 14), qkm(5, 2, 12), qkm(7, 2, 8), qkm(14, 2, 7), qkm(4, 3, 7), qkm(3, 4, 6), qkm(6, 2, 9), qkm(3, 2, 20)} {
		d := design{shape: shape, people: 15 + random.IntN(30), monotone: trial%2 == 0, missing: trial == 4, noisy: trial == 6}
		data := d.draw(t, random)
		pooled, types := newProgram(t, data).PreferPooled(), newProgram(t, data).PreferTypes()
		for _, q := range []question{questions(shape)[0], questions(shape)[1+trial%5]} {
			want, err := types.Bound(t.Context(), parse(t, q.text))
			if got := proved(t, pooled, q.text); err != nil || describe(got) != describe(want) {
				t.Errorf("%+v, %s: got %s, want %s (%v)", d, q.text, describe(got), describe(want), err)
			}
		}
	}
}

// With many treatments the pooled form fits a sample of the profiles, and the compact form keeps most in reserve.
func TestPooledEqualsCompactOnManyProfiles(t *testing.T) {
	random := rand.New(rand.NewPCG(17, 18))
	for trial, shape := range []table.Shape{qkm(5, 4, 7), qkm(9, 4, 6), qkm(11, 3, 14), qkm(10, 3, 25)} {
		data := design{shape: shape, people: []int{2000, 300, 40, 30}[trial]}.draw(t, random)
		for _, q := range questions(shape)[:1+indicator(trial == 0)] {
			pooled, compact := proved(t, newProgram(t, data).PreferPooled(), q.text), proved(t, newProgram(t, data).PreferCompact(), q.text)
			if describe(pooled) != describe(compact) {
				t.Errorf("%v, %s: pooled gives %s, and compact %s", shape, q.text, describe(pooled), describe(compact))
			}
		}
	}
}

// These tables are too large to enumerate, and reach what small ones do not: rules by
// sets with shared menus, full margins, repeated rows, and profiles outside the factorisation.
func TestCompactEqualsTypes(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 12))
	shapes := []table.Shape{qkm(2, 2, 19), qkm(3, 2, 13), qkm(2, 4, 9), qkm(3, 3, 6), qkm(14, 2, 3), qkm(9, 2, 5), qkm(7, 3, 3), qkm(6, 4, 4)}
	statuses := map[bounds.Status]int{}
	for trial := range 96 {
		shape := shapes[trial%len(shapes)]
		sets, all := assumptionSets(shape), questions(shape)
		var texts []string
		for _, a := range sets[random.IntN(len(sets))] {
			texts = append(texts, a.text)
		}
		d := design{
			shape: shape, people: 4 + random.IntN(20), monotone: texts != nil, noisy: random.IntN(5) == 0,
			missing: random.IntN(6) == 0, samples: random.IntN(12) == 0, strata: 2 * indicator(random.IntN(8) == 0),
		}
		data, q := d.draw(t, random), all[random.IntN(len(all))]
		want, err := newProgram(t, data, texts...).PreferTypes().Bound(t.Context(), parse(t, q.text))
		got := proved(t, newProgram(t, data, texts...).PreferCompact(), q.text)
		if statuses[got.Status]++; err != nil || describe(got) != describe(want) {
			t.Errorf("%+v, %v, %s: got %s, want %s (%v)", d, texts, q.text, describe(got), describe(want), err)
		}
	}
	if statuses[bounds.Sharp] < 50 || statuses[bounds.Incompatible] < 5 {
		t.Errorf("the results were %v", statuses)
	}
}

// The first sample of profiles seldom fits a sparse table, and never an incompatible one.
func TestReservesEqualTypes(t *testing.T) {
	random := rand.New(rand.NewPCG(19, 20))
	shapes := []table.Shape{qkm(6, 4, 5), qkm(7, 3, 9), qkm(6, 5, 4), qkm(8, 5, 3)}
	statuses := map[bounds.Status]int{}
	for trial := range 20 {
		shape := shapes[trial%len(shapes)]
		var texts []string
		if trial%5 == 4 {
			texts = []string{"P(Y(X=1) < Y(X=0)) <= 0.4", "P(Y(X=1) = 0) >= 0.9"}[:1+trial%2]
		}
		d := design{shape: shape, people: 10 + random.IntN(15), noisy: trial%3 == 0, missing: trial%6 == 1}
		data, q := d.draw(t, random), questions(shape)[trial%7]
		compact := newProgram(t, data, texts...).PreferCompact()
		want, err := newProgram(t, data, texts...).PreferTypes().Bound(t.Context(), parse(t, q.text))
		if got := proved(t, compact, q.text); err != nil || describe(got) != describe(want) {
			t.Errorf("%+v, %v, %s: got %s, want %s (%v)", d, texts, q.text, describe(got), describe(want), err)
		}
		statuses[want.Status] += indicator(compact.HasReserve(parse(t, q.text)))
	}
	if statuses[bounds.Sharp] < 8 || statuses[bounds.Incompatible] < 1 {
		t.Errorf("the results with a reserve were %v", statuses)
	}
}

// Those on whom assignment has no direct effect divide among the treatments as a plain trial's people do.
func TestCompactEqualsTypesUnderADirectEffect(t *testing.T) {
	random := rand.New(rand.NewPCG(13, 14))
	for trial, shape := range []table.Shape{qkm(2, 2, 9), qkm(3, 2, 6), qkm(8, 2, 2), qkm(6, 2, 3), qkm(4, 3, 3)} {
		var same []string
		for x := range shape.Treatments {
			for z := 1; z < shape.Arms; z++ {
				same = append(same, fmt.Sprintf("Y(Z=%d, X=%d) = Y(Z=%d, X=%[2]d)", z, x, z-1))
			}
		}
		data := design{shape: shape, people: 20, noisy: trial%2 == 0}.draw(t, random)
		problem := bounds.Problem{Table: data, Assumptions: []query.Expr{parse(t, "P(!("+strings.Join(same, " && ")+")) <= 0.1")}}
		problem.Model, _ = response.Instrument(data, true)
		types, _ := bounds.New(problem)
		compact, _ := bounds.New(problem)
		for _, q := range questions(shape)[:5] {
			want, err := types.PreferTypes().Bound(t.Context(), parse(t, q.text))
			if got := proved(t, compact.PreferCompact(), q.text); err != nil || describe(got) != describe(want) {
				t.Errorf("%v, %s: got %s, want %s (%v)", shape, q.text, describe(got), describe(want), err)
			}
		}
	}
}

// Floating point cannot tell one person in 10¹⁴ from nobody, so the form of types must take over.
func TestTinyCellsBesideHugeOnes(t *testing.T) {
	random := rand.New(rand.NewPCG(15, 16))
	for _, shape := range []table.Shape{qkm(2, 2, 15), qkm(3, 3, 6), qkm(6, 2, 5)} {
		counts := make([]int64, shape.Cells())
		for range 30 {
			outcomes, people := random.Perm(shape.Outcomes), int64(math.Pow(10, float64(random.IntN(15))))
			for z := range shape.Arms {
				x := random.IntN(shape.Treatments)
				counts[(z*shape.Treatments+x)*shape.Outcomes+outcomes[x]] += people
			}
		}
		data, err := table.FromCounts(shape, counts...)
		if err != nil {
			t.Fatal(err)
		}
		for _, q := range questions(shape)[:4] {
			if got := proved(t, newProgram(t, data), q.text); got.Status != bounds.Sharp {
				t.Errorf("%v, %s: got %s", shape, q.text, describe(got))
			}
		}
	}
}

// When outcomes are ordered, the compact form has a ladder for each set of arms.
func TestOrderedOutcomesEqualTypes(t *testing.T) {
	random := rand.New(rand.NewPCG(21, 22))
	shapes := []table.Shape{qkm(2, 3, 11), qkm(3, 2, 14), qkm(3, 3, 9), qkm(2, 4, 9)}
	sharp := 0
	for trial := range 28 {
		shape := shapes[trial%len(shapes)]
		order := rising("Y", "X", shape.Treatments)
		assumption := []string{order, strings.ReplaceAll(order, ">=", "<="), "Y(X=1) >= Y(X=0) - 3", "P(!(" + order + ")) <= 0.2", order + " && X(Z=1) >= X(Z=0)"}[trial%5]
		counts := make([]int64, shape.Cells())
		for range 25 {
			outcomes, takes := random.Perm(shape.Outcomes)[:shape.Treatments], make([]int, shape.Arms)
			for z := range takes {
				takes[z] = random.IntN(shape.Treatments)
			}
			slices.Sort(takes)
			if slices.Sort(outcomes); trial%5 == 1 {
				slices.Reverse(outcomes)
			}
			for z, x := range takes {
				counts[(z*shape.Treatments+x)*shape.Outcomes+outcomes[x]]++
			}
		}
		data, _ := table.FromCounts(shape, counts...)
		q := questions(shape)[trial%7]
		want, err := newProgram(t, data, assumption).PreferTypes().Bound(t.Context(), parse(t, q.text))
		got := proved(t, newProgram(t, data, assumption).PreferCompact(), q.text)
		if sharp += indicator(got.Status == bounds.Sharp); err != nil || describe(got) != describe(want) {
			t.Errorf("%v, %s, %s: got %s, want %s (%v)", shape, assumption, q.text, describe(got), describe(want), err)
		}
	}
	if sharp < 20 {
		t.Errorf("only %d had bounds", sharp)
	}
}
