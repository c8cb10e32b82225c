package bounds

import (
	"errors"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/table"
)

// Two distributions are within e in total variation if they can be paired so that
// at most a share e of the pairs differ. So [Problem.MissingWithin] is a limit on the
// moves into each group's imputed cells: those that change the outcome, less e times
// all of them, come to no more than zero.

// imputedGroup names the stratum, arm and treatment of a cell, as [Dual.Missing] does.
func imputedGroup(c table.Cell) table.Cell {
	c.Y = table.Missing
	return c
}

// moveExcess returns what one person adds to their group's limit by having the outcome y
// and being recorded in a cell. It is nil if no limit applies to the cell.
func (p *Program) moveExcess(y int, recorded table.Cell) *big.Rat {
	imputed, ok := recorded.ImputedY()
	switch within := p.problem.MissingWithin; {
	case !ok || within == nil:
		return nil
	case y == imputed:
		return new(big.Rat).Neg(within)
	default:
		return new(big.Rat).Sub(one, within)
	}
}

// limitMoves adds a row for each group that has imputed cells.
func (p *Program) limitMoves(l *layout) {
	for i, move := range l.moves {
		excess := p.moveExcess(move.From.Y, move.To)
		if excess == nil {
			continue
		}
		// A group's moves stand together.
		if group := imputedGroup(move.To); len(l.imputed) == 0 || l.imputed[len(l.imputed)-1] != group {
			l.imputed = append(l.imputed, group)
			l.addRow(zero, true)
		}
		l.auxiliary[i].Append(len(l.rhs)-1, excess)
	}
}

// checkMoves confirms that a witness keeps its missing outcomes near those imputed.
func (p *Program) checkMoves(moves []Move) error {
	totals := map[table.Cell]*big.Rat{}
	for _, move := range moves {
		if excess := p.moveExcess(move.From.Y, move.To); excess != nil {
			excess.Mul(excess, move.Share)
			if before := totals[imputedGroup(move.To)]; before != nil {
				excess.Add(excess, before)
			}
			totals[imputedGroup(move.To)] = excess
		}
	}
	for _, total := range totals {
		if total.Sign() > 0 {
			return errors.New("the witness puts the missing outcomes too far from the recorded ones")
		}
	}
	return nil
}

// penalised returns a recorded cell's weight for someone whose outcome is y: less
// their excess over their group's limit, times its multiplier.
func (p *Program) penalised(weight *big.Rat, y int, recorded table.Cell, multipliers []WeightedCell) *big.Rat {
	excess := p.moveExcess(y, recorded)
	if excess == nil {
		return weight
	}
	i := slices.IndexFunc(multipliers, func(m WeightedCell) bool { return m.Cell == imputedGroup(recorded) })
	if i < 0 {
		return weight
	}
	return excess.Sub(weight, excess.Mul(excess, multipliers[i].Weight))
}
