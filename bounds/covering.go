package bounds

import (
	"math/big"

	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// Covering is [Program.Flow] for the least population that has at least a table's
// share in every cell. That is 1 if the table fits the model, and more if it does not.
// So its [Scores], for an objective that weighs the numerator by 1, are an inequality:
// their product with any table in the model is at most 1.
func (p *Program) Covering(cells []table.Cell) (*Flow, error) {
	f, err := p.Flow(query.Number{Value: big.NewRat(1, 1)}, cells)
	if err != nil {
		return nil, err
	}
	f.covering = true
	return f, nil
}

// Monotone reports whether the program is of a trial with no defiers.
func (p *Program) Monotone() bool { return p.space.Monotone() }

// AssumesMore reports whether the program is of anything but a trial, with or without defiers.
func (p *Program) AssumesMore() bool {
	return !p.problem.Model.IsInstrument() || p.space.AssumesMore() || p.problem.MissingWithin != nil
}
