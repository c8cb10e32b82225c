package response

import (
	"math"
	"math/big"

	"github.com/ivbounds/ivbounds/lp"
)

// An algebra makes terms, simplifying as it goes. A sum keeps its constant at
// the top, on the left, where it is easily split off.
type algebra struct {
	zero, one  *term
	small      map[[2]int64]*term
	large      map[string]*term
	compound   map[compoundKey]*term
	restricted map[restriction]*term
	// Many strata have the same share, so what is done with a constant is remembered.
	scaled   map[[2]*term]*term
	inverses map[*term]*term
}

type compoundKey struct {
	left, right *term
	op          operation
	slot        int32
}

type restriction struct {
	of          *term
	slot, level int32
}

func newAlgebra() *algebra {
	a := &algebra{
		small: map[[2]int64]*term{}, large: map[string]*term{},
		compound: map[compoundKey]*term{}, restricted: map[restriction]*term{},
		scaled: map[[2]*term]*term{}, inverses: map[*term]*term{},
	}
	a.zero, a.one = a.constant(zeroRat), a.constant(oneRat)
	return a
}

func intern[K comparable, V any](made map[K]V, key K, create func() V) V {
	t, ok := made[key]
	if !ok {
		t = create()
		made[key] = t
	}
	return t
}

func newConstant(value *big.Rat) *term {
	return &term{op: opConstant, first: math.MaxInt32, last: -1, bits: value.Num().BitLen() + value.Denom().BitLen() - 1, value: value, rounded: lp.Float(value)}
}

func (a *algebra) constant(value *big.Rat) *term {
	create := func() *term { return newConstant(value) }
	switch {
	case value.Num().IsInt64() && value.IsInt():
		return intern(a.small, [2]int64{value.Num().Int64(), 1}, create)
	case value.Num().IsInt64() && value.Denom().IsInt64():
		return intern(a.small, [2]int64{value.Num().Int64(), value.Denom().Int64()}, create)
	}
	return intern(a.large, value.String(), create)
}

func (a *algebra) integer(n int) *term {
	return intern(a.small, [2]int64{int64(n), 1}, func() *term { return newConstant(new(big.Rat).SetInt64(int64(n))) })
}

func (a *algebra) slot(slot int) *term {
	s := int32(slot)
	return intern(a.compound, compoundKey{op: opSlot, slot: s}, func() *term { return &term{op: opSlot, first: s, last: s} })
}

func (a *algebra) node(op operation, left, right *term) *term {
	return intern(a.compound, compoundKey{left: left, right: right, op: op}, func() *term {
		t := &term{op: op, left: left, right: right, first: left.first, last: left.last, size: 1 + left.size}
		if right != nil {
			t.size += right.size
			t.first, t.last = min(t.first, right.first), max(t.last, right.last)
		}
		switch {
		case op == opMul:
			t.bits = left.bits + right.bits
		case op == opEqual || op == opLessEqual:
		case right != nil:
			t.bits = max(left.bits, right.bits)
		default:
			t.bits = left.bits
		}
		if op == opPick {
			t.entries = right.list()
		}
		return t
	})
}

func (a *algebra) list(entries []*term) *term {
	var list *term
	for i := len(entries) - 1; i >= 0; i-- {
		list = a.node(opList, entries[i], list)
	}
	return list
}

// pick returns the term whose value is that of entries[index].
func (a *algebra) pick(index *term, entries []*term) *term {
	if index.isConstant() {
		return entries[int(index.rounded)]
	}
	same := true
	for _, entry := range entries {
		same = same && entry == entries[0]
	}
	if same {
		return entries[0]
	}
	return a.node(opPick, index, a.list(entries))
}

// split returns t's constant summand and the rest.
func (a *algebra) split(t *term) (constant, rest *term) {
	switch {
	case t.isConstant():
		return t, a.zero
	case t.op == opAdd && t.left.isConstant():
		return t.left, t.right
	}
	return a.zero, t
}

func (a *algebra) add(left, right *term) *term {
	join := func(left, right *term) *term {
		switch {
		case left == a.zero:
			return right
		case right == a.zero:
			return left
		case left.isConstant() && right.isConstant():
			return a.constant(addRats(left.value, right.value))
		}
		return a.node(opAdd, left, right)
	}
	leftConstant, leftRest := a.split(left)
	rightConstant, rightRest := a.split(right)
	return join(join(leftConstant, rightConstant), join(leftRest, rightRest))
}

func (a *algebra) mul(left, right *term) *term {
	if right.isConstant() {
		left, right = right, left
	}
	switch {
	case left == a.zero || right == a.one:
		return left
	case left == a.one:
		return right
	case !left.isConstant():
		return a.node(opMul, left, right)
	}
	return intern(a.scaled, [2]*term{left, right}, func() *term {
		switch {
		case right.isConstant():
			return a.constant(mulRats(left.value, right.value))
		case right.op == opAdd:
			return a.add(a.mul(left, right.left), a.mul(left, right.right))
		case right.op == opMul && right.left.isConstant():
			return a.mul(a.mul(left, right.left), right.right)
		}
		return a.node(opMul, left, right)
	})
}

func (a *algebra) compare(op operation, left, right *term) *term {
	switch {
	case left == right:
		return a.one
	case left.isConstant() && right.isConstant():
		if op.holds(left.value.Cmp(right.value)) {
			return a.one
		}
		return a.zero
	case op == opEqual && left.isConstant():
		left, right = right, left
	}
	return a.node(op, left, right)
}

func (a *algebra) not(t *term) *term { return a.compare(opEqual, t, a.zero) }

// given is mul, with each factor simplified by the slots that the other fixes:
// among those with X = 1, the outcome is just Y(1).
func (a *algebra) given(left, right *term) *term {
	assume := func(t, facts *term) *term {
		for _, fact := range facts.parts(opMul, nil) {
			if fact.op == opEqual && fact.left.op == opSlot && fact.right.isConstant() {
				t = a.restrict(t, fact.left.first, int32(fact.right.rounded))
			}
		}
		return t
	}
	right = assume(right, left)
	return a.mul(assume(left, right), right)
}

// fold joins terms as a balanced tree, so that restricting one of them is cheap.
func fold(terms []*term, empty *term, join func(left, right *term) *term) *term {
	switch len(terms) {
	case 0:
		return empty
	case 1:
		return terms[0]
	}
	half := len(terms) / 2
	return join(fold(terms[:half], empty, join), fold(terms[half:], empty, join))
}

// restrict returns t with the level in one slot fixed.
func (a *algebra) restrict(t *term, slot, level int32) *term {
	if t == nil || !t.mayRead(slot) {
		return t
	}
	return intern(a.restricted, restriction{t, slot, level}, func() *term {
		if t.op == opSlot {
			return a.integer(int(level))
		}
		return a.rebuild(t, func(operand *term) *term { return a.restrict(operand, slot, level) })
	})
}

// rebuild applies t's operation to its changed operands.
func (a *algebra) rebuild(t *term, change func(*term) *term) *term {
	left := change(t.left)
	switch {
	case t.op == opPick && left.isConstant():
		return change(t.entries[int(left.rounded)])
	case t.op == opMul && left == a.zero:
		return left
	}
	right := change(t.right)
	switch {
	case left == t.left && right == t.right:
		return t
	case t.op == opPick:
		return a.pick(left, right.list())
	case t.op == opList:
		return a.node(opList, left, right)
	case t.op == opAdd:
		return a.add(left, right)
	case t.op == opMul:
		return a.mul(left, right)
	}
	return a.compare(t.op, left, right)
}
