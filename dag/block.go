package dag

import (
	"errors"
	"slices"

	"github.com/ivbounds/ivbounds/query"
)

// A Split divides the variables that matter to a question into inputs and one
// block. No arrow leads from the block to an input, no hidden cause joins the
// two, and the question's interventions change only the block. If the block
// shares one hidden cause, bounding the question is a linear program (Sachs,
// Jonzon, Sjölander and Gabriel).
type Split struct {
	// Graph is the diagram's latent projection.
	Graph *Graph
	// Inputs and Block are in causal order.
	Inputs, Block []string
	// Shared is set if the block shares one hidden cause, or has one variable.
	Shared bool
	// Added lists the bidirected edges that the block lacks. It can be empty
	// when Shared is false, if each pair has a hidden cause but no cause has all.
	Added []Edge
}

// Split finds the smallest block for some questions and assumptions. It treats
// the variables in hide as latent, and leaves out those that say nothing of the block.
func (g *Graph) Split(exprs []query.Expr, hide []string) (Split, error) {
	sets, err := g.findAll(hide)
	if err != nil {
		return Split{}, err
	}
	mentioned, err := g.mentioned(exprs)
	if err != nil {
		return Split{}, err
	}
	if mentioned.size() == 0 {
		return Split{}, errors.New("the query names no variable")
	}
	kept := closure(mentioned, nil, g.parents, g.spouses, g.latentChildren()).intersect(g.observed()).minus(sets[0]).union(mentioned)
	if err := needSize("a query", kept.size(), maxSearchNodes); err != nil {
		return Split{}, err
	}
	h := g.project(kept)
	mentioned, _ = h.mentioned(exprs)
	changed := h.newSet()
	for _, e := range exprs {
		changed = changed.union(h.changed(e, h.newSet())).union(h.readByPolicies(e))
	}
	if changed.size() == 0 {
		changed.add(slices.Max(mentioned.list()))
	}
	block := closure(changed, nil, h.children, h.spouses)
	inputs := h.parentsOf(block).union(mentioned).minus(block)
	s := Split{Graph: h, Inputs: h.namesOf(inputs.list()), Block: h.namesOf(block.list()), Shared: block.size() == 1}
	for _, cause := range g.hiddenCauses(kept) {
		s.Shared = s.Shared || len(cause) == len(s.Block) && block.has(h.index[g.nodes[cause[0]].Name])
	}
	members := block.list()
	for i, a := range members {
		for _, b := range members[i+1:] {
			if _, joined := slices.BinarySearch(h.spouses[a], b); !joined {
				s.Added = append(s.Added, Edge{h.nodes[a].Name, h.nodes[b].Name, true})
			}
		}
	}
	return s, nil
}

// latentChildren is the children of each latent variable, and none for the others.
func (g *Graph) latentChildren() [][]int {
	children := make([][]int, len(g.nodes))
	for v, node := range g.nodes {
		if node.Latent {
			children[v] = g.children[v]
		}
	}
	return children
}

// mentioned returns the variables that expressions read or set, which must be measured.
func (g *Graph) mentioned(exprs []query.Expr) (set, error) {
	named, err := g.named(exprs)
	if err != nil {
		return nil, err
	}
	return named, g.needObserved(named)
}

// named returns the variables that expressions read or set.
func (g *Graph) named(exprs []query.Expr) (set, error) {
	var names []string
	for _, e := range exprs {
		for node := range query.Walk(e) {
			if v, ok := node.(query.Var); ok {
				names = append(names, v.Name)
			}
			for _, setting := range query.Settings(node) {
				names = append(names, setting.Name)
			}
		}
	}
	sets, err := g.findAll(names)
	if err != nil {
		return nil, err
	}
	return sets[0], nil
}

// changed returns the variables whose mechanisms e runs under an intervention,
// when those in fixed are set already.
func (g *Graph) changed(e query.Expr, fixed set) set {
	changed, inner := g.newSet(), slices.Clone(fixed)
	for _, setting := range query.Settings(e) {
		changed = changed.union(g.changed(setting.Value, fixed))
		inner.add(g.index[setting.Name])
	}
	if e, ok := e.(query.Var); ok {
		if v := g.index[e.Name]; !inner.has(v) {
			return changed.union(closure(g.newSet(v), g.descendants(inner).minus(inner), g.parents).intersect(g.descendants(inner)))
		}
	}
	for _, part := range query.Operands(e) {
		changed = changed.union(g.changed(part, inner))
	}
	return changed
}

// readByPolicies returns the variables whose mechanisms may run under an intervention
// because a setting takes a plain variable's value, which any other setting can change.
func (g *Graph) readByPolicies(e query.Expr) set {
	read, fixed := g.newSet(), g.newSet()
	for node := range query.Walk(e) {
		for _, setting := range query.Settings(node) {
			fixed.add(g.index[setting.Name])
			for _, v := range query.Variables(setting.Value) {
				if len(v.Do) == 0 {
					read.add(g.index[v.Name])
				}
			}
		}
	}
	affected := g.newSet()
	for _, v := range fixed.list() {
		affected = affected.union(g.descendants(g.newSet(g.children[v]...)))
	}
	return closure(read, nil, g.parents).intersect(affected)
}
