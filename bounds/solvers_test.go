package bounds_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/table"
)

// forOtherSolvers runs a test on each solver in this build but the default.
func forOtherSolvers(t *testing.T, test func(t *testing.T, solver lp.Solver)) {
	for _, name := range lp.SolverNames()[1:] {
		t.Run(name, func(t *testing.T) {
			solver, err := lp.SolverNamed(name)
			if err != nil {
				t.Skip(err)
			}
			test(t, solver)
		})
	}
}

// A silentSolver counts its searches and reports none of their pivots, so that
// any progress is the exact simplex's.
type silentSolver struct {
	lp.Solver
	searches int
}

func (s *silentSolver) Search(ctx context.Context, p lp.Problem, start lp.Basis) (lp.Basis, error) {
	s.searches++
	p.Progress = nil
	return s.Solver.Search(ctx, p, start)
}

func withSolver(t *testing.T, p *bounds.Program, solver lp.Solver, progress func(int)) *bounds.Program {
	t.Helper()
	problem := p.Problem()
	problem.Solver, problem.Progress = solver, progress
	p, err := bounds.New(problem)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestSolversAgree(t *testing.T) {
	forOtherSolvers(t, func(t *testing.T, solver lp.Solver) {
		shapes := []table.Shape{qkm(2, 2, 2), qkm(3, 2, 2), qkm(2, 3, 2), qkm(2, 2, 4), qkm(3, 3, 3), qkm(6, 2, 2)}
		random := rand.New(rand.NewPCG(5, 6))
		silent, exactPivots := &silentSolver{Solver: solver}, 0
		for trial := range 84 {
			shape := shapes[trial%len(shapes)]
			sets := assumptionSets(shape)
			var texts []string
			for _, a := range sets[random.IntN(len(sets))] {
				texts = append(texts, a.text)
			}
			d := design{
				shape: shape, people: 1 + random.IntN(25), monotone: texts != nil, noisy: random.IntN(3) == 0,
				missing: random.IntN(4) == 0, samples: random.IntN(8) == 0, strata: 2 * indicator(random.IntN(6) == 0),
			}
			native := newProgram(t, d.draw(t, random), texts...)
			other := withSolver(t, native, silent, func(pivots int) { exactPivots += pivots })
			all := questions(shape)
			for _, i := range random.Perm(len(all))[:2] {
				if got, want := describe(proved(t, other, all[i].text)), describe(proved(t, native, all[i].text)); got != want {
					t.Fatalf("trial %d, %+v, %v, %s: got %s, want %s", trial, d, texts, all[i].text, got, want)
				}
			}
		}
		t.Logf("%d exact pivots after %d searches", exactPivots, silent.searches)
		if silent.searches < 500 || exactPivots > silent.searches {
			t.Errorf("%d exact pivots followed %d searches", exactPivots, silent.searches)
		}
	})
}

// Empty cells beside a barely broken inequality are what can make a solver cycle.
func TestSolversAtTheBoundary(t *testing.T) {
	forOtherSolvers(t, func(t *testing.T, solver lp.Solver) {
		random := rand.New(rand.NewPCG(7, 8))
		for range 300 {
			n := int64(10)
			for range random.IntN(12) {
				n *= 10
			}
			past, a := random.Int64N(3)-1, 1+random.Int64N(n-2)
			rest0, rest1 := random.Int64N(2)*(n-a)/2, random.Int64N(2)*(a-past)/2
			// P(x0, y0 | z0) + P(x0, y1 | z1) = 1 + past/n.
			native := newProgram(t, fromCounts(t, table.Binary, a, 0, rest0, n-a-rest0, 0, n-a+past, rest1, a-past-rest1))
			const ace = "E[Y(X=1)] - E[Y(X=0)]"
			got, want := proved(t, withSolver(t, native, solver, nil), ace), proved(t, native, ace)
			if describe(got) != describe(want) || (past > 0 && got.Status != bounds.Incompatible) {
				t.Fatalf("n = %d, past by %d: got %s, want %s", n, past, describe(got), describe(want))
			}
		}
	})
}

func TestSolversRefuseLargeShapes(t *testing.T) {
	forOtherSolvers(t, func(t *testing.T, solver lp.Solver) {
		for _, shape := range []table.Shape{qkm(6, 6, 6), qkm(200, 3, 3)} {
			data := fromCounts(t, shape, slices.Repeat([]int64{1}, shape.Cells())...)
			_, err := withSolver(t, newProgram(t, data), solver, nil).Bound(t.Context(), parse(t, "E[Y(X=1)]"))
			if !errors.Is(err, lp.ErrTooLarge) {
				t.Errorf("%v: got %v", shape, err)
			}
		}
	})
}
