package response

import "slices"

// mostConditions is enough for a complier, who meets one in each of two arms. Each may double the cases.
const mostConditions = 2

// cases divides a pending list by the conditions on single arms that decide whether outcomes count, as a
// complier's do. A person then declares at the start which are met, and no outcome waits for a later treatment.
func (b *builder) cases(pending *term, conditions int) []step {
	list := pending.list()
	condition := b.conditionOf(list[1:])
	if condition == nil || conditions == 0 {
		return []step{b.settle(list)}
	}
	var cases []step
	for _, verdict := range []*term{b.one, b.zero} {
		given := b.replace(pending, condition, verdict, map[*term]*term{}).list()
		given[0] = b.mul(given[0], b.compare(opEqual, condition, verdict))
		cases = append(cases, b.cases(b.list(given), conditions-1)...)
	}
	return slices.DeleteFunc(cases, func(s step) bool { return s.pending == nil })
}

// conditionOf returns a test of one arm's treatment by which all the rest of some quantity is multiplied, or nil.
func (b *builder) conditionOf(quantities []*term) *term {
	arms := int32(b.model.shape.Arms)
	for _, q := range quantities {
		_, rest := b.split(q)
		for _, factor := range rest.parts(opMul, nil) {
			if factor.op == opEqual && factor.first == factor.last && factor.last < arms && rest.last >= arms {
				return factor
			}
		}
	}
	return nil
}

// replace returns t with another term wherever it has an old one.
func (a *algebra) replace(t, old, other *term, replaced map[*term]*term) *term {
	switch {
	case t == old:
		return other
	case t == nil || t.op == opSlot || !t.mayRead(old.first):
		return t
	}
	return intern(replaced, t, func() *term {
		return a.rebuild(t, func(operand *term) *term { return a.replace(operand, old, other, replaced) })
	})
}
