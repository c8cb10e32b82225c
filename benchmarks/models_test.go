package benchmarks

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/scm"
	"github.com/ivbounds/ivbounds/trials"
)

func parseModel(b *testing.B, text string) *scm.Model {
	b.Helper()
	m, err := scm.Parse("benchmark.scm", []byte(text))
	if err != nil {
		b.Fatal(err)
	}
	return m
}

func oneIf(holds bool) float64 {
	var i int
	if holds {
		i = 1
	}
	return float64(i)
}

// BenchmarkSampleModel draws 20,000 units from five-variable model files, against the same models in Go.
func BenchmarkSampleModel(b *testing.B) {
	const n = 20_000
	for _, c := range []struct {
		name, text string
		direct     func(r *rand.Rand) (z, x, y float64)
	}{
		{"discrete", `
			U ~ bernoulli(0.3)
			Z ~ bernoulli(0.5)
			X ~ bernoulli(0.1 + 0.7*Z - 0.05*U)
			M ~ bernoulli(ifelse(X && !U, 0.8, 0.3))
			Y ~ bernoulli(0.3 + 0.2*X + 0.2*M - 0.2*U)`,
			func(r *rand.Rand) (z, x, y float64) {
				u := oneIf(r.Float64() < 0.3)
				z = oneIf(r.Float64() < 0.5)
				x = oneIf(r.Float64() < 0.1+0.7*z-0.05*u)
				m := oneIf(r.Float64() < 0.3+0.5*x*(1-u))
				return z, x, oneIf(r.Float64() < 0.3+0.2*x+0.2*m-0.2*u)
			}},
		{"mixed", `
			U ~ normal(0, 1)
			Z ~ bernoulli(0.5)
			X ~ bernoulli(logistic(2*Z + U - 1))
			M ~ uniform(0, 1 + X)
			Y ~ normal(0.5*X + M + U, 2)`,
			func(r *rand.Rand) (z, x, y float64) {
				u := r.NormFloat64()
				z = oneIf(r.Float64() < 0.5)
				x = oneIf(r.Float64() < 1/(1+math.Exp(1-2*z-u)))
				m := r.Float64() * (1 + x)
				return z, x, 0.5*x + m + u + 2*r.NormFloat64()
			}},
	} {
		b.Run(c.name, func(b *testing.B) {
			m := parseModel(b, c.text)
			var z, x, y [256]float64
			compare(b, "x-direct-Go", func() error {
				for _, err := range m.Sample(n, 1, scm.Names("Z", "X", "Y")...) {
					if err != nil {
						return err
					}
				}
				return nil
			}, func() error {
				r := rand.New(rand.NewPCG(1, 2))
				for i := range n {
					z[i%256], x[i%256], y[i%256] = c.direct(r)
				}
				return nil
			})
		})
	}
}

// BenchmarkSimulate shows how the time grows with the number of participants.
func BenchmarkSimulate(b *testing.B) {
	scenario, err := trials.ScenarioNamed("two-sided")
	if err != nil {
		b.Fatal(err)
	}
	of := func(n int64) trials.Simulation { return trials.Simulation{Model: scenario.Model, N: n} }
	b.Run("counts/n=1e15", func(b *testing.B) {
		compare(b, "x-n=1000",
			func() error { return of(1e15).WriteCounts(b.Context(), io.Discard) },
			func() error { return of(1000).WriteCounts(b.Context(), io.Discard) })
	})
	b.Run("rows/n=1e6", func(b *testing.B) {
		b.ReportAllocs()
		compare(b, "x-n=1e5",
			func() error { return of(1e6).WriteRows(b.Context(), io.Discard) },
			func() error { return of(1e5).WriteRows(b.Context(), io.Discard) })
	})
}

// chainModel returns a chain of binary variables, and a counterfactual across it.
func chainModel(n int) (model, question string) {
	var text strings.Builder
	text.WriteString("V1 ~ bernoulli(0.5)\n")
	for i := 2; i <= n; i++ {
		fmt.Fprintf(&text, "V%d ~ bernoulli(0.1 + 0.8*V%d)\n", i, i-1)
	}
	return text.String(), fmt.Sprintf("P(V%d(V1=0)=0 | V1=1, V%[1]d=1)", n)
}

// BenchmarkQueryChain reads a chain of binary variables and finds an exact
// counterfactual across it, against a chain a tenth as long.
func BenchmarkQueryChain(b *testing.B) {
	chain := func(b *testing.B, n int) func() error {
		text, question := chainModel(n)
		return func() error {
			a, err := parseModel(b, text).Query(b.Context(), question, scm.Options{})
			if err == nil && a.Exact == nil {
				b.Fatal("the answer is not exact")
			}
			return err
		}
	}
	for _, n := range []int{30, 300, 3000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) { compare(b, "x-tenth", chain(b, n), chain(b, n/10)) })
	}
}
