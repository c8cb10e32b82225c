package benchmarks

import (
	"context"
	"flag"
	"math/big"
	"math/rand/v2"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"
	gonumlp "gonum.org/v1/gonum/optimize/convex/lp"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

var trialSeed = flag.Uint64("trial-seed", 1, "the seed of the shapes and tables")

// timeBounds times both exact ends from cold.
func timeBounds(b *testing.B, problem bounds.Problem, question query.Expr) {
	b.Helper()
	for b.Loop() {
		if r, err := coldBounds(b.Context(), problem, question); err != nil || r.Status != bounds.Sharp {
			b.Fatal(r.Status, err)
		}
	}
}

// BenchmarkLargestShapes times the ace at about ten times the usual sizes.
func BenchmarkLargestShapes(b *testing.B) {
	for _, name := range []string{"7x7x7", "8x8x8", "2x2x1000", "3x3x100", "2000x3x3", "10000x2x2", "20x4x4"} {
		b.Run(name, func(b *testing.B) {
			shape := parseShape(b, name)
			t := feasibleTrial(b, shape, trialKind{people: 20000}, *trialSeed)
			timeBounds(b, bounds.Problem{Table: t}, parseQuery(b, "E[Y(X=%d)] - E[Y(X=0)]", shape.Treatments-1))
		})
	}
}

// BenchmarkBinaryTables times the ace and its status on one binary table after
// another, some of them incompatible, beside gonum's simplex on the same tables.
func BenchmarkBinaryTables(b *testing.B) {
	random := rand.New(rand.NewPCG(*trialSeed, 2))
	tables := make([][]int64, 10_000)
	for i := range tables {
		for range table.Binary.Cells() {
			tables[i] = append(tables[i], 1+random.Int64N(1+random.Int64N(1000)))
		}
	}
	ctx, ace := context.Background(), parseQuery(b, "E[Y(X=1)] - E[Y(X=0)]")
	problem := bounds.Problem{Table: feasibleTrial(b, table.Binary, trialKind{people: 100}, 1)}
	batch, err := bounds.NewBatch(problem, ace)
	if err != nil {
		b.Fatal(err)
	}
	for i := 0; b.Loop(); i++ {
		if _, _, _, err := batch.Floats(ctx, tables[i%len(tables)]); err != nil {
			b.Fatal(err)
		}
	}
	ours := b.Elapsed().Seconds() / float64(b.N)
	b.ReportMetric(1/ours, "tables/s")
	b.ReportMetric(gonumSeconds(b, problem, ace, tables[:1000])/ours, "x-faster-than-gonum")
}

// gonumSeconds returns the time that gonum takes for both ends of a table.
func gonumSeconds(b *testing.B, problem bounds.Problem, ace query.Expr, tables [][]int64) float64 {
	b.Helper()
	p, err := bounds.New(problem)
	if err != nil {
		b.Fatal(err)
	}
	m, err := p.Matrix(ace, 16)
	if err != nil {
		b.Fatal(err)
	}
	const rows = 7 // gonum needs the redundant last row left out
	a, costs := mat.NewDense(rows+1, len(m.Columns), nil), [2][]float64{}
	for j, column := range m.Columns {
		for _, row := range column.Rows {
			a.Set(row, j, 1)
		}
		costs[0], costs[1] = append(costs[0], lp.Float(column.Cost)), append(costs[1], lp.Float(new(big.Rat).Neg(column.Cost)))
	}
	start, rhs := time.Now(), make([]float64, rows)
	for _, counts := range tables {
		for i := range rhs {
			arm := counts[i/4*4:]
			rhs[i] = float64(counts[i]) / float64(arm[0]+arm[1]+arm[2]+arm[3])
		}
		for _, cost := range costs {
			if _, _, err := gonumlp.Simplex(cost, a.Slice(0, rows, 0, len(cost)), rhs, 1e-9, nil); err != nil {
				break // infeasible, so the other end is not needed
			}
		}
	}
	return time.Since(start).Seconds() / float64(len(tables))
}
