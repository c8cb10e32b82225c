package bounds

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/response"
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
	least  float64 // the relaxation's value

	pricer *response.Pricer
	flow   balance
	random *rand.Rand
}

func (s *pooledSearch) roundedCost(t response.Type) float64 {
	return s.weights[0]*s.quantities[numerator].Float(t) + s.weights[1]*s.quantities[denominator].Float(t)
}

// begin pools all the cells of each arm. The start may be nil.
func (s *pooledSearch) begin(ctx context.Context, o objective, start lp.Basis) {
	s.objective, s.pools = o, make([]pooling, len(s.arms))
	s.weights, s.scale = o.scaled(s.network)
	for i, a := range s.arms {
		s.pools[i] = make(pooling, len(a.Cells))
	}
	if s.source, s.basis = s.newSource(), start; start == nil {
		s.basis = s.source.crash(ctx)
	}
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

// firstMisfit is as close as a fit need come for most tables.
const firstMisfit = 1e-3

// attempt returns no solution if it cannot attain the relaxation's least value.
func (s *pooledSearch) attempt(ctx context.Context) (solution, error) {
	e, least, err := s.estimate(ctx, bulk{})
	if err != nil {
		return nil, err
	}
	if !e.Feasible {
		return s.prove(ctx, bulk{})
	}
	s.least = least
	f := s.onCheapest(e)
	if err := s.narrow(ctx, f); err != nil {
		return nil, err
	}
	if !f.converge(ctx, firstMisfit) && !(f.misfit < nearly) {
		return nil, ctx.Err()
	}
	return s.finish(ctx, f)
}

// onCheapest returns a fit over the profiles and routes that an estimate finds
// cheapest. A sample of them serves, unless empty cells leave little choice.
func (s *pooledSearch) onCheapest(e lp.Estimate) *fit {
	n, all := 4*s.occupied, s.allProfiles()
	sparse := 10*s.occupied < 7*s.shape.Cells() && s.shape.Arms > 6
	var f *fit
	if all != nil && (len(all) <= 2*n || sparse) {
		f = s.listed(e, all)
	} else {
		f = s.drawn(e, n, s.source.typePrices(e.Duals, 1))
	}
	s.keepCheapest(f, e)
	return f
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
			if s.source = s.newSource(); len(s.source.rhs) > 2*len(s.rhs) {
				return nil, nil // the compact form is quicker than so many pools
			}
			s.basis = slices.DeleteFunc(s.basis, func(key lp.Key) bool { return key == nil })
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
	if s.check(found) && found.least.Cmp(s.objective.of(found.means[numerator], found.means[denominator])) == 0 {
		return found, nil
	}
	return nil, nil
}
