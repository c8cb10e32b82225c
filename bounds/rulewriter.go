package bounds

import (
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/response"
)

// A ruleWriter adds rules to a matrix.
type ruleWriter struct {
	*lp.Composite
	firstLimit int
	rowOf      []int // each cell of the present stratum, or noRow
	relays     []lp.Column
}

// noRow is the row of a banned cell.
const noRow = -1

// placeCells returns one row for each cell. A cell that is in more, or
// in none, gets a row of its own, which a relay column passes on to those.
func (w *ruleWriter) placeCells(rows [][]int, banned []bool) []int {
	rowOf := make([]int, len(rows))
	for cell, own := range rows {
		switch {
		case banned[cell]:
			rowOf[cell] = noRow
		case len(own) == 1:
			rowOf[cell] = own[0]
		default:
			rowOf[cell] = w.AddRows(1)
			relay := lp.Column{Rows: slices.Clip(own), Values: slices.Repeat([]*big.Rat{one}, len(own))}
			relay.Append(rowOf[cell], minusOne)
			w.relays = append(w.relays, relay)
		}
	}
	return rowOf
}

// writeGrammar adds a grammar's junctions, payouts and rules. The quantities that are not costed are the limits'.
func (w *ruleWriter) writeGrammar(g *response.Grammar, costed int) {
	firstJunction, firstPayout, limits := w.AddRows(g.Junctions), w.Payouts(), g.Payouts[costed:]
	w.AddPayouts(g.Payouts[:costed]...)
	choices, cells := g.Size()
	w.Grow(g.Len(), choices, cells+g.Len()*(len(limits)+2))
	excesses := make([][]*big.Rat, len(g.Payouts[0].Num))
	var rule response.Rule
	for i := range g.Len() {
		g.Rule(i, &rule)
		excess := &excesses[rule.Payout]
		for _, limit := range limits[len(*excess):] {
			*excess = append(*excess, limit.At(int(rule.Payout)))
		}
		w.writeRule(&rule, firstJunction, *excess, func(payout int32) int32 { return firstPayout + payout })
	}
}

// writeRule adds a rule, given what it adds to each limit, and the matrix's number for each of its payouts.
func (w *ruleWriter) writeRule(rule *response.Rule, firstJunction int, excesses []*big.Rat, number func(payout int32) int32) {
	w.AddColumn(number(rule.Payout))
	for _, cell := range rule.Cells {
		w.AddTo(w.rowOf[cell])
	}
	if rule.From != response.Terminal {
		w.TakeFrom(firstJunction + rule.From)
	}
	for _, to := range rule.To {
		if to != response.Terminal {
			w.AddTo(firstJunction + to)
		}
	}
	for k, excess := range excesses {
		w.AddTerm(w.firstLimit+k, excess)
	}
	for _, options := range rule.Choices {
		w.AddChoice()
		for _, option := range options {
			w.AddOption(w.rowOf[option.Cell], number(option.Payout))
		}
	}
}
