package bounds

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// A pooledSearch is one side's work on a pooledForm. All that it does in floating
// point only steers it: an answer comes from prove alone.
type pooledSearch struct {
	*pooledForm
	objective objective
	// The search's costs are the objective's over scale, by these weights.
	scale   float64
	weights [len(objective{})]float64

	pools  []pooling
	source *pooledSource
	basis  lp.Basis
	least  float64 // the relaxation's value, apart from the offsets
	last   *fit    // worth going on with, or nil
	// annealed is set once that has been tried for this objective, and byCuts
	// once this side has turned to that form for good.
	annealed, byCuts bool

	pricer *response.Pricer
	flow   balance
	person response.Type
	random *rand.Rand
}

func (s *pooledSearch) roundedCost(quantities []response.Quantity, t response.Type) float64 {
	return s.weights[0]*quantities[numerator].Float(t) + s.weights[1]*quantities[denominator].Float(t)
}

func (s *pooledSearch) exactCost(quantities []response.Quantity, t response.Type) *big.Rat {
	return s.objective.of(quantities[numerator].Exact(t), quantities[denominator].Exact(t))
}

func (s *pooledSearch) begin(o objective, near bool) {
	s.objective, s.annealed, s.least = o, false, math.Inf(1)
	s.weights, s.scale = o.scaled(s.network)
	if !near || s.last == nil {
		s.pools, s.basis, s.last = s.firstPools(), nil, nil
		return
	}
	s.last.support = s.newSupport(s.last.profiles)
	if s.hasRouteCosts() {
		s.connect(s.last)
	}
}

// repool sets up the relaxation for the present pools.
func (s *pooledSearch) repool(ctx context.Context) error {
	s.source = s.newSource()
	if rows := len(s.source.rhs); rows > lp.MaxRows {
		return fmt.Errorf("%w: this %v table needs %d rows, past the limit of %d: %s", lp.ErrTooLarge, s.shape, rows, lp.MaxRows, table.MergeAdvice)
	}
	if s.basis == nil {
		s.basis = s.source.crash(ctx)
	} else {
		s.basis = slices.DeleteFunc(slices.Clone(s.basis), func(key lp.Key) bool { return key == nil })
	}
	return nil
}

// estimate solves the relaxation for what a bulk leaves, in floating point. It
// also returns what the duals make of the whole table.
func (s *pooledSearch) estimate(ctx context.Context, b bulk) (e lp.Estimate, value float64, err error) {
	problem := lp.Problem{RHS: s.source.remainder(b), Source: s.source, Progress: s.program.problem.Progress}
	e, err = lp.Estimated(ctx, problem, s.basis)
	if errors.Is(err, lp.ErrIterationLimit) {
		e, err = lp.Estimate{Duals: make([]float64, len(problem.RHS))}, nil
	}
	if err != nil {
		return e, 0, err
	}
	s.basis = e.Basis
	return e, floats.Dot(e.Duals, s.source.roundedRHS), nil
}

// beyond returns how far some duals put the table past what is known of it:
// the least value, or, for those that prove no population to fit, zero.
func (s *pooledSearch) beyond(e lp.Estimate, value float64) float64 {
	if e.Feasible {
		return value - s.least
	}
	return value
}

const (
	// After fittedAttempts, each attempt splits a pool or ends, so the search is finite.
	fittedAttempts = 16
	// firstMisfit is as close as a fit need come for most tables.
	firstMisfit = 1e-3
)

// attempt returns no solution if it has only improved the pools.
func (s *pooledSearch) attempt(ctx context.Context, attempt int) (solution, error) {
	if err := s.repool(ctx); err != nil {
		return nil, err
	}
	e, least, err := s.estimate(ctx, bulk{})
	if err != nil {
		return nil, err
	}
	if !e.Feasible || attempt >= fittedAttempts {
		return s.prove(ctx, bulk{})
	}
	if s.last == nil && s.hasRouteCosts() && s.anneal(ctx, e) { // only that finds the offsets
		return nil, nil
	}
	if s.last == nil || least > s.least+tieTolerance || s.keepCheapest(s.last, e) > 0.5 {
		s.last = s.onCheapest(e, attempt)
	}
	f := s.last
	s.least, f.newton.hurried = least, attempt == 0 && (s.isSampled(f) || s.cuts() != nil)
	if attempt == 0 {
		if err := s.narrow(ctx, f); err != nil {
			return nil, err
		}
	}
	if f.converge(ctx, firstMisfit) || (f.misfit < nearly && s.cuts() == nil) {
		found, err := s.finish(ctx, f)
		s.byCuts = found == nil && s.cuts() != nil
		return found, err
	}
	if s.byCuts = s.cuts() != nil; s.byCuts || s.anneal(ctx, e) || s.improvePools(f) {
		return nil, nil
	}
	return s.prove(ctx, bulk{})
}

func (s *pooledSearch) isSampled(f *fit) bool {
	return s.allProfiles() == nil || len(f.profiles) < len(s.allProfiles())
}

// anneal looks for the optimum among all types, once for each objective, and takes
// the pools from that. It reports whether it did.
func (s *pooledSearch) anneal(ctx context.Context, e lp.Estimate) bool {
	if s.annealed {
		return false
	}
	s.annealed = true
	optimum := s.everywhere(e)
	if !optimum.anneal(ctx) {
		return false
	}
	s.pools, s.last, s.least = s.firstPools(), optimum, math.Inf(1)
	s.connect(optimum)
	return true
}

// improvePools learns from a fit that has failed, and reports whether it could.
func (s *pooledSearch) improvePools(f *fit) bool {
	if s.isSampled(f) {
		s.last = nil // the profiles that were not drawn may be what it lacks
	}
	rows := len(s.source.rhs)
	s.connect(f)
	s.splitOn(f)
	return len(s.newSource().rhs) > rows
}

// onCheapest returns a fit over the profiles and routes that an estimate finds
// cheapest. A sample of them serves, unless empty cells leave little choice.
func (s *pooledSearch) onCheapest(e lp.Estimate, attempt int) *fit {
	n, all := 4*s.occupied<<min(attempt, 3), s.allProfiles()
	sparse := 10*s.occupied < 7*s.shape.Cells() && s.shape.Arms > 6
	var f *fit
	if all != nil && (len(all) <= 2*n || attempt > 0 || sparse) {
		f = s.listed(e, all)
	} else {
		f = s.drawn(e, n, s.source.typePrices(e.Duals, 1))
	}
	s.keepCheapest(f, e)
	return f
}

// everywhere returns a fit over all the profiles, or as many as can be afforded.
// To find offsets a sample serves.
func (s *pooledSearch) everywhere(e lp.Estimate) *fit {
	if all := s.allProfiles(); all != nil && (!s.hasRouteCosts() || len(all) < 8*s.occupied) {
		return s.listed(e, all)
	}
	prices := slices.Clone(s.source.typePrices(e.Duals, 1))
	return s.drawn(e, 4*s.occupied, prices, s.source.typePrices(make([]float64, len(e.Duals)), 0))
}

// keepCheapest takes a fit's people off the profiles and routes that an estimate
// finds dear, and returns the greatest share of a cell that it took off any.
func (s *pooledSearch) keepCheapest(f *fit, e lp.Estimate) (most float64) {
	costWeight := 0.0
	if e.Feasible {
		costWeight = 1
	}
	profiles, routes := s.source.cheapest(f.support, e.Duals, costWeight)
	for i, a := range f.arms {
		for k, r := range a.routes {
			if !routes[i][k] || !profiles[r.profile] {
				most, a.splits[k] = max(most, f.shares[r.profile]*a.splits[k]/a.targets[r.cell]), 0
			}
		}
	}
	f.normalise()
	return most
}

// narrow closes the routes of a fit that no optimum of the relaxation uses, on which
// it would converge slowly. The duals show them once a trace of the fit is taken from the table.
func (s *pooledSearch) narrow(ctx context.Context, f *fit) error {
	const rounds, trace = 8, 1.0 / (1 << 18)
	for range rounds {
		e, value, err := s.estimate(ctx, f.bulk(trace))
		if err != nil || math.Abs(s.beyond(e, value)) > tieTolerance || s.keepCheapest(f, e) == 0 {
			return err
		}
	}
	return nil
}

// finish makes an exact solution of a fit that seems to attain the relaxation's
// least value, or returns none.
func (s *pooledSearch) finish(ctx context.Context, f *fit) (solution, error) {
	// The rest must be large beside the misfit, to be much like the whole table,
	// yet small beside the room in the bulk. A closer fit makes both easier.
	const rounds, leastRest, leastMisfit = 12, 1e-5, 1e-7
	margin, improving := 4.0, f.misfit <= firstMisfit
	f.newton.hurried = s.cuts() != nil
	for range rounds {
		rest := max(margin*f.misfit, leastRest)
		if !(rest < 0.5) {
			break
		}
		b := f.bulk(1 - rest)
		e, value, err := s.estimate(ctx, b)
		switch value = s.beyond(e, value); {
		case err != nil || value > tieTolerance: // the pools that were split have moved the bound
			return nil, err
		case value < -tieTolerance:
			margin *= 8
		case s.keepCheapest(f, e) > 0:
			improving = true
		default:
			if found, err := s.prove(ctx, b); found != nil || err != nil {
				return found, err
			}
			if err := s.repool(ctx); err != nil {
				return nil, err
			}
		}
		if improving {
			improving = f.converge(ctx, max(leastMisfit, f.misfit/20))
		}
	}
	return nil, nil
}

// prove places exactly the people whom a bulk leaves, and checks the whole in
// every arm. It returns no solution if the check fails.
func (s *pooledSearch) prove(ctx context.Context, b bulk) (solution, error) {
	solved, err := s.program.solve(ctx, s.source.remainder(b), s.source, s.basis)
	if err != nil {
		return nil, err
	}
	s.basis = solved.Basis
	found := s.source.newSolution(b, solved)
	if found.least == nil {
		if b.profiles != nil {
			return nil, nil
		}
		return found, nil
	}
	fits, split := s.check(found)
	if fits && found.least.Cmp(s.objective.of(found.means[numerator], found.means[denominator])) == 0 {
		return found, nil
	}
	if !split && b.profiles == nil { // rounding misjudged a route, but with no pools nobody need move
		for _, p := range s.pools {
			p.separate()
		}
	}
	return nil, nil
}
