package response

import (
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/table"
)

// Unwanted marks a quantity whose price will never be below zero, as that of the
// excess over a limit is not. A network may then overstate it on some of a
// type's paths, provided that one of them pays its true value.
func (q Quantity) Unwanted() Quantity {
	q.unwanted = true
	return q
}

// byExceptions builds a network for quantities of which an unwanted one counts the
// exceptions to monotonicity or to exclusion. To tell who those are, a network
// would have to remember a great deal. So it is made of two: one of those who
// keep the rule, and one of everyone, who all count as exceptions.
//
// It returns nil if there is no such quantity.
func (s *Space) byExceptions(banned []bool, quantities []Quantity) (*Network, error) {
	for k, q := range quantities {
		constant, rest := s.split(q.term)
		weight := s.one
		if rest.op == opMul && rest.left.isConstant() {
			weight, rest = rest.left, rest.right
		}
		if !q.unwanted || weight.value.Sign() < 0 || rest.op != opEqual || rest.right != s.zero {
			continue
		}
		rule := *s
		rule.statements = rest.left.parts(opMul, nil)
		beside, monotone := rule.besideMonotone()
		if _, excluded := rule.besideExclusion(); !excluded && (!monotone || len(beside) > 0 || s.model.shape.Arms == 2) {
			continue
		}
		if slices.ContainsFunc(rule.statements, func(t *term) bool { return t.op != opEqual && t.op != opLessEqual }) {
			continue
		}
		rule.statements = append(rule.statements, s.statements...)
		kept, broken := slices.Clone(quantities), slices.Clone(quantities)
		kept[k].term, broken[k].term = constant, s.add(constant, weight)
		keepers, err := rule.NetworkAvoiding(banned, kept...)
		if err != nil {
			return nil, err
		}
		everyone, err := s.NetworkAvoiding(banned, broken...)
		if err != nil {
			return nil, err
		}
		return keepers.join(everyone), nil
	}
	return nil, nil
}

// hasDirectEffect reports whether the model is a trial whose outcome responds to
// the arm as well. Then slot z is X(z), and slot Arms + z·Treatments + x is Y(z, x).
func (m *Model) hasDirectEffect() bool {
	block := m.block()
	return m.inputs == 1 && len(block) == 2 && slices.Equal(block[0].parents, []int{0}) && slices.Equal(block[1].parents, []int{0, 1})
}

// besideExclusion returns the statements that exclusion does not cover, if they
// say that the arm has no direct effect on anyone.
func (s *Space) besideExclusion() ([]*term, bool) {
	if !s.model.hasDirectEffect() {
		return s.statements, false
	}
	shape, linked := s.model.shape, map[int32]bool{}
	others := slices.DeleteFunc(slices.Clone(s.statements), func(t *term) bool {
		isLink := t.op == opEqual && t.left.op == opSlot && t.right.op == opSlot && int(t.first) >= shape.Arms && int(t.last-t.first) == shape.Treatments
		if isLink {
			linked[t.first] = true
		}
		return isLink
	})
	return others, len(linked) == (shape.Arms-1)*shape.Treatments && len(linked) > 0
}

// asPlainTrial builds the network of a model with a direct effect, for people who have none.
func (s *Space) asPlainTrial(banned []bool, quantities []Quantity, statements []*term) (*Network, error) {
	shape, variables := s.model.shape, s.model.variables
	plain, renamed := *s, map[*term]*term{}
	var err error
	plain.model, err = NewModel([]table.Variable{variables[0].Variable.Variable},
		[]Variable{variables[1].Variable, {variables[2].Variable.Variable, []string{variables[1].Name}}})
	if err != nil {
		return nil, err
	}
	var rename func(t *term) *term
	rename = func(t *term) *term {
		switch {
		case t == nil || int(t.last) < shape.Arms+shape.Treatments:
			return t
		case t.op == opSlot:
			return s.slot(shape.Arms + (int(t.first)-shape.Arms)%shape.Treatments)
		}
		return intern(renamed, t, func() *term { return s.rebuild(t, rename) })
	}
	plain.statements, quantities = nil, slices.Clone(quantities)
	for _, statement := range statements {
		plain.statements = rename(statement).parts(opMul, plain.statements)
	}
	for k := range quantities {
		quantities[k].term = rename(quantities[k].term)
	}
	n, err := plain.NetworkAvoiding(banned, quantities...)
	if err != nil {
		return nil, err
	}
	n.slots, n.stride = len(s.model.levels), int32(shape.Treatments)
	for i, l := range n.labels {
		if int(l.slot) >= shape.Arms {
			n.labels[i].slot += int32(n.slots)
		}
	}
	return n, nil
}

// join returns a network with the paths of both, in the memory of the first.
func (n *Network) join(other *Network) *Network {
	root, otherRoot := int32(len(n.starts)-2), int32(len(other.starts)-2)
	rootEdges := slices.Clone(n.edges[n.starts[root]:])
	n.edges, n.starts = n.edges[:n.starts[root]], n.starts[:root+1]
	labels, payouts := int32(len(n.labels)), int32(len(n.roundedPayouts)/n.quantities)
	for node := int32(1); node <= otherRoot; node++ {
		if node == otherRoot {
			n.edges = append(n.edges, rootEdges...)
		}
		for _, e := range other.edges[other.starts[node]:other.starts[node+1]] {
			if e.to != sink {
				e.to += root - 1
			}
			n.edges = append(n.edges, edge{e.to, e.label + labels})
		}
		n.starts = append(n.starts, int32(len(n.edges)))
	}
	for _, l := range other.labels {
		if l.payout != 0 {
			l.payout += payouts
		}
		n.labels = append(n.labels, l)
	}
	var paid []*big.Rat
	for _, values := range []lp.Vector{n.payouts, other.payouts} {
		for i := range values.Num {
			paid = append(paid, values.At(i))
		}
	}
	n.payouts, n.roundedPayouts = lp.NewVector(paid), append(n.roundedPayouts, other.roundedPayouts...)
	n.stride = max(n.stride, other.stride)
	return n
}
