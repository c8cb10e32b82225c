package response

import (
	"errors"
	"math/big"
	"slices"
)

// Free marks a slot of a [Type] whose level is left open.
const Free = -1

// A Mixture is a group of people who share most of a type. In each [Free] slot
// they divide among the levels, independently of the other slots. This
// describes a population of a thousand arms without a thousand types.
type Mixture struct {
	Type Type `json:"type"`
	// Splits gives each level's share in each free slot, in order.
	Splits [][]*big.Rat `json:"splits,omitempty"`
}

// Check reports whether m is a group of types that the space allows. Only a
// treatment in a trial may be free.
func (s *Space) Check(m Mixture) error {
	if len(m.Type) != len(s.model.levels) {
		return errors.New("a type has the wrong number of responses")
	}
	splits := m.Splits
	for slot, level := range m.Type {
		if level >= 0 && level < s.model.levels[slot] {
			continue
		}
		if level != Free || !s.model.isTrial() || slot >= s.model.shape.Arms || len(splits) == 0 {
			return errors.New("a type has a response that is not a level")
		}
		if len(splits[0]) != int(s.model.levels[slot]) || !isDistribution(splits[0]) {
			return errors.New("a split does not divide a whole among the treatments")
		}
		splits = splits[1:]
	}
	if len(splits) > 0 {
		return errors.New("a split belongs to no response")
	}
	if s.Mean(Quantity{term: s.allowed()}, m).Cmp(oneRat) != 0 {
		return errors.New("a type breaks an assumption")
	}
	return nil
}

func isDistribution(shares []*big.Rat) bool {
	sum := zeroRat
	for _, share := range shares {
		if share == nil || share.Sign() < 0 {
			return false
		}
		sum = addRats(sum, share)
	}
	return sum.Cmp(oneRat) == 0
}

// splitsBySlot returns each free slot's shares.
func (m Mixture) splitsBySlot() map[int32][]*big.Rat {
	splits := make(map[int32][]*big.Rat, len(m.Splits))
	for slot, level := range m.Type {
		if level == Free {
			splits[int32(slot)] = m.Splits[len(splits)]
		}
	}
	return splits
}

// Mean returns a quantity's mean in a mixture. It must not be modified.
func (s *Space) Mean(q Quantity, m Mixture) *big.Rat {
	if len(m.Splits) == 0 {
		return q.Exact(m.Type)
	}
	splits, known := m.splitsBySlot(), map[*term]*big.Rat{}
	var mean func(t *term) *big.Rat
	mean = func(t *term) *big.Rat {
		switch {
		case t.isConstant():
			return t.value
		case t.op == opAdd:
			return addRats(mean(t.left), mean(t.right))
		case known[t] != nil:
			return known[t]
		case m.Type[t.first] != Free:
			return mean(s.restrict(t, t.first, m.Type[t.first]))
		}
		sum := zeroRat
		for level, share := range splits[t.first] {
			if share.Sign() != 0 {
				sum = addRats(sum, mulRats(share, mean(s.restrict(t, t.first, int32(level)))))
			}
		}
		known[t] = sum
		return sum
	}
	return mean(q.term)
}

// Spread calls visit with each cell in which some of the mixture is seen, and
// with the share that is. Cells are numbered as in [Model.Cells].
func (m *Model) Spread(group Mixture, visit func(cell int, share *big.Rat)) {
	t, splits := slices.Clone(group.Type), group.splitsBySlot()
	for arm := range m.shape.Arms {
		split, free := splits[int32(arm)]
		if !free {
			visit(m.cell(t, arm), oneRat)
		}
		for level, share := range split {
			t[arm] = int32(level)
			visit(m.cell(t, arm), share)
		}
	}
}

// Expand writes a mixture as whole types with their shares. It lines the
// splits up instead of crossing them, so the types are few and give the same
// table. They give the same mean too, for a quantity that is a sum over free slots.
func (m Mixture) Expand() ([]Type, []*big.Rat) {
	splits := m.splitsBySlot()
	cuts := []*big.Rat{zeroRat, oneRat}
	for _, split := range m.Splits {
		sum := zeroRat
		for _, share := range split {
			sum = addRats(sum, share)
			cuts = append(cuts, sum)
		}
	}
	slices.SortFunc(cuts, (*big.Rat).Cmp)
	cuts = slices.CompactFunc(cuts, func(a, b *big.Rat) bool { return a.Cmp(b) == 0 })
	types, shares := make([]Type, len(cuts)-1), make([]*big.Rat, len(cuts)-1)
	for i := range types {
		types[i], shares[i] = slices.Clone(m.Type), new(big.Rat).Sub(cuts[i+1], cuts[i])
		for slot, split := range splits {
			level := 0
			for sum := split[0]; sum.Cmp(cuts[i]) <= 0; sum = addRats(sum, split[level]) {
				level++
			}
			types[i][slot] = int32(level)
		}
	}
	return types, shares
}
