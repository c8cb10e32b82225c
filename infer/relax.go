package infer

import (
	"context"
	"math"
	"math/big"
	"math/bits"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// A floor gives a lower limit on each recorded cell's probability in its sample.
type floor func(table.Sample, table.Cell) float64

// anywhere is the cell of a sample in which nothing is known of a person.
func anywhere(s table.Sample) table.Cell {
	c := s.Cells[0]
	c.X, c.Y = min(c.X, table.Missing), min(c.Y, table.Missing)
	return c
}

// blank returns an empty table with the same variables.
func blank(t *table.Table) (*table.Table, error) { return table.New(t.Z, t.X, t.Y, t.Strata) }

// addShares puts a sample in a table of probabilities, with its total unchanged.
// Each cell gets share(cell) parts in whole, and the rest may be anywhere.
func addShares(t *table.Table, s table.Sample, whole int64, share func(table.Cell) int64) error {
	add := func(c table.Cell, parts int64) error {
		if parts == 0 {
			return nil
		}
		// Free of the recorded outcomes, a missing one may be anything.
		if _, imputed := c.ImputedY(); imputed {
			c.Y = table.Missing
		}
		weight := big.NewRat(parts, whole)
		return t.AddProbability(c, weight.Mul(weight, s.Total))
	}
	rest := whole
	for _, c := range s.Cells {
		parts := min(rest, share(c))
		if err := add(c, parts); err != nil {
			return err
		}
		rest -= parts
	}
	return add(anywhere(s), rest)
}

// relaxed returns the program over the populations that keep above a floor. To
// the solver they are a table with missing values, so its quickest forms apply.
func (a *Analysis) relaxed(atLeast floor) (*bounds.Program, error) {
	t, err := blank(a.table)
	if err != nil {
		return nil, err
	}
	// Short numbers keep exact arithmetic quick. This is still a small fraction of a person.
	largest := int64(nominalSize)
	for _, s := range a.samples {
		largest = max(largest, s.Size)
	}
	whole := int64(1) << min(62, 16+bits.Len64(uint64(largest)))
	for _, s := range a.samples {
		if err := addShares(t, s, whole, func(c table.Cell) int64 { return int64(atLeast(s, c) * float64(whole)) }); err != nil {
			return nil, err
		}
	}
	return a.withTable(t)
}

// leastRelaxation lowers a floor, which falls as its parameter grows, until some
// population keeps above it. It returns the parameter, to within a share tolerance,
// and the program there, which is nil if even most is not enough.
//
// Each failure comes with a violated inequality, and the next try is the least
// parameter that satisfies it, so a few programs suffice.
func (a *Analysis) leastRelaxation(ctx context.Context, floors func(float64) floor, least, most, tolerance float64) (float64, *bounds.Program, error) {
	for parameter := least; ; {
		program, err := a.relaxed(floors(parameter))
		if err != nil {
			return 0, nil, err
		}
		if fits, err := program.Feasible(ctx); fits || err != nil {
			return parameter, program, err
		}
		if parameter >= most {
			return most, nil, nil
		}
		r, err := program.Bound(ctx, query.Number{Value: new(big.Rat)}) // for the certificate, which needs no further solve
		if err != nil {
			return 0, nil, err
		}
		weights := map[table.Cell]float64{}
		for _, term := range r.Certificate().Incompatible.Cells {
			weights[term.Cell] = lp.Float(term.Weight)
		}
		violated, satisfied := parameter, most
		for satisfied > violated*(1+tolerance/2) {
			if middle := math.Sqrt(violated * satisfied); a.total(weights, floors(middle)) > 0 {
				violated = middle
			} else {
				satisfied = middle
			}
		}
		parameter = min(most, satisfied*(1+tolerance/2))
	}
}

// total is Σ weight · P(cell | sample) in the table that a floor makes.
func (a *Analysis) total(weights map[table.Cell]float64, atLeast floor) float64 {
	sum := 0.0
	for _, s := range a.samples {
		rest := weights[anywhere(s)]
		sum += rest
		for _, c := range s.Cells {
			if weight := weights[c]; weight != rest {
				sum += (weight - rest) * atLeast(s, c)
			}
		}
	}
	return sum
}
