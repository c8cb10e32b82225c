package lp_test

import (
	"context"
	"errors"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/lp"
)

// forEachSolver runs a test on every solver in this build.
func forEachSolver(t *testing.T, test func(t *testing.T, solver lp.Solver)) {
	for _, name := range lp.SolverNames() {
		t.Run(name, func(t *testing.T) {
			solver, err := lp.SolverNamed(name)
			if err != nil && !builtWithCLP && name == "clp" {
				t.Skip(err)
			}
			if err != nil || solver.Name() != name {
				t.Fatalf("SolverNamed(%q) = %v, %v", name, solver, err)
			}
			test(t, solver)
		})
	}
}

// A metered solver counts the pivots of its search, and those made after it.
type metered struct {
	lp.Solver
	searching, finishing int
}

func (m *metered) Search(ctx context.Context, p lp.Problem, start lp.Basis) (lp.Basis, error) {
	p.Progress = func(pivots int) { m.searching += pivots }
	return m.Solver.Search(ctx, p, start)
}

// solve fails unless the solution passes lp.Check.
func (m *metered) solve(t *testing.T, p lp.Problem, start lp.Basis) *lp.Solution {
	t.Helper()
	p.Progress = func(pivots int) { m.finishing += pivots }
	s, err := lp.Solve(t.Context(), m, p, start)
	if err == nil {
		err = lp.Check(p, s)
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func solve(t *testing.T, solver lp.Solver, p lp.Problem, start lp.Basis) *lp.Solution {
	t.Helper()
	return (&metered{Solver: solver}).solve(t, p, start)
}

func outcome(s *lp.Solution) string {
	if s.Status == lp.Optimal {
		return s.Value.RatString()
	}
	return s.Status.String()
}

// An idle solver leaves all the work to the exact simplex.
type idle struct{}

func (idle) Name() string { return "idle" }

func (idle) Search(_ context.Context, _ lp.Problem, start lp.Basis) (lp.Basis, error) {
	return start, nil
}

var knownPrograms = []struct {
	name    string
	problem lp.Problem
	want    string
}{
	{"optimal", program("-3 -5 0 0 0", "1 0 1 0 0 4", "0 2 0 1 0 12", "3 2 0 0 1 18"), "-36"},
	{"fractions", program("1/3 1/7", "1/2 1/5 1/11"), "2/33"},
	{"negative right-hand side", program("1 2", "-1 -1 -3"), "3"},
	{"one point", program("1 1", "1 1 3", "1 -1 1"), "3"},
	{"zero right-hand side", program("1 1", "1 -1 0"), "0"},
	{"no rows", program("1 0"), "0"},
	{"no columns", program("", "0"), "0"},
	{"no columns, infeasible", program("", "1"), "infeasible"},
	{"infeasible", program("1 1", "1 1 1", "1 -1 2"), "infeasible"},
	{"infeasible with a ray", program("-1 0 0", "1 -1 0 0", "0 0 1 -1"), "infeasible"},
	{"unbounded", program("-1 0", "1 -1 1"), "unbounded"},
	{"empty column", program("1 1", "0 1 2"), "2"},
	{"empty column, unbounded", program("-1 1", "0 1 2"), "unbounded"},
	{"empty row", program("1 2", "0 0 0", "1 1 1"), "1"},
	{"empty row, infeasible", program("1 2", "0 0 1", "1 1 1"), "infeasible"},
	{"redundant rows", program("1 2 3", "1 1 0 1", "0 1 1 1", "1 2 1 2", "2 2 0 2"), "2"},
	{"contradictory rows", program("1 2 3", "1 1 0 1", "0 1 1 1", "1 2 1 3"), "infeasible"},
	{"barely infeasible", program("1 1", "1 1 1", "1 0 1.000000000001"), "infeasible"},
	{"infeasible below rounding", program("1 1", "1 1 1", "1 0 1.000000000000000000000000000001"), "infeasible"},
	{"barely feasible", program("0 1", "1 1 1", "1 0 0.999999999999"), "1/1000000000000"},
	{"costs tied below rounding", program("1 0.99999999999999999999", "1 1 1"), "99999999999999999999/100000000000000000000"},
	{"huge dual", program("1 0", "1e-9 -1 1"), "1000000000"},
	{"beyond floating point", program("1e400 1", "1 1e-400 1", "1e400 0 0"), "1" + strings.Repeat("0", 400)},
	{"Beale's cycle", program("0 0 0 -3/4 150 -1/50 6",
		"1 0 0 1/4 -60 -1/25 9 0", "0 1 0 1/2 -90 -1/50 3 0", "0 0 1 0 0 1 0 1"), "-1/20"},
	{"Chvátal's cycle", program("0 0 0 -10 57 9 24",
		"1 0 0 1/2 -11/2 -5/2 9 0", "0 1 0 1/2 -3/2 -1/2 1 0", "0 0 1 1 0 0 0 1"), "-1"},
	{"Kuhn's cycle", program("0 0 0 -2 -3 1 12",
		"1 0 0 -2 -9 1 9 0", "0 1 0 1/3 1 -1/3 -2 0", "0 0 1 2 3 -1 -12 2"), "-2"},
	{"Klee–Minty cube", program("0 0 0 -100 -10 -1",
		"1 0 0 1 0 0 1", "0 1 0 20 1 0 100", "0 0 1 200 20 1 10000"), "-10000"},
}

func TestKnownPrograms(t *testing.T) {
	test := func(t *testing.T, solver lp.Solver) {
		for _, c := range knownPrograms {
			t.Run(c.name, func(t *testing.T) {
				starts := []lp.Basis{nil}
				if strings.HasSuffix(c.name, "cycle") { // the basis from which the textbook rule cycles
					starts = append(starts, lp.Basis{{0}, {1}, {2}})
				}
				for _, start := range starts {
					if got := outcome(solve(t, solver, c.problem, start)); got != c.want {
						t.Errorf("from %v: got %s, want %s", start, got, c.want)
					}
				}
			})
		}
	}
	forEachSolver(t, test)
	t.Run("exact simplex alone", func(t *testing.T) { test(t, idle{}) })
}

func TestPrimalAgainstDual(t *testing.T) {
	forEachSolver(t, func(t *testing.T, solver lp.Solver) {
		random := rand.New(rand.NewPCG(1, 1))
		seen := map[lp.Status]int{}
		for trial := range 600 {
			primal, dual := primalAndDual(random)
			p, d := solve(t, solver, primal, nil), solve(t, solver, dual, nil)
			seen[p.Status]++
			agree := p.Status != lp.Optimal && d.Status != lp.Optimal && (p.Status == lp.Infeasible || d.Status == lp.Infeasible)
			if p.Status == lp.Optimal && d.Status == lp.Optimal {
				agree = new(big.Rat).Add(p.Value, d.Value).Sign() == 0
			}
			if !agree {
				t.Fatalf("trial %d: primal %s, negated dual %s", trial, outcome(p), outcome(d))
			}
		}
		if min(seen[lp.Optimal], seen[lp.Infeasible], seen[lp.Unbounded]) < 30 {
			t.Errorf("a status was hardly tried: %v", seen)
		}
	})
}

// Solve gives the right answer whatever a solver does, so only the work left
// over shows whether the solver did its job.
func TestTheSolverDoesTheSearch(t *testing.T) {
	forEachSolver(t, func(t *testing.T, solver lp.Solver) {
		random := rand.New(rand.NewPCG(2, 2))
		own, none := &metered{Solver: solver}, &metered{Solver: idle{}}
		for trial := range 12 {
			p := transport(random, 8, trial%2 == 0)
			if trial%3 == 0 {
				p.RHS[0] = new(big.Rat).Add(p.RHS[0], rat("1/100"))
			}
			if got, want := outcome(own.solve(t, p, nil)), outcome(none.solve(t, p, nil)); got != want {
				t.Fatalf("trial %d: got %s, want %s", trial, got, want)
			}
		}
		if own.finishing > 12 || none.finishing < 100 {
			t.Errorf("%d exact pivots followed the solver, against %d with no search", own.finishing, none.finishing)
		}
	})
}

func TestWarmStarts(t *testing.T) {
	forEachSolver(t, func(t *testing.T, solver lp.Solver) {
		random := rand.New(rand.NewPCG(3, 3))
		p, other := transport(random, 10, false), transport(random, 10, false)
		best := solve(t, solver, p, nil)
		for name, start := range map[string]lp.Basis{
			"optimal":         best.Basis,
			"another program": solve(t, solver, other, nil).Basis,
			"too short":       best.Basis[:5],
			"too long":        slices.Concat(best.Basis, best.Basis),
			"singular":        slices.Repeat(lp.Basis{{7}}, len(p.RHS)),
			"artificial":      make(lp.Basis, len(p.RHS)),
		} {
			if got := outcome(solve(t, solver, p, start)); got != outcome(best) {
				t.Errorf("%s: got %s, want %s", name, got, outcome(best))
			}
		}
		if solver.Name() != "gonum" { // which always starts cold
			p.MaxPivots = 3
			solve(t, solver, p, best.Basis)
		}
	})
}

func TestIterationLimit(t *testing.T) {
	forEachSolver(t, func(t *testing.T, solver lp.Solver) {
		p := transport(rand.New(rand.NewPCG(4, 4)), 10, false)
		p.MaxPivots = 3
		if _, err := solver.Search(t.Context(), p, nil); !errors.Is(err, lp.ErrIterationLimit) {
			t.Errorf("Search: got %v", err)
		}
		if _, err := lp.Solve(t.Context(), solver, p, nil); !errors.Is(err, lp.ErrIterationLimit) {
			t.Errorf("Solve: got %v", err)
		}
	})
}

func TestCancellation(t *testing.T) {
	forEachSolver(t, func(t *testing.T, solver lp.Solver) {
		p := transport(rand.New(rand.NewPCG(5, 5)), 100, false)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		p.Progress = func(int) { cancel() }
		for _, when := range []string{"during", "before"} {
			if _, err := solver.Search(ctx, p, nil); !errors.Is(err, context.Canceled) {
				t.Errorf("cancelled %s the search: got %v", when, err)
			}
		}
	})
}

// A vast source claims more columns than could be listed.
type vast struct{ lp.Enumerable }

func (vast) Len() float64 { return 1e30 }

func TestSizeLimits(t *testing.T) {
	forEachSolver(t, func(t *testing.T, solver lp.Solver) {
		tall := lp.Problem{RHS: slices.Repeat(rats("1"), lp.MaxRows+1), Source: lp.NewColumns(nil)}
		if _, err := lp.Solve(t.Context(), solver, tall, nil); !errors.Is(err, lp.ErrTooLarge) {
			t.Errorf("too many rows: got %v", err)
		}
		generates := solver == lp.Simplex{}
		p := program("1", "1 1")
		wide, unlisted := p, p
		wide.Source, unlisted.Source = vast{p.Source.(lp.Enumerable)}, struct{ lp.Source }{p.Source}
		if _, err := lp.Solve(t.Context(), solver, wide, nil); generates && err != nil || !generates && !errors.Is(err, lp.ErrTooLarge) {
			t.Errorf("too many columns: got %v", err)
		}
		if _, err := lp.Solve(t.Context(), solver, unlisted, nil); generates != (err == nil) {
			t.Errorf("columns that cannot be listed: got %v", err)
		}
	})
}

func TestSolverNamedExplains(t *testing.T) {
	if _, err := lp.SolverNamed("highs"); err == nil || !strings.Contains(err.Error(), "native, gonum, clp") {
		t.Errorf("an unknown name: got %v", err)
	}
	if _, err := lp.SolverNamed("clp"); !builtWithCLP && (err == nil || !strings.Contains(err.Error(), "-tags clp")) {
		t.Errorf("clp in a build without it: got %v", err)
	}
}
