package scm

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ivbounds/ivbounds/query"
)

// compile turns an expression into a formula, with read giving each variable's node.
func (net *network) compile(e query.Expr, read func(query.Var) int) *formula {
	return net.translate(e, func(leaf query.Expr) *formula {
		if v, ok := leaf.(query.Var); ok {
			return reference(read(v))
		}
		return nil
	}, true)
}

// translate turns operators and numbers into a formula, and leaves any other
// node to leaf, which returns nil if it has no place. With split, a long chain
// of one operator becomes a node for each partial result.
func (net *network) translate(e query.Expr, leaf func(query.Expr) *formula, split bool) *formula {
	if !net.withinLimit() {
		return constant(zero)
	}
	all := func(args ...query.Expr) []*formula {
		formulas := make([]*formula, len(args))
		for i, arg := range args {
			formulas[i] = net.translate(arg, leaf, split)
		}
		return formulas
	}
	switch e := e.(type) {
	case query.Number:
		if e.Value != nil {
			return constant(e.Value)
		}
	case query.Unary:
		if e.Op == query.Not {
			return operation(opEqual, all(e.Operand)[0], constant(zero))
		}
		return operation(opSub, constant(zero), all(e.Operand)[0])
	case query.Binary:
		joiner := e.Op
		if joiner == query.Sub {
			joiner = query.Add
		}
		switch op := binaryOp(joiner); op {
		case opInvalid:
		case opAdd, opMul, opAnd, opOr:
			if terms := operands(nil, e, joiner); len(terms) > longChain {
				return net.chain(op, all(terms...), split)
			}
			fallthrough
		default:
			return operation(binaryOp(e.Op), all(e.Left, e.Right)...)
		}
	case query.Call:
		switch op := callOp(e); op {
		case opMin, opMax:
			return net.chain(op, all(e.Args...), split)
		case opIf, opLogistic:
			return operation(op, all(e.Args...)...)
		}
	default:
		if f := leaf(e); f != nil {
			return f
		}
	}
	net.fail(fmt.Errorf("a %T cannot be evaluated here", e))
	return constant(zero)
}

// operands appends the parts of e that op joins, reading a - b as a + -b.
func operands(list []query.Expr, e query.Expr, op query.Op) []query.Expr {
	b, ok := e.(query.Binary)
	switch {
	case ok && b.Op == op:
		return operands(operands(list, b.Left, op), b.Right, op)
	case ok && b.Op == query.Sub && op == query.Add:
		return append(operands(list, b.Left, op), query.Unary{Op: query.Sub, Operand: b.Right})
	}
	return append(list, e)
}

const longChain = 4

// chain joins terms by an associative operator. Splitting a long chain, with
// causes before effects, lets enumeration keep a running total of thirty
// variables in place of every combination of them.
func (net *network) chain(op opcode, terms []*formula, split bool) *formula {
	split = split && len(terms) > longChain
	if split {
		depths, discrete := make(map[*formula]int, len(terms)), true
		for _, term := range terms {
			term.visit(func(f *formula) {
				if f.op == opNode {
					depths[term] = max(depths[term], net.nodes[f.node].depth)
					discrete = discrete && net.nodes[f.node].discrete
				}
			})
		}
		// A continuous sum of ordinary length stays whole, so that evidence on it can be solved.
		split, terms = discrete || len(terms) > 16*longChain, slices.Clone(terms)
		slices.SortStableFunc(terms, func(a, b *formula) int { return cmp.Compare(depths[a], depths[b]) })
	}
	total := terms[0]
	for _, term := range terms[1:] {
		total = operation(op, total, term)
		if split {
			total = reference(net.nodeFor(total))
		}
	}
	return total
}
