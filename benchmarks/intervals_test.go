package benchmarks

import (
	"testing"
	"time"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/table"
)

// intervalSeconds times a table's intervals from cold, sharp bounds included.
func intervalSeconds(b *testing.B, t *table.Table, questions []iv.Question, method infer.Method) float64 {
	b.Helper()
	start := time.Now()
	program, err := bounds.New(bounds.Problem{Table: t})
	if err != nil {
		b.Fatal(err)
	}
	analysis := infer.New(program)
	for _, q := range questions {
		if q.Target == iv.Natural {
			_, _, err = analysis.Natural(b.Context(), 1, 0, method, 0.95)
		} else {
			_, err = analysis.Interval(b.Context(), q.Expr, method, 0.95)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
	return time.Since(start).Seconds()
}

func intervalQuestions(b *testing.B, t *table.Table, targets ...iv.Target) []iv.Question {
	b.Helper()
	questions, err := iv.Questions(t, iv.Ask{Targets: targets})
	if err != nil {
		b.Fatal(err)
	}
	return questions
}

// BenchmarkBinaryIntervals measures intervals in solves of gonum's simplex on the same
// tables: the average effect's alone, and all those of the default report.
func BenchmarkBinaryIntervals(b *testing.B) {
	var tables []*table.Table
	var counts [][]int64
	for seed := range uint64(20) {
		t := feasibleTrial(b, table.Binary, trialKind{people: 10 + 5*int(seed)}, seed)
		var row []int64
		for c := range t.Cells() {
			row = append(row, t.Count(c))
		}
		tables, counts = append(tables, t), append(counts, row)
	}
	ace := intervalQuestions(b, tables[0], iv.ACE)
	for _, c := range []struct {
		name      string
		questions []iv.Question
		method    infer.Method
	}{
		{"ace/likelihood", ace, infer.Likelihood},
		{"ace/exact", ace, infer.Exact},
		{"report", intervalQuestions(b, tables[0]), infer.Likelihood},
	} {
		b.Run(c.name, func(b *testing.B) {
			var ours, oneSolve float64
			for b.Loop() {
				for _, t := range tables {
					ours += intervalSeconds(b, t, c.questions, c.method) / float64(len(tables))
				}
				oneSolve += gonumSeconds(b, bounds.Problem{Table: tables[0]}, ace[0].Expr, counts) / 2
			}
			b.ReportMetric(1e3*ours/float64(b.N), "ms/table")
			b.ReportMetric(ours/oneSolve, "gonum-solves")
		})
	}
}

// BenchmarkLargerIntervals measures the average effect's interval against its bounds alone.
func BenchmarkLargerIntervals(b *testing.B) {
	for _, c := range []struct {
		shape  string
		method infer.Method
	}{
		{"3x3x3", infer.Likelihood}, {"2x2x12", infer.Likelihood}, {"3x3x7", infer.Likelihood},
		{"3x3x7", infer.Exact}, {"5x5x5", infer.Exact}, {"2x2x100", infer.Exact}, {"200x3x3", infer.Exact}, {"1000x2x2", infer.Exact},
	} {
		b.Run(c.shape+"/"+string(c.method), func(b *testing.B) {
			t := feasibleTrial(b, parseShape(b, c.shape), trialKind{people: 500}, 1)
			ace := intervalQuestions(b, t, iv.ACE)[:1]
			compare(b, "x-bounds", func() error {
				intervalSeconds(b, t, ace, c.method)
				return nil
			}, func() error { return errorOf(coldBounds(b.Context(), bounds.Problem{Table: t}, ace[0].Expr)) })
		})
	}
}
