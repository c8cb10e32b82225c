package bounds

import (
	"math/big"

	"github.com/ivbounds/ivbounds/table"
)

// Greatest returns the most that Σ weight · P(cell | its arm and stratum) can be in any
// population of the model, by an exact search over the types. It is nil under a limit
// on the population, since the search would then need that limit's multiplier.
func (p *Program) Greatest(terms []WeightedCell) (*big.Rat, error) {
	if len(p.space.Limits()) > 0 || p.problem.MissingWithin != nil {
		return nil, nil
	}
	if len(terms) == 0 { // some stratum must be searched, since the assumptions may allow nobody
		terms = []WeightedCell{{p.samples[0].Cells[0], zero}}
	}
	v, err := p.newViolation(&Dual{Cells: terms})
	if err != nil {
		return nil, err
	}
	v.weights = make(map[table.Cell]*big.Rat, len(terms))
	for _, term := range terms {
		sum := new(big.Rat).Set(term.Weight)
		if earlier := v.weights[term.Cell]; earlier != nil {
			sum.Add(sum, earlier)
		}
		v.weights[term.Cell] = sum
	}
	_, most := v.sides()
	return most, nil
}
