package dag

import (
	"encoding/binary"
	"slices"
)

// An algebra builds and simplifies formulas over a latent projection. Symbol v
// stands for a value of node v; later symbols are constants. Equal factors are
// one pointer, so that they cancel.
type algebra struct {
	g       *Graph
	symbols []Symbol
	// node has the variable of each symbol.
	node    []int
	factors map[string]*Factor
}

func (g *Graph) algebra() *algebra {
	a := &algebra{g: g, factors: map[string]*Factor{}}
	for v, node := range g.nodes {
		a.symbols, a.node = append(a.symbols, Symbol{Variable: node.Name}), append(a.node, v)
	}
	return a
}

func (a *algebra) intern(f Factor) *Factor {
	key := binary.AppendUvarint([]byte{byte(f.Kind)}, uint64(f.Symbol))
	for _, s := range f.Given {
		key = binary.AppendUvarint(key, uint64(s))
	}
	for _, side := range [][]*Factor{f.Body.Above, f.Body.Below} {
		key = append(key, 0)
		for _, part := range side {
			key = binary.AppendUvarint(key, uint64(part.id))
		}
	}
	if known, ok := a.factors[string(key)]; ok {
		return known
	}
	f.id = len(a.factors) + 1
	switch f.Kind {
	case Conditional:
		f.Free = merge(f.Given, []int{f.Symbol})
	case Sum:
		f.Free, f.divides = without(f.Body.Free(), f.Symbol), f.Body.divides()
	case Kernel:
		f.Free = f.Body.Free()
	}
	f.size = min(1+f.Body.size(), MaxFormulaTerms+1)
	a.factors[string(key)] = &f
	return &f
}

func without(list []int, v int) []int {
	return slices.DeleteFunc(slices.Clone(list), func(w int) bool { return w == v })
}

func (f *Factor) mentions(symbol int) bool {
	_, ok := slices.BinarySearch(f.Free, symbol)
	return ok
}

func alone(f *Factor) Product { return Product{Above: []*Factor{f}} }

// verbatim is P(symbol | given) as it stands.
func (a *algebra) verbatim(symbol int, given []int) Product {
	return alone(a.intern(Factor{Kind: Conditional, Symbol: symbol, Given: merge(given)}))
}

// conditional is P(symbol | given), less the conditions that the diagram makes irrelevant.
func (a *algebra) conditional(symbol int, given []int) Product {
	return a.verbatim(symbol, a.requisite(symbol, given))
}

func (a *algebra) nodes(symbols []int) set {
	nodes := a.g.newSet()
	for _, s := range symbols {
		nodes.add(a.node[s])
	}
	return nodes
}

func (a *algebra) requisite(symbol int, given []int) []int {
	if len(given) == 0 {
		return nil
	}
	reached := a.g.connected(a.g.newSet(a.node[symbol]), a.nodes(given))
	return slices.DeleteFunc(slices.Clone(given), func(s int) bool { return !reached.has(a.node[s]) })
}

// joint is P(symbols | given) by the chain rule, built from the given kind of link.
func joint(link func(int, []int) Product, symbols, given []int) Product {
	links := make([]Product, len(symbols))
	for i, s := range symbols {
		links[i] = link(s, slices.Concat(given, symbols[:i]))
	}
	return times(links...)
}

// times multiplies products, and cancels what they have above and below.
func times(products ...Product) Product {
	var above, below []*Factor
	for _, p := range products {
		above, below = append(above, p.Above...), append(below, p.Below...)
	}
	byID := func(f, g *Factor) int { return f.id - g.id }
	slices.SortFunc(above, byID)
	slices.SortFunc(below, byID)
	var p Product
	for len(above) > 0 && len(below) > 0 {
		order := byID(above[0], below[0])
		switch {
		case order < 0:
			p.Above, above = append(p.Above, above[0]), above[1:]
		case order > 0:
			p.Below, below = append(p.Below, below[0]), below[1:]
		default:
			above, below = above[1:], below[1:]
		}
	}
	return Product{append(p.Above, above...), append(p.Below, below...)}
}

func inverse(p Product) Product { return Product{p.Below, p.Above} }

// partition splits p into the factors that mention a symbol and the rest.
func (p Product) partition(symbol int) (with, rest Product) {
	split := func(factors []*Factor) (with, rest []*Factor) {
		for _, f := range factors {
			if f.mentions(symbol) {
				with = append(with, f)
			} else {
				rest = append(rest, f)
			}
		}
		return with, rest
	}
	with.Above, rest.Above = split(p.Above)
	with.Below, rest.Below = split(p.Below)
	return with, rest
}

// divides reports whether p has a quotient that is not inside a kernel.
func (p Product) divides() bool {
	return len(p.Below) > 0 || slices.ContainsFunc(p.Above, func(f *Factor) bool { return f.divides })
}

// kernel marks a product as a probability, which matters only if it divides.
func (a *algebra) kernel(p Product) Product {
	if !p.divides() {
		return p
	}
	return alone(a.intern(Factor{Kind: Kernel, Body: p}))
}

// sum adds p up over symbols that are in causal order: by simplifying where it
// can, and then from the last, so that each sum encloses as little as it may.
func (a *algebra) sum(p Product, symbols []int) Product {
	left := slices.Clone(symbols)
	for before := -1; before != len(left); {
		before = len(left)
		for i := len(left) - 1; i >= 0; i-- {
			if simpler, ok := a.eliminate(p, left[i]); ok {
				p, left = simpler, slices.Delete(left, i, i+1)
			}
		}
	}
	for _, symbol := range slices.Backward(left) {
		p = a.enclose(p, symbol)
	}
	return p
}

func (a *algebra) enclose(p Product, symbol int) Product {
	with, rest := p.partition(symbol)
	return times(rest, alone(a.intern(Factor{Kind: Sum, Symbol: symbol, Body: with})))
}

// eliminate sums p over a symbol, if that needs no new summation sign.
func (a *algebra) eliminate(p Product, symbol int) (Product, bool) {
	with, rest := p.partition(symbol)
	if len(with.Below) > 0 || len(with.Above) == 0 {
		return p, false
	}
	f := with.Above[0]
	if len(with.Above) > 1 || f.Kind == Conditional {
		summed, ok := a.marginal(with.Above, symbol)
		return times(rest, summed), ok
	}
	body, ok := a.eliminate(f.Body, symbol)
	switch {
	case !ok:
		return p, false
	case f.Kind == Kernel:
		return times(rest, a.kernel(body)), true
	}
	return times(rest, a.sum(body, []int{f.Symbol})), true
}

// marginal sums conditional probabilities over a symbol, if the diagram shows
// that they multiply to one joint distribution of it and others.
func (a *algebra) marginal(factors []*Factor, symbol int) (Product, bool) {
	if slices.ContainsFunc(factors, func(f *Factor) bool { return f.Kind != Conditional }) {
		return Product{}, false
	}
	if len(factors) == 1 {
		return Product{}, factors[0].Symbol == symbol
	}
	factors = slices.SortedFunc(slices.Values(factors), func(f, g *Factor) int { return a.node[f.Symbol] - a.node[g.Symbol] })
	var heads []int
	context := Product{Above: factors}.Free()
	for _, f := range factors {
		heads, context = append(heads, f.Symbol), without(context, f.Symbol)
	}
	if !slices.Contains(heads, symbol) || a.nodes(slices.Concat(heads, context)).size() != len(heads)+len(context) {
		return Product{}, false
	}
	for i, f := range factors {
		before := merge(context, heads[:i])
		if !includes(before, f.Given) || !includes(f.Given, a.requisite(f.Symbol, before)) {
			return Product{}, false
		}
	}
	return joint(a.conditional, without(heads, symbol), context), true
}

// substitute replaces a free symbol by a constant.
func (a *algebra) substitute(p Product, symbol, constant int) Product {
	done := map[*Factor]*Factor{}
	var product func(Product) Product
	factors := func(list []*Factor) []*Factor {
		list = slices.Clone(list)
		for i, f := range list {
			if !f.mentions(symbol) {
				continue
			}
			if done[f] == nil {
				changed := Factor{Kind: f.Kind, Symbol: f.Symbol, Given: f.Given, Body: product(f.Body)}
				switch {
				case f.Kind != Conditional:
				case f.Symbol == symbol:
					changed.Symbol = constant
				default:
					changed.Given = merge(without(f.Given, symbol), []int{constant})
				}
				done[f] = a.intern(changed)
			}
			list[i] = done[f]
		}
		return list
	}
	product = func(p Product) Product { return times(Product{factors(p.Above), factors(p.Below)}) }
	return product(p)
}
