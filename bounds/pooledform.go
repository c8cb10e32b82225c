package bounds

import (
	"context"
	"math"
	"math/big"
	"math/rand/v2"
	"sync"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/response"
)

// A pooledForm avoids the form of types' row for every cell. With several arms
// most cells share their dual with others, and a great many populations attain
// the bound, so that the simplex spends its time reaching a vertex that is not needed.
//
// The bound comes from a relaxation that matches only the totals of pools of
// cells, at first those of the natural bounds. The witness comes from a [fit],
// spread over the types that the relaxation finds cheapest. The relaxation places
// what the fit's [bulk] leaves exactly, and a [balance] then moves people between
// the cells of each pool. Where it cannot, the pool is split; with every cell
// apart, this is the form of types.
type pooledForm struct {
	*trial
	network *response.Network
	// rhs has everyoneRow and then the natural rows, and naturalRows that of each
	// cell in each sample, or everyoneRow for none.
	rhs         []*big.Rat
	naturalRows [][]int
	// allProfiles returns nil if they are too many to list, and cuts if they are too many for that form.
	allProfiles func() []response.Type
	cuts        func() *profileForm
	sides       [2]*pooledSearch
}

// Sizes that were measured to divide the forms.
const (
	// The form of types is quickest for two arms, and up to this many cells, where it also warm-starts better.
	fewCells = 48
	// With many arms, cuts are quickest up to fewProfiles. They are up to someProfiles if
	// empty cells leave the population little freedom, and to half that if it proves hard to fit.
	fewProfiles, someProfiles = 64, 640
)

// trialForm returns nil if the form of types must serve, or promises to be quicker.
func (p *Program) trialForm(part *part, question response.Ratio, held *int) (form, error) {
	cells := len(part.samples) * len(part.samples[0].Cells)
	if !p.alwaysPool && (len(part.samples) <= 2 || cells <= fewCells/3) {
		return nil, nil
	}
	t := p.newTrial(part, question)
	if t == nil {
		return nil, nil
	}
	most := 0
	switch {
	case p.alwaysPool:
	case 5*t.occupied < 4*cells:
		most = someProfiles
	case t.shape.Arms >= 3*t.shape.Outcomes || cells <= fewCells:
		most = fewProfiles
	}
	if f := t.profileForm(most); f != nil {
		return f, p.hold(held, len(f.profiles)*len(f.profiles[0]), part.strata[0])
	}
	if cells <= fewCells && !p.alwaysPool {
		return nil, nil
	}
	network, err := p.space.NetworkAvoiding(t.banned, t.quantities...)
	if err != nil {
		return nil, err
	}
	// Each end holds its witness, which has a flow for each route of some profiles.
	profiles := min(2*float64(t.occupied), math.Pow(float64(t.shape.Outcomes), float64(t.shape.Treatments)))
	steps := network.Size() + int(profiles)*t.shape.Arms*t.shape.Treatments
	return newPooledForm(t, network), p.hold(held, steps, part.strata[0])
}

func newPooledForm(t *trial, network *response.Network) *pooledForm {
	f := &pooledForm{trial: t, network: network}
	f.addNaturalRows()
	f.allProfiles = sync.OnceValue(func() []response.Type {
		const perCell, routes = 50, response.MaxEdges / 2
		profiles, _ := t.separation.Profiles(min(perCell*t.shape.Cells(), routes/t.shape.Arms/t.shape.Treatments), t.banned)
		return profiles
	})
	f.cuts = sync.OnceValue(func() *profileForm {
		if t.program.alwaysPool {
			return nil
		}
		return t.profileForm(someProfiles / 2)
	})
	return f
}

func (f *pooledForm) concurrent() bool { return true }
func (f *pooledForm) exclusive() bool  { return false }

func (f *pooledForm) search(side int) *pooledSearch {
	if f.sides[side] == nil {
		f.sides[side] = &pooledSearch{pooledForm: f, pricer: f.network.NewPricer(), person: f.newPerson(), random: rand.New(rand.NewPCG(1, 2))}
	}
	return f.sides[side]
}

func (f *pooledForm) minimise(ctx context.Context, side int, o objective, near bool) (solution, error) {
	s := f.search(side)
	s.begin(o, near)
	if len(f.program.parts) > 1 {
		f.sides[side] = nil // many strata's working memory would be too much to keep
	}
	for attempt := 0; !s.byCuts; attempt++ {
		if found, err := s.attempt(ctx, attempt); found != nil || err != nil {
			return found, err
		}
	}
	return f.cuts().minimise(ctx, side, o, near)
}

// A naturalForm is a pooledForm's first relaxation alone. It is very quick, and its
// optimum is often the form's, so it shows where to start on a ratio.
type naturalForm struct{ *pooledForm }

func (f naturalForm) minimise(ctx context.Context, side int, o objective, near bool) (solution, error) {
	s := f.search(side)
	basis := s.basis
	if s.begin(o, false); near {
		s.basis = basis
	}
	if err := s.repool(ctx); err != nil {
		return nil, err
	}
	solved, err := f.program.solve(ctx, s.source.rhs, s.source, s.basis)
	if err != nil {
		return nil, err
	}
	s.basis = solved.Basis
	return naturalSolution{trial: f.trial, Solution: solved}, nil
}

type naturalSolution struct {
	solution // only value and mean are ever called
	*trial
	*lp.Solution
}

func (s naturalSolution) value() *big.Rat { return s.Value }

func (s naturalSolution) mean(quantity int) *big.Rat {
	values := make([]*big.Rat, len(s.Point.Keys))
	for i, key := range s.Point.Keys {
		values[i] = s.quantities[quantity].Exact(response.Type(key))
	}
	return s.Point.Weights.Dot(lp.NewVector(values))
}
