package bilinear

import (
	"context"
	"math/rand/v2"
	"testing"

	"github.com/ivbounds/ivbounds/polynomial/internal/exact"
)

// A bilinear function of two simplices is least at a pair of their vertices, so its minimum is a matrix's least entry.
func TestMinimumOverTwoSimplices(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 30 {
		p, sizes := &Program{}, [2]int{2 + random.IntN(2), 2 + random.IntN(2)}
		for group, size := range sizes {
			sum := Form{Constant: exact.Int(-1)}
			for range size {
				sum.Terms = append(sum.Terms, Term{len(p.Variables), exact.One})
				p.Variables = append(p.Variables, Variable{Interval: exact.Unit, Capped: true, Group: group})
			}
			p.Rows = append(p.Rows, Row{sum, true})
		}
		want := exact.One
		for a := range sizes[0] {
			for b := range sizes[1] {
				cost := exact.Fraction(random.Int64N(200)-100, 100)
				p.Products = append(p.Products, Product{len(p.Variables), a, sizes[0] + b})
				p.Objective.Terms = append(p.Objective.Terms, Term{len(p.Variables), cost})
				p.Variables, want = append(p.Variables, Variable{Interval: exact.Unit, Group: -1}), exact.Min(want, cost)
			}
		}
		result, err := p.Minimise(context.Background(), Options{Work: 1e9, Gap: 1e-7, Prove: true})
		if err != nil || result.Point == nil || !p.feasible(result.Point) {
			t.Fatalf("no feasible point: %v", err)
		}
		bound, value := *result.Proof.Bound, p.Objective.Value(result.Point)
		if bound.Cmp(want) > 0 || value.Sub(bound).Float() > 2e-7 {
			t.Fatalf("the minimum is %v, but got %v to %v", want, bound.Float(), value.Float())
		}
		if err := p.Check(result.Proof); err != nil {
			t.Fatal(err)
		}
		if p.Check(Proof{new(want.Add(exact.Fraction(1, 1e12))), result.Proof.Steps}) == nil {
			t.Fatal("the steps prove a bound above the minimum")
		}
	}
}

// With x·x = 2 no point is rational, so there is a bound and no witness.
func TestIrrationalMinimumHasNoPoint(t *testing.T) {
	p := &Program{
		Variables: []Variable{{Interval: exact.Interval{Hi: exact.Int(2)}}, {Interval: exact.Point(exact.Int(2)), Group: -1}},
		Products:  []Product{{1, 0, 0}},
		Objective: Form{Terms: []Term{{0, exact.One}}},
	}
	result, err := p.Minimise(context.Background(), Options{Work: 1e8, Gap: 1e-7, Prove: true})
	if err != nil || result.Point != nil || p.Check(result.Proof) != nil {
		t.Fatalf("got %+v, %v", result, err)
	}
	if bound := *result.Proof.Bound; bound.Mul(bound).Cmp(exact.Int(2)) > 0 || bound.Float() < 1.414213 {
		t.Errorf("the bound on √2 is %v", bound.Float())
	}
}
