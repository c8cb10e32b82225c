package benchmarks

import (
	"context"
	"flag"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"
	gonumlp "gonum.org/v1/gonum/optimize/convex/lp"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

var (
	rival     = flag.String("rival", "", "a command to compare with: given a z,x,y,n file, it prints the ace's two bounds and its own seconds")
	trialSeed = flag.Uint64("trial-seed", 1, "the seed of the tables in BenchmarkShapes")
)

// timeBounds times both exact ends from cold.
func timeBounds(b *testing.B, problem bounds.Problem, question query.Expr) (r bounds.Range) {
	b.Helper()
	for b.Loop() {
		var err error
		if r, err = coldBounds(b, problem, question); err != nil || r.Status != bounds.Sharp {
			b.Fatal(r.Status, err)
		}
	}
	return r
}

// BenchmarkShapes times the ace on large shapes, beside the -rival if one is given.
func BenchmarkShapes(b *testing.B) {
	for _, name := range []string{"4x4x4", "5x5x5", "6x6x5", "6x6x6", "2x2x100", "3x3x20", "30x3x3", "200x3x3", "1000x2x2"} {
		for _, kind := range []trialKind{{name: "dense", people: 5000}, {name: "sparse", people: 40}} {
			b.Run(name+"/"+kind.name, func(b *testing.B) {
				shape := parseShape(b, name)
				t := feasibleTrial(b, shape, kind, *trialSeed)
				r := timeBounds(b, bounds.Problem{Table: t}, parseQuery(b, "E[Y(X=%d)] - E[Y(X=0)]", shape.Treatments-1))
				if *rival != "" {
					b.ReportMetric(rivalSeconds(b, t, r)/(b.Elapsed().Seconds()/float64(b.N)), "x-faster-than-rival")
				}
			})
		}
	}
}

// rivalSeconds returns the best of the rival's runs, and fails if its bounds differ from ours.
func rivalSeconds(b *testing.B, t *table.Table, ours bounds.Range) float64 {
	b.Helper()
	file := tableFile(b, t)
	best, words := math.Inf(1), strings.Fields(*rival)
	for run, start := 0, time.Now(); run < 3 && time.Since(start) < 3*time.Second; run++ {
		output, err := exec.Command(words[0], append(words[1:], file)...).Output()
		var theirLower, theirUpper, seconds float64
		if err == nil {
			_, err = fmt.Sscan(string(output), &theirLower, &theirUpper, &seconds)
		}
		if lower, upper := ours.Floats(); err != nil || math.Abs(lower-theirLower)+math.Abs(upper-theirUpper) > 1e-5 {
			b.Fatalf("we have [%v, %v]; the rival has %s (%v)", lower, upper, output, err)
		}
		best = min(best, seconds)
	}
	return best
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

// BenchmarkShapeQuestions times other questions and assumptions on large shapes.
func BenchmarkShapeQuestions(b *testing.B) {
	rising := func(variable, cause string, levels int) (links []query.Expr) {
		for level := 1; level < levels; level++ {
			links = append(links, parseQuery(b, "%[1]s(%[2]s=%[3]d) >= %[1]s(%[2]s=%[4]d)", variable, cause, level, level-1))
		}
		return links
	}
	for _, name := range []string{"4x4x4", "6x6x6", "2x2x100", "3x3x20", "30x3x3", "200x3x3", "1000x2x2"} {
		shape := parseShape(b, name)
		names := strings.NewReplacer("HI", strconv.Itoa(shape.Treatments-1), "LAST", strconv.Itoa(shape.Arms-1))
		for _, c := range []struct {
			name, question string
			assumptions    []query.Expr
		}{
			{"ace", "E[Y(X=HI)] - E[Y(X=0)]", nil},
			{"increase", "P(Y(X=HI) > Y(X=0))", nil},
			{"att", "E[Y(X=HI) - Y(X=0) | X=HI]", nil},
			{"cace", "E[Y(X=HI) - Y(X=0) | X(Z=0)=0, X(Z=LAST)=HI]", nil},
			{"monotone", "E[Y(X=HI)] - E[Y(X=0)]", rising("X", "Z", shape.Arms)},
			{"monotone-response", "E[Y(X=HI)] - E[Y(X=0)]", rising("Y", "X", shape.Treatments)},
		} {
			b.Run(name+"/"+c.name, func(b *testing.B) {
				kind := trialKind{people: 5000, monotone: c.name == "monotone", monotoneResponse: c.name == "monotone-response"}
				problem := bounds.Problem{Table: feasibleTrial(b, shape, kind, *trialSeed), Assumptions: c.assumptions}
				timeBounds(b, problem, parseQuery(b, "%s", names.Replace(c.question)))
			})
		}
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
