package bounds_test

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// The two ends of many strata are solved at once, and must not see each other's work.
func TestStrataGiveTheSameProofOnEveryRun(t *testing.T) {
	data := design{shape: table.Binary, strata: 60, people: 12}.draw(t, rand.New(rand.NewPCG(1, 2)))
	var first []byte
	for run := range 10 {
		r, err := newProgram(t, data).Bound(t.Context(), parse(t, "E[Y(X=1)]"))
		if err != nil {
			t.Fatal(err)
		}
		proof, err := json.Marshal(r.Certificate())
		if run == 0 {
			first = proof
		}
		if err != nil || string(proof) != string(first) {
			t.Fatalf("run %d gave another proof (%v)", run, err)
		}
	}
}

func TestManyLargeStrataAreRefusedBeforeTheyAreBuilt(t *testing.T) {
	p := newProgram(t, design{shape: qkm(8, 8, 8), strata: 400, people: 200}.draw(t, rand.New(rand.NewPCG(1, 2))))
	if _, err := p.Bound(t.Context(), parse(t, "E[Y(X=1)]")); !errors.Is(err, response.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := p.Bound(ended, parse(t, "E[Y(X=1)]")); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling, got %v", err)
	}
}

// Where the denominator is negative this ratio is too, so a proof of the
// range from 2 upwards, which is right where it is positive, must not pass.
func TestVerifyRefusesARatioWhoseDenominatorCanBeNegative(t *testing.T) {
	data, err := table.FromCounts(table.Binary, 1, 0, 0, 0, 1, 0, 0, 0)
	if err != nil {
		t.Fatal(err)
	}
	const text = "1 / E[Y(X=1) - 0.5]"
	claim := proved(t, newProgram(t, data, "E[Y(X=1)] >= 0.5"), text)
	c := claim.Certificate()
	if describe(claim) != "sharp 2/1 <nil>" || c.Denominator == nil {
		t.Fatalf("got %s, with the denominator's proof %v", describe(claim), c.Denominator)
	}
	c.Lower.Dual.Limits, c.Denominator.Limits = nil, nil
	for _, denominator := range []*bounds.Dual{c.Denominator, nil} {
		c.Denominator = denominator
		if newProgram(t, data).Verify(parse(t, text), claim, c) == nil {
			t.Error("the proof passed without its assumption")
		}
	}
}
