package newton

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A Ratio is Num/Den.
type Ratio struct{ Num, Den Poly }

// Dimension is that of the values of some ratios near a point, as the free variables that are
// not at a limit move, while the equations hold and the ratios in held keep their values.
// It is 0 if that is too long to find.
func (p *Problem) Dimension(at Point, ratios, held []Ratio) int {
	const inside, tolerance, mostWork = 1e-6, 1e-5, 2e9
	moving := slices.DeleteFunc(slices.Clone(p.Free), func(j int) bool { return min(at.X[j]-p.Lo[j], p.Hi[j]-at.X[j]) < inside })
	n := len(moving)
	if n == 0 || float64(len(ratios)+len(p.Equations))*float64(n)*float64(n) > mostWork {
		return 0
	}
	rows, gradient := make([]float64, n), make([]float64, len(at.X)) // a first row of zeros keeps the matrix from being empty
	add := func(r Ratio) {
		clear(gradient)
		at.AddGradient(gradient, r.Num, 1)
		if r.Den != nil {
			at.AddGradient(gradient, r.Den, -at.Value(r.Num)/at.Value(r.Den))
		}
		scale := floats.Norm(gradient, 2) + 1e-300
		for _, j := range moving {
			rows = append(rows, gradient[j]/scale)
		}
	}
	rank := func() int {
		var svd mat.SVD
		if !svd.Factorize(mat.NewDense(len(rows)/n, n, slices.Clone(rows)), mat.SVDNone) {
			return 0
		}
		return floats.Count(func(value float64) bool { return value > tolerance }, svd.Values(nil))
	}
	for _, e := range p.Equations {
		add(Ratio{Num: e})
	}
	for _, r := range held {
		add(r)
	}
	constraints := rank()
	for _, r := range ratios {
		add(r)
	}
	return max(0, rank()-constraints)
}
