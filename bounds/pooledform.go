package bounds

import (
	"context"
	"math/big"
	"math/rand/v2"
	"sync"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/response"
)

// A pooledForm proves the natural bounds sharp, as with several arms they mostly are, and
// gives no solution if they are not. A great many populations then attain them.
//
// The bound comes from a relaxation that matches only the cells on which the natural
// bounds rest, and the total of each arm's other cells: its pool. The witness comes from a [fit],
// spread over the types that the relaxation finds cheapest. The relaxation places
// what the fit's [bulk] leaves exactly, and a [balance] then moves people between
// the cells of each pool. Where it cannot, the pool is split.
type pooledForm struct {
	*trial
	network *response.Network
	// rhs has everyoneRow and then the natural rows, and naturalRows that of each
	// cell in each sample, or everyoneRow for none.
	rhs         []*big.Rat
	naturalRows [][]int
	// allProfiles returns nil if they are too many to list.
	allProfiles func() []response.Type
}

func newPooledForm(t *trial, network *response.Network) *pooledForm {
	f := &pooledForm{trial: t, network: network}
	f.addNaturalRows()
	f.allProfiles = sync.OnceValue(func() []response.Type {
		const perCell, routes = 50, response.MaxEdges / 2
		return t.separation.Profiles(min(perCell*t.shape.Cells(), routes/t.shape.Arms/t.shape.Treatments), response.Evidence{Banned: t.banned})
	})
	return f
}

func (f *pooledForm) concurrent() bool { return true }
func (f *pooledForm) exclusive() bool  { return false }

func (f *pooledForm) newSearch() *pooledSearch {
	return &pooledSearch{pooledForm: f, pricer: f.network.NewPricer(), random: rand.New(rand.NewPCG(1, 2))}
}

func (f *pooledForm) minimise(ctx context.Context, _ int, o objective, _ bool) (solution, error) {
	s := f.newSearch()
	s.begin(ctx, o, nil)
	return s.attempt(ctx)
}

// ratioEnd tries the end of the natural bounds on a ratio.
func (f *pooledForm) ratioEnd(ctx context.Context, side int) (end, error) {
	natural := &naturalForm{pooledSearch: f.newSearch()}
	largest, err := natural.minimise(ctx, side, objective{zero, minusOne}, false)
	if err != nil || largest.value() == nil || largest.value().Sign() == 0 {
		return end{}, err
	}
	outer, err := descend(ctx, natural, side, end{value: over(largest.mean(numerator), largest.mean(denominator))})
	if err != nil || outer.value == nil {
		return end{}, err
	}
	s, err := f.minimise(ctx, side, objective{sideSigns[side], times(sideSigns[1-side], outer.value)}, false)
	if s == nil || s.value() == nil || s.value().Sign() != 0 || s.mean(denominator).Sign() == 0 {
		return end{}, err
	}
	return end{outer.value, s, s}, nil
}

// A naturalForm is a pooledForm's first relaxation alone, for one side.
type naturalForm struct{ *pooledSearch }

func (f *naturalForm) minimise(ctx context.Context, _ int, o objective, near bool) (solution, error) {
	if !near {
		f.basis = nil
	}
	f.begin(ctx, o, f.basis)
	solved, err := f.program.solve(ctx, f.source.rhs, f.source, f.basis)
	if err != nil {
		return nil, err
	}
	f.basis = solved.Basis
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
