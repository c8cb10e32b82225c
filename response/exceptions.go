package response

import (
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

// A subspace is some of a space's types, with their quantities. They are searched on their own.
type subspace struct {
	*Space
	quantities []Quantity
	// whole is set if the types are a plain trial's, and is the model with a direct effect that they stand for.
	whole *Model
}

// subspaces returns a space in one or more parts, for some quantities.
//
// An unwanted quantity may count the exceptions to monotonicity or to exclusion. To tell
// who those are, a network would have to remember a great deal. So there are then two
// parts: those who keep the rule, and everyone, who all count as exceptions.
func (s *Space) subspaces(quantities []Quantity) []subspace {
	for _, q := range quantities {
		_, _, rest := s.counted(q)
		if rest == nil {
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
		for k, other := range quantities {
			if constant, weight, event := s.counted(other); event == rest {
				kept[k].term, broken[k].term = constant, s.add(constant, weight)
			}
		}
		return append(rule.subspaces(kept), s.subspaces(broken)...)
	}
	if others, excluded := s.besideExclusion(); excluded {
		parts := s.asPlainTrial(quantities, others)
		for i := range parts {
			parts[i].whole = s.model
		}
		return parts
	}
	return []subspace{{s, quantities, nil}}
}

// counted writes an unwanted quantity as a constant, plus a weight that is not negative
// for those in an event that something fails. The event is nil if it cannot.
func (s *Space) counted(q Quantity) (constant, weight, event *term) {
	constant, event = s.split(q.term)
	weight = s.one
	if event.op == opMul && event.left.isConstant() {
		weight, event = event.left, event.right
	}
	if !q.unwanted || weight.value.Sign() < 0 || event.op != opEqual || event.right != s.zero {
		return nil, nil, nil
	}
	return constant, weight, event
}

// hasDirectEffect reports whether the model is a trial whose outcome responds to
// the arm as well. Then slot z is X(z), and slot Arms + z·Treatments + x is Y(z, x).
func (m *Model) hasDirectEffect() bool {
	block := m.block()
	return m.inputs == 1 && len(block) == 2 && slices.Equal(block[0].parents, []int{0}) && slices.Equal(block[1].parents, []int{0, 1})
}

// isTrial reports whether slot z is the treatment in arm z, on which no other arm depends.
func (m *Model) isTrial() bool { return m.IsInstrument() || m.hasDirectEffect() }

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

// asPlainTrial takes a model with a direct effect for a plain trial, as it is for people who have none.
func (s *Space) asPlainTrial(quantities []Quantity, statements []*term) []subspace {
	shape, variables := s.model.shape, s.model.variables
	plain, renamed := *s, map[*term]*term{}
	// The variables are those of a valid model, with a parent fewer.
	plain.model, _ = NewModel([]table.Variable{variables[0].Variable.Variable},
		[]Variable{variables[1].Variable, {variables[2].Variable.Variable, []string{variables[1].Name}}})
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
	return plain.subspaces(quantities)
}

// widen makes the paths of a subspace's network fill the slots of the whole model.
func (s subspace) widen(n *Network) *Network {
	if s.whole == nil {
		return n
	}
	n.slots, n.stride = len(s.whole.levels), int32(s.model.shape.Treatments)
	for i, l := range n.labels {
		if int(l.slot) >= s.model.shape.Arms {
			n.labels[i].slot += int32(n.slots)
		}
	}
	return n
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
	n.payouts, n.roundedPayouts = lp.Concat([]lp.Vector{n.payouts, other.payouts}), append(n.roundedPayouts, other.roundedPayouts...)
	n.stride = max(n.stride, other.stride)
	return n
}
