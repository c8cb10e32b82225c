package iv

import (
	"math/big"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/table"
)

// NewProblem returns the linear program of a trial under some assumptions, as in
// [Options], for callers who work with package bounds directly.
func NewProblem(t *table.Table, assumptions ...string) (bounds.Problem, error) {
	assumed, err := effect.ParseAssumptions(t, assumptions...)
	if err != nil {
		return bounds.Problem{}, err
	}
	return assumed.Problem(t)
}

// nobody returns the assumption that a named share, such as [effect.DefierShare], is zero.
func nobody(t *table.Table, share string) (effect.Assumption, error) {
	assumed, err := effect.ParseAssumptions(t, share+"<=0")
	if err != nil {
		return effect.Assumption{}, err
	}
	return assumed[0], nil
}

// Shared constants, never modified.
var zero, one = new(big.Rat), big.NewRat(1, 1)
