package lu

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Solutions are checked by multiplying them out. Entries of ±1 often cancel, and often leave the matrix singular.
func TestSolvesWhatItFactorised(t *testing.T) {
	const m = 70
	random, e, singular := rand.New(rand.NewPCG(1, 2)), NewEliminator(m), 0
	dense := func() []float64 {
		vector := make([]float64, m)
		for i := range vector {
			vector[i] = random.NormFloat64()
		}
		return vector
	}
	for round := range 200 {
		matrix := mat.NewDense(m, m, nil)
		for j, i := range random.Perm(m) {
			for range 1 + random.IntN(1+round%8) {
				value := float64(1 - 2*random.IntN(2))
				e.Add(i, j, value)
				matrix.Set(i, j, matrix.At(i, j)+value)
				i = random.IntN(m)
			}
		}
		var f Factors
		independent := e.Factorise(&f)
		if independent != (mat.Cond(matrix, 2) < 1e12) {
			t.Fatalf("round %d: independent is %t, with a condition number of %v", round, independent, mat.Cond(matrix, 2))
		}
		if !independent {
			singular++
			continue
		}
		placed := mat.NewDense(m, m, nil)
		for j, position := range e.Positions {
			placed.SetCol(position, mat.Col(nil, j, matrix))
		}
		for range 4 {
			want, got := dense(), make([]float64, m)
			mat.NewVecDense(m, got).MulVec(placed.T(), mat.NewVecDense(m, want))
			f.SolveRow(got)
			if !floats.EqualApprox(got, want, 1e-7) {
				t.Fatalf("round %d: the row is %v, want %v", round, got, want)
			}
			mat.NewVecDense(m, got).MulVec(placed, mat.NewVecDense(m, want))
			column := slices.Clone(got)
			f.Solve(got)
			if !floats.EqualApprox(got, want, 1e-7) {
				t.Fatalf("round %d: the column is %v, want %v", round, got, want)
			}
			position := floats.MaxIdx(got)
			f.Replace(position, got)
			placed.SetCol(position, column)
		}
	}
	if singular < 20 || singular > 180 {
		t.Errorf("%d of the matrices were singular", singular)
	}
}
