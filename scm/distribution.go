package scm

import (
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/query"
)

// MaxOutcomes is the most combinations of values that exact evaluation holds at once.
const MaxOutcomes = 1 << 18

// An Outcome is one combination of values, with its probability.
type Outcome struct {
	// Values are shared between outcomes and with the model; do not modify them.
	Values      []*big.Rat
	Probability *big.Rat
}

// Distribution returns the exact joint distribution of some quantities, such as
// X and Y(X=1): the outcomes that can occur, in ascending order. A value of
// logistic, which is irrational, is taken to 16 digits. The error is
// [ErrContinuous] or [ErrTooLarge] if there is no such table.
func (m *Model) Distribution(quantities ...query.Expr) ([]Outcome, error) {
	net, nodes, err := m.network(quantities)
	if err != nil {
		return nil, err
	}
	outcomes, err := newEnumeration(net, fullWork).run(nodes, nodes)
	if err != nil {
		return nil, err
	}
	for _, o := range outcomes {
		if i := slices.Index(o.Values, nil); i >= 0 {
			return nil, undefined(quantities[i])
		}
	}
	slices.SortFunc(outcomes, func(a, b Outcome) int { return slices.CompareFunc(a.Values, b.Values, compare) })
	return outcomes, nil
}

// compare is quicker than Cmp for shared values and for integers.
func compare(a, b *big.Rat) int {
	switch {
	case a == b:
		return 0
	case a.IsInt() && b.IsInt():
		return a.Num().Cmp(b.Num())
	}
	return a.Cmp(b)
}
