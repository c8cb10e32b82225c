package bounds_test

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/table"
)

func missingWithin(t *testing.T, data *table.Table, within *big.Rat, assumptions ...string) *bounds.Program {
	t.Helper()
	problem := newProgram(t, data, assumptions...).Problem()
	var err error
	if problem.Table, err = data.Imputing(); err != nil {
		t.Fatal(err)
	}
	problem.MissingWithin = within
	p, err := bounds.New(problem)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func randomWithMissing(t *testing.T, random *rand.Rand, shape table.Shape, strata int) *table.Table {
	t.Helper()
	data, err := table.New(table.Numbered("Z", shape.Arms), table.Numbered("X", 2), table.Numbered("Y", shape.Outcomes), table.Numbered("S", strata))
	if err != nil {
		t.Fatal(err)
	}
	for group := range strata * shape.Arms * 2 {
		for y := table.Missing; y < shape.Outcomes; y++ {
			c := table.Cell{Stratum: group / 2 / shape.Arms, Z: group / 2 % shape.Arms, X: group % 2, Y: y}
			if err := data.Add(c, int64(random.IntN(4)*random.IntN(12))); err != nil {
				t.Fatal(err)
			}
		}
	}
	return data
}

// With two outcomes, the limit gives each at least its recorded share less e of the
// missing, which a table with no imputed cells can say too.
func TestBinaryMissingLimitEqualsFillingIn(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for round := range 60 {
		data, within := randomWithMissing(t, random, qkm(2+round%2, 2, 2), 1+round%3/2), big.NewRat(int64(round%6), 10)
		filled, err := table.New(data.Z, data.X, data.Y, data.Strata)
		if err != nil {
			t.Fatal(err)
		}
		for c := range data.Cells() {
			left, outcomes := data.Weight(c), []table.Cell{{Stratum: c.Stratum, Z: c.Z, X: c.X}, {Stratum: c.Stratum, Z: c.Z, X: c.X, Y: 1}}
			for _, to := range outcomes {
				recorded := data.Count(outcomes[0]) + data.Count(outcomes[1])
				if !c.Partial() || recorded == 0 {
					break
				}
				if least := new(big.Rat).Sub(big.NewRat(data.Count(to), recorded), within); least.Sign() > 0 {
					left.Sub(left, least.Mul(least, data.Weight(c)))
					_ = filled.AddProbability(to, least)
				}
			}
			_ = filled.AddProbability(c, left)
		}
		assumed := []string{"X(Z=1) >= X(Z=0)"}[:round%5/4]
		p := missingWithin(t, data, within, assumed...)
		for _, question := range []string{averageEffect, "E[Y(X=1)] / E[Y(X=0)]"} {
			got, want := proved(t, p, question), proved(t, newProgram(t, filled, assumed...), question)
			if describe(got) != describe(want) {
				t.Errorf("round %d, %s: got %s, want %s", round, question, describe(got), describe(want))
			}
		}
		checkViolation(t, p)
	}
}

func TestMissingLimitOfOneAssumesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	for range 10 {
		data := randomWithMissing(t, random, qkm(2, 2, 4), 1)
		got, want := proved(t, missingWithin(t, data, big.NewRat(1, 1)), averageEffect), proved(t, newProgram(t, data), averageEffect)
		if describe(got) != describe(want) {
			t.Errorf("got %s, want %s", describe(got), describe(want))
		}
	}
}

func TestMissingLimitMovesTheHighestOutcomesToTheLowest(t *testing.T) {
	data := fromCounts(t, qkm(2, 2, 4), slices.Concat([]int64{10, 0, 0, 0}, make([]int64, 8), []int64{0, 5, 4, 1})...)
	if err := data.Add(table.Cell{Z: 1, X: 1, Y: table.Missing}, 10); err != nil {
		t.Fatal(err)
	}
	// The recorded mean is 1.6. Half are missing, and 0.3 of them fall from 3, 2 and 2 to 0, or rise from 1 to 3.
	p := missingWithin(t, data, big.NewRat(3, 10))
	r := proved(t, p, averageEffect)
	if got, want := describe(r), "sharp 5/4 19/10"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for _, other := range []*big.Rat{big.NewRat(1, 5), big.NewRat(2, 5)} {
		if missingWithin(t, data, other).Verify(parse(t, averageEffect), r, r.Certificate()) == nil {
			t.Errorf("the proof for a limit of 3/10 passes for one of %v", other)
		}
	}
}
