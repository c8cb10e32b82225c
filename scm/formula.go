package scm

import (
	"math"
	"math/big"
	"strconv"

	"github.com/ivbounds/ivbounds/query"
)

type opcode int

const (
	opInvalid opcode = iota
	opConstant
	opNode
	opAdd
	opSub
	opMul
	opDiv
	opMin
	opMax
	opAnd
	opOr
	opEqual
	opNotEqual
	opLess
	opLessEqual
	opGreater
	opGreaterEqual
	opIf
	opLogistic
	opFunc
	// opEquilibrium has pairs of arguments, a level and what a loop makes of it.
	// Its value is the one level that is unchanged.
	opEquilibrium
	// opLookup reads a table at the sum of its arguments, nodes that each have their stride in float.
	opLookup
)

func (op opcode) isComparison() bool { return opEqual <= op && op <= opGreaterEqual }

// outcomes gives a comparison's value when its left side is less, equal and greater.
func (op opcode) outcomes() [3]float64 {
	return [...][3]float64{{0, 1, 0}, {1, 0, 1}, {1, 0, 0}, {1, 1, 0}, {0, 0, 1}, {0, 1, 1}}[op-opEqual]
}

func binaryOp(op query.Op) opcode {
	for code, spelling := range [...]query.Op{
		opAdd: query.Add, opSub: query.Sub, opMul: query.Mul, opDiv: query.Div, opAnd: query.And, opOr: query.Or,
		opEqual: query.Equal, opNotEqual: query.NotEqual, opLess: query.Less, opLessEqual: query.LessEqual,
		opGreater: query.Greater, opGreaterEqual: query.GreaterEqual,
	} {
		if spelling == op {
			return opcode(code)
		}
	}
	return opInvalid
}

func callOp(c query.Call) opcode {
	n := len(c.Args)
	switch {
	case c.Func == "ifelse" && n == 3:
		return opIf
	case c.Func == "logistic" && n == 1:
		return opLogistic
	case c.Func == "min" && n > 0:
		return opMin
	case c.Func == "max" && n > 0:
		return opMax
	}
	return opInvalid
}

// A formula computes a value from the values of a network's nodes.
//
// A value may be undefined, as after a division by zero: nil in exact
// arithmetic and NaN in floating point. It spreads, except past the branch
// that ifelse does not take, an && with a false side, or an || with a true one.
type formula struct {
	op    opcode
	args  []*formula
	node  int
	value *big.Rat
	float float64
	fn    func(...float64) float64
	table []float64
}

func constant(value *big.Rat) *formula {
	return &formula{op: opConstant, value: value, float: toFloat(value)}
}

func reference(node int) *formula { return &formula{op: opNode, node: node} }

func operation(op opcode, args ...*formula) *formula { return &formula{op: op, args: args} }

func (f *formula) visit(do func(*formula)) {
	do(f)
	for _, arg := range f.args {
		arg.visit(do)
	}
}

// Exact values are shared, and never modified.
var zero, one = new(big.Rat), big.NewRat(1, 1)

func equal(a, b *big.Rat) bool { return compare(a, b) == 0 }

func bits(r *big.Rat) int {
	if r.IsInt() {
		return r.Num().BitLen()
	}
	return r.Num().BitLen() + r.Denom().BitLen()
}

func truth(holds bool) *big.Rat {
	if holds {
		return one
	}
	return zero
}

func toFloat(r *big.Rat) float64 {
	switch {
	case r == nil:
		return math.NaN()
	case r.IsInt() && r.Num().IsInt64():
		return float64(r.Num().Int64())
	}
	f, _ := r.Float64()
	return f
}

// fromFloat gives the shortest decimal that rounds to f, or nil if f is not finite.
func fromFloat(f float64) *big.Rat {
	if f == math.Trunc(f) && math.Abs(f) < 1<<53 {
		return new(big.Rat).SetInt64(int64(f))
	}
	r, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'g', -1, 64))
	return r
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// maxBits stops exact arithmetic whose numbers run away, as in repeated squaring.
const maxBits = 1 << 14

// A calculator evaluates formulas in exact arithmetic.
type calculator struct {
	// values holds the current value of each node.
	values []*big.Rat
	// rounded is set once an irrational value has been replaced by a close decimal.
	rounded bool
	// overflow is set once a value has been given up as undefined for passing maxBits.
	overflow bool
	// unlimited lifts maxBits, for a formula that is evaluated once.
	unlimited bool
	// steps measures the work done.
	steps int
}

func (c *calculator) eval(f *formula) *big.Rat {
	switch f.op {
	case opConstant:
		return f.value
	case opNode:
		return c.values[f.node]
	case opIf:
		condition := c.eval(f.args[0])
		if condition == nil {
			return nil
		}
		if condition.Sign() != 0 {
			return c.eval(f.args[1])
		}
		return c.eval(f.args[2])
	case opLogistic:
		c.rounded = true
		return fromFloat(logistic(toFloat(c.eval(f.args[0]))))
	case opFunc:
		args := make([]float64, len(f.args))
		for i, arg := range f.args {
			args[i] = toFloat(c.eval(arg))
		}
		return fromFloat(f.fn(args...))
	case opEquilibrium:
		var found *big.Rat
		for i := 0; i < len(f.args); i += 2 {
			if level := c.eval(f.args[i]); equal(level, c.eval(f.args[i+1])) {
				if found != nil {
					return nil
				}
				found = level
			}
		}
		return found
	}
	value := exactBinary(f.op, c.eval(f.args[0]), c.eval(f.args[1]))
	if value == nil {
		return nil
	}
	size := bits(value)
	c.steps += 1 + size/64
	if size > maxBits && !c.unlimited {
		c.overflow = true
		return nil
	}
	return value
}

func exactBinary(op opcode, a, b *big.Rat) *big.Rat {
	switch {
	case op == opAnd && (a != nil && a.Sign() == 0 || b != nil && b.Sign() == 0):
		return zero
	case op == opOr && (a != nil && a.Sign() != 0 || b != nil && b.Sign() != 0):
		return one
	case a == nil || b == nil || op == opDiv && b.Sign() == 0:
		return nil
	}
	switch op {
	case opAnd, opOr:
		return truth(op == opAnd)
	case opAdd:
		return new(big.Rat).Add(a, b)
	case opSub:
		return new(big.Rat).Sub(a, b)
	case opMul:
		return new(big.Rat).Mul(a, b)
	case opDiv:
		return new(big.Rat).Quo(a, b)
	case opMin, opMax:
		if (compare(a, b) < 0) == (op == opMin) {
			return a
		}
		return b
	case opInvalid:
		return nil
	}
	return truth(op.outcomes()[compare(a, b)+1] == 1)
}
