package response

import "slices"

// A narrowing simplifies what is pending once the arms not yet used can take
// only some treatments. A term of one arm that comes out the same for all of those
// is settled early, so that paths need not remember the treatments behind them.
type narrowing struct {
	*builder
	treatments []int32
	terms      map[*term]*term
	steps      map[*term]step
}

func (n narrowing) step(pending *term) step {
	next, ok := n.steps[pending]
	if !ok {
		next = n.settle(n.narrow(pending).list())
		n.steps[pending] = next
	}
	return next
}

func (n narrowing) narrow(t *term) *term {
	if t == nil || t.op == opSlot || int(t.first) >= n.model.shape.Arms {
		return t
	}
	return intern(n.terms, t, func() *term {
		n.work++
		if t.first != t.last || t.op == opList {
			return n.rebuild(t, n.narrow)
		}
		settled := n.restrict(t, t.first, n.treatments[0])
		if slices.ContainsFunc(n.treatments[1:], func(x int32) bool { return n.restrict(t, t.first, x) != settled }) {
			return t
		}
		return settled
	})
}
