package response

import (
	"math"
	"math/big"
)

type operation uint8

const (
	opConstant operation = iota
	opSlot               // the level in a slot
	opPick               // the entry of the list right at position left
	opList               // left, followed by the list right or nil
	opAdd
	opMul
	opEqual
	opLessEqual
)

// A term is a function of a type. Terms are immutable, and an algebra makes
// each one once, so equal pointers mean equal functions.
type term struct {
	op          operation
	left, right *term
	// The term reads no slot outside first…last.
	first, last int32
	size        float64  // the operations in it, counting a shared part at each use
	bits        int      // a rough length of its values
	value       *big.Rat // of a constant
	rounded     float64
	entries     []*term // of a pick's list
}

func (t *term) isConstant() bool { return t.op == opConstant }

func (t *term) mayRead(slot int32) bool { return t.first <= slot && slot <= t.last }

func (t *term) list() []*term {
	var entries []*term
	for ; t != nil; t = t.right {
		entries = append(entries, t.left)
	}
	return entries
}

// parts appends the operands of a nest of one operation.
func (t *term) parts(op operation, parts []*term) []*term {
	if t.op == op {
		return t.right.parts(op, t.left.parts(op, parts))
	}
	return append(parts, t)
}

// addSlots puts the slots that t reads in a set.
func (t *term) addSlots(set map[int32]bool) {
	switch {
	case t == nil || t.isConstant():
	case t.op == opSlot:
		set[t.first] = true
	default:
		t.left.addSlots(set)
		t.right.addSlots(set)
	}
}

// nonNegative reports whether t is plainly never below zero.
func (t *term) nonNegative() bool {
	if t == nil {
		return true
	}
	switch t.op {
	case opConstant:
		return t.value.Sign() >= 0
	case opList, opAdd, opMul:
		return t.left.nonNegative() && t.right.nonNegative()
	case opPick:
		return t.right.nonNegative()
	}
	return true
}

// holds applies a comparison to the sign of left − right.
func (op operation) holds(order int) bool { return order == 0 || (op == opLessEqual && order < 0) }

var zeroRat, oneRat = new(big.Rat), big.NewRat(1, 1)

// exact evaluates t. The result must not be modified.
func (t *term) exact(person Type) *big.Rat {
	switch t.op {
	case opConstant:
		return t.value
	case opSlot:
		return new(big.Rat).SetInt64(int64(person[t.first]))
	case opPick:
		if t.left.op == opSlot {
			return t.entries[person[t.left.first]].exact(person)
		}
		return t.entries[t.left.exact(person).Num().Int64()].exact(person)
	case opEqual, opLessEqual:
		if t.left.op == opSlot && t.right.op == opSlot { // as in most assumptions, which have many such
			return truth(t.op.holds(int(person[t.left.first] - person[t.right.first])))
		}
	}
	left := t.left.exact(person)
	if t.op == opMul && left.Sign() == 0 {
		return left
	}
	right := t.right.exact(person)
	switch t.op {
	case opAdd:
		return addRats(left, right)
	case opMul:
		return mulRats(left, right)
	}
	return truth(t.op.holds(left.Cmp(right)))
}

func truth(holds bool) *big.Rat {
	if holds {
		return oneRat
	}
	return zeroRat
}

// addRats and mulRats may return an argument, and skip big.Rat's reduction for integers.
func addRats(a, b *big.Rat) *big.Rat {
	switch {
	case a.Sign() == 0:
		return b
	case b.Sign() == 0:
		return a
	case a.IsInt() && b.IsInt():
		sum := new(big.Rat).SetInt64(0)
		sum.Num().Add(a.Num(), b.Num())
		return sum
	}
	return new(big.Rat).Add(a, b)
}

func mulRats(a, b *big.Rat) *big.Rat {
	switch {
	case a.Sign() == 0 || b == oneRat:
		return a
	case b.Sign() == 0 || a == oneRat:
		return b
	case a.IsInt() && b.IsInt():
		product := new(big.Rat).SetInt64(0)
		product.Num().Mul(a.Num(), b.Num())
		return product
	}
	return new(big.Rat).Mul(a, b)
}

// approximate evaluates t in floating point.
func (t *term) approximate(person Type) float64 {
	switch t.op {
	case opConstant:
		return t.rounded
	case opSlot:
		return float64(person[t.first])
	case opPick:
		if t.left.op == opSlot {
			return t.entries[person[t.left.first]].approximate(person)
		}
		return t.entries[int(t.left.approximate(person))].approximate(person)
	}
	left := t.left.rounded
	if !t.left.isConstant() {
		left = t.left.approximate(person)
	}
	if t.op == opMul && left == 0 {
		return 0
	}
	right := t.right.approximate(person)
	switch {
	case t.op == opAdd:
		return left + right
	case t.op == opMul:
		return left * right
	case math.Abs(left-right) <= 1e-14*math.Abs(left) || (t.op == opLessEqual && left < right):
		return 1 // 0.1 + 0.2 must equal 0.3, as it does in exact
	}
	return 0
}
