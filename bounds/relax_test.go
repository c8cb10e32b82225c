package bounds_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/table"
)

// TestRelaxationEqualsSeparateSolves checks every answer against a program of
// its own, with the limit as an assumption and its certificate verified.
func TestRelaxationEqualsSeparateSolves(t *testing.T) {
	shapes := []table.Shape{qkm(2, 2, 2), qkm(2, 2, 2), qkm(3, 2, 2), qkm(2, 3, 2), qkm(2, 2, 3), qkm(5, 2, 2)}
	random := rand.New(rand.NewPCG(13, 14))
	tiny := big.NewRat(1, 1e12)
	seen := map[string]int{}
	for trial := range 60 {
		shape := shapes[trial%len(shapes)]
		data := design{
			shape: shape, people: 1 + random.IntN(12), monotone: random.IntN(3) > 0, noisy: random.IntN(6) == 0,
			missing: random.IntN(4) == 0, samples: random.IntN(8) == 0, strata: 2 * indicator(random.IntN(6) == 0),
		}.draw(t, random)
		all := questions(shape)
		question := all[random.IntN(len(all))].text
		share := []string{"P(!(" + rising("X", "Z", shape.Arms) + "))", "P(Y(X=1) != Y(X=0))"}[trial/len(shapes)%2]
		alone := func(limit *big.Rat) bounds.Range {
			return proved(t, newProgram(t, data, fmt.Sprintf("%s <= %v", share, limit)), question)
		}
		r, err := newProgram(t, data).Relax(t.Context(), parse(t, question), parse(t, share))
		if err != nil {
			t.Fatal(err)
		}
		if got, want := describe(r.Widest), describe(alone(big.NewRat(1, 1))); got != want {
			t.Fatalf("trial %d, %s: the widest is %s, want %s", trial, question, got, want)
		}
		limits := []*big.Rat{new(big.Rat)}
		for i := int64(0); r.Least != nil && i < 14; i++ {
			limits = append(limits, new(big.Rat).Add(r.Least, big.NewRat(i*i, 200)))
		}
		ranges, err := r.At(t.Context(), limits)
		if err != nil {
			t.Fatal(err)
		}
		for i, limit := range limits {
			if seen[string(ranges[i].Status)]++; describe(ranges[i]) != describe(alone(limit)) {
				t.Fatalf("trial %d, %s at %v: got %s, want %s", trial, question, limit, describe(ranges[i]), describe(alone(limit)))
			}
		}
		if r.Least != nil && alone(new(big.Rat).Sub(r.Least, tiny)).Status != bounds.Incompatible {
			t.Fatalf("trial %d: the data fit below %v", trial, r.Least)
		}
		if r.Widest.Status != bounds.Sharp {
			continue
		}
		for sign, reaches := range map[int]func(*big.Rat) (*big.Rat, error){
			1:  func(v *big.Rat) (*big.Rat, error) { return r.LowerReaches(t.Context(), v) },
			-1: func(v *big.Rat) (*big.Rat, error) { return r.UpperReaches(t.Context(), v) },
		} {
			endOf := func(r bounds.Range) *big.Rat { return map[int]*big.Rat{1: r.Lower, -1: r.Upper}[sign] }
			for _, value := range []*big.Rat{new(big.Rat), endOf(ranges[4])} {
				if value == nil {
					continue
				}
				reached := func(r bounds.Range) bool {
					return r.Status == bounds.Sharp && (endOf(r) == nil || endOf(r).Cmp(value) != sign)
				}
				at, err := reaches(value)
				switch {
				case err != nil:
					t.Fatal(err)
				case at == nil:
					if seen["never"]++; reached(r.Widest) {
						t.Fatalf("trial %d, %s: %v is reached", trial, question, value)
					}
				case reached(alone(new(big.Rat).Sub(at, tiny))) || !reached(alone(new(big.Rat).Add(at, tiny))):
					t.Fatalf("trial %d, %s: %v is not first reached at %v", trial, question, value, at)
				case at.Cmp(r.Least) > 0:
					seen["tips"]++
				}
			}
		}
	}
	for _, what := range []string{"sharp", "incompatible", "undefined", "never", "tips"} {
		if seen[what] < 5 {
			t.Errorf("%s was hardly tried: %v", what, seen)
		}
	}
}

// A ratio's curve keeps one compact program, and changes its limit between solves.
func TestRatioCurvesOfLargerTables(t *testing.T) {
	random := rand.New(rand.NewPCG(15, 16))
	for _, shape := range []table.Shape{qkm(3, 2, 11), qkm(2, 3, 10), qkm(4, 2, 9)} {
		data := design{shape: shape, people: 60, monotone: true}.draw(t, random)
		question, share := questions(shape)[4].text, "P(!("+rising("X", "Z", shape.Arms)+"))"
		r, err := newProgram(t, data).Relax(t.Context(), parse(t, question), parse(t, share))
		if err != nil {
			t.Fatal(err)
		}
		limits := []*big.Rat{big.NewRat(1, 100), big.NewRat(1, 30), big.NewRat(1, 9)}
		ranges, err := r.At(t.Context(), limits)
		if err != nil || describe(ranges[0]) == describe(ranges[2]) {
			t.Fatalf("%v: the curve is level, or %v", shape, err)
		}
		for i, limit := range limits {
			want := proved(t, newProgram(t, data, fmt.Sprintf("%s <= %v", share, limit)), question)
			if describe(ranges[i]) != describe(want) {
				t.Errorf("%v at %v: got %s, want %s", shape, limit, describe(ranges[i]), describe(want))
			}
		}
	}
}
