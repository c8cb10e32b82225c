package scm

import (
	"maps"
	"math"
	"math/big"
	"slices"
)

// An affine is a mean plus multiples of terms that have mean zero. A term is a
// node less its mean, or ^v for the standard normal noise of variable v.
type affine struct {
	mean  *big.Rat
	terms map[int]*big.Rat
}

func (a *affine) isConstant() bool { return a != nil && len(a.terms) == 0 }

// plus returns a + factor·b.
func (a *affine) plus(factor *big.Rat, b *affine) *affine {
	sum := &affine{new(big.Rat).Mul(factor, b.mean), make(map[int]*big.Rat, len(a.terms)+len(b.terms))}
	sum.mean.Add(sum.mean, a.mean)
	maps.Copy(sum.terms, a.terms)
	accumulate(sum.terms, factor, b.terms)
	return sum
}

func (a *affine) times(factor *big.Rat) *affine { return (&affine{mean: zero}).plus(factor, a) }

func accumulate(sum map[int]*big.Rat, factor *big.Rat, terms map[int]*big.Rat) {
	for term, coefficient := range terms {
		total := new(big.Rat).Mul(factor, coefficient)
		if old, ok := sum[term]; ok {
			total.Add(total, old)
		}
		sum[term] = total
		if total.Sign() == 0 {
			delete(sum, term)
		}
	}
}

// covariance is that of two forms whose terms are all noise.
func covariance(a, b *affine) *big.Rat {
	var sum, product big.Rat
	for term, coefficient := range a.terms {
		if other, ok := b.terms[term]; ok {
			sum.Add(&sum, product.Mul(coefficient, other))
		}
	}
	return &sum
}

// A gaussian solves the linear Gaussian part of a network in exact arithmetic.
// Its methods return nil for whatever lies outside that part.
type gaussian struct {
	net *network
	calculator
	// forms holds each node in terms of its inputs.
	forms []*affine
	// evidence holds forms in the noise, mutually uncorrelated, that are known to be zero.
	evidence []*affine
}

// maxLinearWork bounds the exact arithmetic, whose numbers lengthen along a path.
const maxLinearWork = 300_000

func (g *gaussian) exhausted() bool { return g.overflow || g.steps > maxLinearWork }

func (g *gaussian) node(n *node) *affine {
	switch n.family {
	case deterministic:
		return g.form(n.terms[0])
	case normal:
		mean, sd := g.form(n.terms[0]), g.form(n.terms[1])
		if mean != nil && sd.isConstant() && sd.mean.Sign() >= 0 {
			return mean.plus(sd.mean, &affine{zero, map[int]*big.Rat{^n.variable: one}})
		}
	}
	return nil
}

func (g *gaussian) form(f *formula) *affine {
	switch f.op {
	case opConstant:
		return &affine{mean: f.value}
	case opNode:
		form := g.forms[f.node]
		if form == nil || form.isConstant() {
			return form
		}
		return &affine{form.mean, map[int]*big.Rat{f.node: one}}
	}
	args := make([]*affine, len(f.args))
	for i, arg := range f.args {
		args[i] = g.form(arg)
	}
	if f.op == opIf && args[0].isConstant() {
		if args[0].mean.Sign() != 0 {
			return args[1]
		}
		return args[2]
	}
	if slices.Contains(args, nil) || g.exhausted() {
		return nil
	}
	folded := &formula{op: f.op, fn: f.fn}
	for _, arg := range args {
		g.steps += bits(arg.mean) / 256
		if arg.isConstant() {
			folded.args = append(folded.args, &formula{op: opConstant, value: arg.mean})
		}
	}
	switch {
	case len(folded.args) == len(args):
		if value := g.eval(folded); value != nil {
			return &affine{mean: value}
		}
	case f.op == opAdd:
		return args[0].plus(one, args[1])
	case f.op == opSub:
		return args[0].plus(big.NewRat(-1, 1), args[1])
	case f.op == opMul && args[0].isConstant():
		return args[1].times(args[0].mean)
	case f.op == opMul && args[1].isConstant():
		return args[0].times(args[1].mean)
	case f.op == opDiv && args[1].isConstant() && args[1].mean.Sign() != 0:
		return args[0].times(new(big.Rat).Inv(args[1].mean))
	}
	return nil
}

// posterior writes f in the noise, given the evidence so far. Tracing back
// through the inputs sums the products along all paths, as in Wright's rule.
func (g *gaussian) posterior(f *formula) *affine {
	a := g.form(f)
	if a == nil {
		return nil
	}
	a = a.times(one)
	for id := len(g.forms) - 1; id >= 0; id-- {
		if coefficient, ok := a.terms[id]; ok {
			words := bits(coefficient) / 64
			g.steps += (1 + words) * len(g.forms[id].terms)
			if g.exhausted() {
				return nil
			}
			delete(a.terms, id)
			accumulate(a.terms, coefficient, g.forms[id].terms)
		}
	}
	for _, known := range g.evidence {
		slope := covariance(a, known)
		g.steps += (1 + bits(slope)/256) * len(known.terms)
		if g.exhausted() {
			return nil
		}
		a = a.plus(slope.Neg(slope.Quo(slope, covariance(known, known))), known)
	}
	return a
}

// mean gives the expectation of a polynomial of degree two or less, or of one comparison.
func (g *gaussian) mean(f *formula) *big.Rat {
	if a := g.posterior(f); a != nil {
		return a.mean
	}
	g.steps++
	if g.exhausted() {
		return nil
	}
	switch {
	case f.op == opNode && g.net.nodes[f.node].family == deterministic:
		return g.mean(g.net.nodes[f.node].terms[0])
	case f.op == opAdd || f.op == opSub,
		f.op == opMul && (g.form(f.args[0]).isConstant() || g.form(f.args[1]).isConstant()),
		f.op == opDiv && g.form(f.args[1]).isConstant():
		return exactBinary(f.op, g.mean(f.args[0]), g.mean(f.args[1]))
	case f.op == opMul:
		if a, b := g.posterior(f.args[0]), g.posterior(f.args[1]); a != nil && b != nil {
			return exactBinary(opAdd, covariance(a, b), exactBinary(opMul, a.mean, b.mean))
		}
	case f.op.isComparison():
		if d := g.posterior(operation(opSub, f.args...)); d != nil {
			return g.chance(f.op, d)
		}
	}
	return nil
}

// chance is the probability that d compares with zero as op says.
func (g *gaussian) chance(op opcode, d *affine) *big.Rat {
	switch {
	case d.isConstant():
		return exactBinary(op, d.mean, zero)
	case op == opEqual || op == opNotEqual:
		return truth(op == opNotEqual)
	}
	g.rounded = true
	squared := exactBinary(opDiv, exactBinary(opMul, d.mean, d.mean), covariance(d, d))
	z := float64(d.mean.Sign()) * math.Sqrt(toFloat(squared))
	if op == opGreater || op == opGreaterEqual {
		z = -z
	}
	return fromFloat(math.Erfc(z/math.Sqrt2) / 2)
}

// solveLinear gives an expectation in closed form, or nil if it has none here.
func solveLinear(x *expectation) (value *big.Rat, rounded bool, err error) {
	g := &gaussian{net: x.net, forms: make([]*affine, len(x.net.nodes))}
	for id, n := range x.net.nodes {
		g.forms[id] = g.node(n)
		if g.forms[id] == nil && n.family != deterministic {
			return nil, false, nil
		}
	}
	for _, condition := range x.conditions {
		if condition.op == opEqual {
			if d := g.posterior(operation(opSub, condition.args...)); d != nil && !d.isConstant() {
				g.evidence = append(g.evidence, d)
			}
		}
	}
	// Anything else in the evidence must now be certain.
	for _, condition := range x.conditions {
		if !condition.op.isComparison() {
			return nil, false, nil
		}
		d := g.posterior(operation(opSub, condition.args...))
		if !d.isConstant() {
			return nil, false, nil
		}
		if g.chance(condition.op, d).Sign() == 0 {
			return nil, false, x.impossible()
		}
	}
	value = g.mean(reference(x.of))
	return value, g.rounded, nil
}
