package lp

import (
	"math/big"
	"testing"
)

// The program is to minimise x₂ + 3x₃ with x₀ + x₂ + x₃ = 1 and x₁ + x₂ + x₃ = 1/2, where x₀ and x₁ cost 1.
// Its one optimum is x₀ = x₂ = 1/2.
func TestWrongFacesAreRefused(t *testing.T) {
	c := NewComposite(2, 1)
	c.AddPayouts(NewVector([]*big.Rat{big.NewRat(1, 1), big.NewRat(3, 1)}))
	for j, rows := range [][]int{{0}, {1}, {0, 1}, {0, 1}} {
		c.AddColumn(int32(1 + j/3))
		for _, row := range rows {
			c.AddTo(row)
		}
	}
	rhs := []*big.Rat{big.NewRat(1, 1), big.NewRat(1, 2)}
	c.Ready(rhs, 1e9)
	p := newPath(c.newTask(Objective{Numerator: []*big.Rat{big.NewRat(1, 1)}}, true))
	for name, point := range map[string][]float64{
		"":                        {0.5, 0, 0.5, 0},
		"a vertex that is dearer": {1, 0.5, 0, 0},
		"a negative variable":     {0, 0.5, 1, 0},
		"a row that is missed":    {0, 0, 1, 0},
		"too wide a face":         {0.5, 0, 0.25, 0.25},
	} {
		got := (&face{p, point, make([]float64, 2), 1}).solve(t.Context())
		if name == "" && (got == nil || got.Value.Cmp(big.NewRat(1, 1)) != 0) {
			t.Errorf("the right face gave %v", got)
		}
		if name != "" && got != nil {
			t.Errorf("%s was taken for the optimum", name)
		}
	}
}
