package cholesky

import (
	"math"
	"math/rand/v2"
	"testing"
)

// The solution is checked by multiplying it out. Short vectors near one another make
// many fronts, and a few long ones go to the product form.
func TestSolvesWhatItFactorised(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	withLong, withFronts := 0, 0
	var f *Factor
	for trial := range 200 {
		n := 1 + random.IntN(150)
		var rows []int32
		var vectors []Span
		var values, weights []float64
		add := func(first, reach, length int) {
			start := int32(len(rows))
			for _, step := range random.Perm(min(reach, n))[:min(length, reach, n)] {
				rows, values = append(rows, int32((first+step)%n)), append(values, random.NormFloat64())
			}
			vectors, weights = append(vectors, Span{start, int32(len(rows))}), append(weights, random.ExpFloat64())
		}
		reach := 2 + random.IntN(30)
		for range random.IntN(2 * n) {
			add(random.IntN(n), reach, random.IntN(6))
		}
		for range random.IntN(8) {
			add(0, n, n/2)
		}
		diagonal, truth, rhs := make([]float64, n), make([]float64, n), make([]float64, n)
		for i := range n {
			diagonal[i], truth[i] = 0.01+random.Float64(), random.NormFloat64()
			rhs[i] = diagonal[i] * truth[i]
		}
		for v, span := range vectors {
			for a := span.Start; a < span.End; a++ {
				for b := span.Start; b < span.End; b++ {
					rhs[rows[a]] += weights[v] * values[a] * values[b] * truth[rows[b]]
				}
			}
		}
		p := NewPattern(n, rows, vectors, true, math.Inf(1))
		withLong, withFronts = withLong+min(1, len(p.long)), withFronts+min(1, len(p.fronts[len(p.fronts)-1].updates))
		if trial%4 == 0 {
			p = p.Dense(rows, vectors, math.Inf(1))
		}
		f = p.NewFactor(f)
		for range 2 { // the second reuses the first's memory
			f.Factorise(diagonal, diagonal, values, weights)
		}
		f.Solve(rhs)
		for i := range rhs {
			if !(math.Abs(rhs[i]-truth[i]) < 1e-9) {
				t.Fatalf("of %d rows, row %d is %v, want %v", n, i, rhs[i], truth[i])
			}
		}
	}
	if withLong < 20 || withFronts < 20 {
		t.Errorf("only %d matrices had long vectors, and %d fronts that meet", withLong, withFronts)
	}
}
