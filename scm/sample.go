package scm

import (
	"fmt"
	"iter"
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/ivbounds/ivbounds/query"
)

// Names returns the expressions that read these variables as they are.
func Names(names ...string) []query.Expr {
	quantities := make([]query.Expr, len(names))
	for i, name := range names {
		quantities[i] = query.Var{Name: name}
	}
	return quantities
}

// network builds the nodes of some quantities of one unit.
func (m *Model) network(quantities []query.Expr) (*network, []int, error) {
	net := newNetwork(m)
	nodes := make([]int, len(quantities))
	for i, e := range quantities {
		nodes[i] = net.nodeFor(net.in(net.factual, e))
	}
	return net, nodes, net.err
}

// Sample draws n units, and yields them in blocks with a column for each
// quantity, such as X or Y(X=1). The columns are reused, so memory does not grow
// with n. An undefined quantity is NaN. After an error nothing more is yielded.
//
// The seed alone fixes the units: a larger n adds to them, and other quantities
// describe the same ones.
func (m *Model) Sample(n int64, seed uint64, quantities ...query.Expr) iter.Seq2[[][]float64, error] {
	return func(yield func([][]float64, error) bool) {
		net, nodes, err := m.network(quantities)
		if err != nil {
			yield(nil, err)
			return
		}
		sampler := newSampler(net, nodes)
		columns := make([][]float64, len(nodes))
		for first := int64(0); first < n; first += blockSize {
			if err := sampler.draw(seed, first, n); err != nil {
				yield(nil, err)
				return
			}
			for i, id := range nodes {
				columns[i] = sampler.columns[id][:sampler.size]
			}
			if !yield(columns, nil) {
				return
			}
		}
	}
}

// A Unit is one individual: the noise term, strictly between 0 and 1, of each
// variable that is drawn from a distribution.
type Unit map[string]float64

// Response returns one unit's value of a quantity, such as the potential
// response Y(X=1). The unit needs only the noise terms that the quantity depends on.
func (m *Model) Response(unit Unit, quantity query.Expr) (float64, error) {
	net, nodes, err := m.network([]query.Expr{quantity})
	if err != nil {
		return 0, err
	}
	sampler := newSampler(net, nodes)
	sampler.size = 1
	for _, n := range sampler.noise {
		name := m.variables[n.variable].Name
		u := unit[name]
		if !(u > 0 && u < 1) {
			return 0, fmt.Errorf("the unit needs a noise term for %s, strictly between 0 and 1", name)
		}
		n.values[0] = u
		if n.normal {
			n.values[0] = mathext.NormalQuantile(u)
		}
	}
	if err := sampler.compute(); err != nil {
		return 0, err
	}
	value := sampler.columns[nodes[0]][0]
	if math.IsNaN(value) {
		return 0, undefined(quantity)
	}
	return value, nil
}
