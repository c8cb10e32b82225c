package mcmc

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
)

func TestGammaOfASmallShapeHasItsDistribution(t *testing.T) {
	const draws = 100_000
	c := NewChain(new(Density), 1, 2)
	for _, shape := range []float64{0.02, 0.0625, 0.5, 0.99} {
		ranks := make([]float64, draws)
		for i := range ranks {
			ranks[i] = distuv.Gamma{Alpha: shape, Beta: 1}.CDF(c.gamma(shape))
		}
		slices.Sort(ranks)
		for _, p := range []float64{0.01, 0.25, 0.5, 0.75, 0.99, 0.999} {
			if got := ranks[int(p*draws)]; math.Abs(got-p) > 4*math.Sqrt(p*(1-p)/draws) {
				t.Errorf("shape %g: the draws' %g point has probability %.4f below it", shape, p, got)
			}
		}
	}
}

// The greedy basis has each variable that raises the rank of all the larger ones.
func TestATableauFollowsTheGreedyBasis(t *testing.T) {
	const rows, variables = 6, 15
	random := rand.New(rand.NewPCG(3, 4))
	d, b, matrix := new(Density), new(equationBlock), mat.NewDense(rows, variables, nil)
	for range variables {
		d.addVariable(b, 1, 0)
	}
	for row := range rows {
		b.rows++
		for j := range variables {
			entry := float64(random.IntN(4) * random.IntN(2))
			if row == rows-1 { // an equation that the others imply
				entry = matrix.At(0, j) + matrix.At(1, j)
			}
			matrix.Set(row, j, entry)
			d.enter(b, entry, j)
		}
	}
	tableau, size := NewChain(d, 1, 1).newTableau(b, b.variables), make([]float64, variables)
	for range 2000 {
		for rank, j := range random.Perm(variables) {
			size[j] = float64(rank)
		}
		tableau.makeGreedy(size)
		var want []int
		larger := mat.NewDense(rows, variables, nil)
		for _, j := range slices.SortedFunc(slices.Values(b.variables), func(i, j int) int { return int(size[j] - size[i]) }) {
			larger.SetCol(j, mat.Col(nil, j, matrix))
			var svd mat.SVD
			if svd.Factorize(larger, mat.SVDNone) && svd.Rank(1e-9) > len(want) {
				want = append(want, j)
			}
		}
		if !slices.Equal(slices.Sorted(slices.Values(tableau.inside)), slices.Sorted(slices.Values(want))) {
			t.Fatalf("the basis is %v, want %v", tableau.inside, want)
		}
	}
	for k, j := range tableau.outside {
		for row := range rows {
			rest := matrix.At(row, j)
			for i, entry := range tableau.column(k) {
				rest -= entry * matrix.At(row, tableau.inside[i])
			}
			if math.Abs(rest) > 1e-11 {
				t.Errorf("variable %d is out by %g in row %d", j, rest, row)
			}
		}
	}
}
