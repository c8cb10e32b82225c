package bounds

import (
	"cmp"
	"encoding/json"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// A Certificate is the proof of a [Range], which [Program.Verify] rechecks. It
// names levels by their positions, and its JSON writes fractions as strings.
type Certificate struct {
	// Lower and Upper prove a sharp range.
	Lower *Proof `json:"lower,omitempty"`
	Upper *Proof `json:"upper,omitempty"`
	// Undefined proves that the greatest denominator is zero.
	Undefined *Proof `json:"undefined,omitempty"`
	// Denominator is an inequality for a ratio's denominator whose total is not
	// below 0. It is left out if no type's denominator is, by the look of it.
	Denominator *Dual `json:"denominator,omitempty"`
	// Incompatible is an inequality for the value 0 whose total on the data is above 0.
	Incompatible *Dual `json:"incompatible,omitempty"`
	// Polynomial takes the place of all these for a diagram that is no linear program. Package polynomial reads it.
	Polynomial json.RawMessage `json:"polynomial,omitempty"`
}

// A Proof establishes one end t of a range.
type Proof struct {
	// Witness fits the data and attains t. For an infinite end, it has a positive denominator.
	Witness *Population `json:"witness"`
	// Dual shows that no population passes a finite t. At the lower end it is an
	// inequality for the question's value, with total t; or, for a ratio N/D, for
	// N − tD, with total 0. At the upper end, value and total change sign.
	Dual *Dual `json:"dual,omitempty"`
	// Vanishing proves an infinite end: it fits the data with a zero denominator
	// and a numerator of that end's sign. Mixing in ever less of Witness passes any bound.
	Vanishing *Population `json:"vanishing,omitempty"`
}

// A Population is a distribution over response types in each stratum.
type Population struct {
	Groups []Group `json:"groups"`
	// Unrecorded says where those with missing values truly are.
	Unrecorded []Move `json:"unrecorded,omitempty"`
}

// A Group is a share of a stratum with one type, or one mixture of types.
type Group struct {
	Stratum int      `json:"stratum,omitempty"`
	Share   *big.Rat `json:"share"`
	response.Mixture
}

func compareGroups(a, b Group) int {
	return cmp.Or(a.Stratum-b.Stratum, slices.Compare(a.Type, b.Type))
}

// A Move is a share of a sample who belong in one cell and, lacking a value,
// are recorded in another.
type Move struct {
	From  table.Cell `json:"from"`
	To    table.Cell `json:"to"`
	Share *big.Rat   `json:"share"`
}

// A Dual is an inequality that holds for every type that the data leave
// possible, which is every allowed type that would be in no empty cell:
//
//	the type's value + Σ multiplier · its excess over each limit
//	    ≥ Σ over samples of the weight of the cell in which it is recorded.
//
// Averaging over any population that fits shows that its value is at least the
// total, Σ weight · P(cell | sample). A cell that is not listed has weight 0.
type Dual struct {
	Cells []WeightedCell `json:"cells"`
	// Limits has a multiplier for each limit that is assumed, in order. That of
	// an inequality is not negative.
	Limits []*big.Rat `json:"limits,omitempty"`
	// Missing has the multipliers of [Problem.MissingWithin] that are above zero, each at
	// the cell of its group's missing outcomes. With that limit e, an imputed cell's weight
	// is lowered by the multiplier times 1 − e for a type with another outcome, and is
	// otherwise raised by it times e.
	Missing []WeightedCell `json:"missing,omitempty"`
}

// A WeightedCell is a term in a linear combination of probabilities.
type WeightedCell struct {
	table.Cell
	Weight *big.Rat `json:"weight"`
}

// add adds a multiple of some terms to the inequality.
func (d *Dual) add(terms []WeightedCell, multiple *big.Rat) {
	positions := map[table.Cell]int{}
	for i, term := range d.Cells {
		positions[term.Cell] = i
	}
	for _, term := range terms {
		added := times(multiple, term.Weight)
		if i, ok := positions[term.Cell]; ok {
			d.Cells[i].Weight = plus(d.Cells[i].Weight, added)
		} else {
			positions[term.Cell], d.Cells = len(d.Cells), append(d.Cells, WeightedCell{term.Cell, added})
		}
	}
}
