package trials

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"

	"github.com/ivbounds/ivbounds/table"
)

// RandomOptions restrict or spoil a random trial. The zero value gives any valid one.
type RandomOptions struct {
	// Monotone excludes defiers: the treatment never falls as the arm rises.
	Monotone bool
	// MonotoneResponse means that the outcome never falls as the treatment rises.
	MonotoneResponse bool
	// Violation makes each type break the instrument at random. The table need not show it.
	Violation Violation
}

// Random returns a trial whose population is a random mixture of response types.
// Half the mixtures have only a few types, so that their tables lie on the
// boundary of what the model allows, where mistakes are likeliest.
func Random(random *rand.Rand, shape table.Shape, options RandomOptions) (Trial, error) {
	const largest = 4096
	if min(shape.Arms, shape.Treatments, shape.Outcomes) < 1 ||
		max(shape.Arms, shape.Treatments, shape.Outcomes) > largest || shape.Cells() > largest {
		return Trial{}, fmt.Errorf("a random trial needs a shape with 1 to %d cells, not %v", largest, shape)
	}
	levels := func(n, below int, ascending bool) []int {
		values := make([]int, n)
		for i := range values {
			values[i] = random.IntN(below)
		}
		if ascending {
			slices.Sort(values)
		}
		return values
	}
	allocation := func(most int64) []*big.Rat {
		sizes := make([]*big.Rat, shape.Arms)
		for z := range sizes {
			sizes[z] = big.NewRat(1+random.Int64N(most), 1)
		}
		return sizes
	}
	most := 2 * shape.Cells()
	if random.IntN(2) == 0 {
		most = 4
	}
	types := make([]Type, 1+random.IntN(most))
	for i := range types {
		t := &types[i]
		// Exponential weights are uniform over the mixtures.
		t.Weight = big.NewRat(1+int64(100*random.ExpFloat64()), 1)
		t.Takes = levels(shape.Arms, shape.Treatments, options.Monotone)
		t.Responds = levels(shape.Treatments, shape.Outcomes, options.MonotoneResponse)
		switch options.Violation {
		case DirectEffect:
			for range shape.Arms - 1 {
				t.Responds = append(t.Responds, levels(shape.Treatments, shape.Outcomes, options.MonotoneResponse)...)
			}
		case ConfoundedAssignment:
			t.Arms = allocation(9)
		}
	}
	return FromTypes(shape, allocation(3), types)
}
