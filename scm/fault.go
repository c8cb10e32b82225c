package scm

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// slack forgives the rounding in a probability computed in floating point.
const slack = 1e-12

func isProbability(p float64) bool { return p >= -slack && p <= 1+slack }

func isFinite(x float64) bool { return x-x == 0 }

// problem says what is wrong with these values of a node's terms, or returns "".
func (net *network) problem(n *node, terms []float64) string {
	if n.variable == anonymous {
		return ""
	}
	if slices.ContainsFunc(terms, func(x float64) bool { return !isFinite(x) }) {
		return "is undefined, by a division by zero or an overflow"
	}
	switch n.family {
	case bernoulli, categorical:
		total := 0.0
		for _, p := range terms {
			if !isProbability(p) {
				return fmt.Sprintf("has the probability %.13g, outside [0, 1]", p)
			}
			total += p
		}
		if n.family == categorical && math.Abs(total-1) > slack {
			return fmt.Sprintf("has probabilities that add up to %.13g, not 1 (a fraction such as 1/3 is exact)", total)
		}
	case normal:
		if terms[1] < 0 {
			return fmt.Sprintf("has the negative standard deviation %.6g", terms[1])
		}
	case uniform:
		if terms[1] < terms[0] {
			return fmt.Sprintf("has the lower end %.6g above its upper end %.6g", terms[0], terms[1])
		}
	case deterministic:
		if levels := net.model.variables[n.variable].Levels; levels > 0 && n.terms[0].op == opFunc &&
			(terms[0] != math.Trunc(terms[0]) || terms[0] < 0 || terms[0] >= float64(levels)) {
			return fmt.Sprintf("is %g, which is not one of its levels 0 to %d", terms[0], levels-1)
		}
	}
	return ""
}

// validate returns an error if a node's terms are invalid for the unit whose nodes have these values.
func (net *network) validate(n *node, terms []float64, value func(node int) float64) error {
	problem := net.problem(n, terms)
	if problem == "" {
		return nil
	}
	m := net.model
	if f := n.terms[0]; f.op == opEquilibrium {
		count := 0
		for i := 0; i < len(f.args); i += 2 {
			if difference(f.args[i].float, value(f.args[i+1].node)) == 0 {
				count++
			}
		}
		problem = fmt.Sprintf("%d equilibria", count)
		if count == 0 {
			problem = "no equilibrium"
		}
		l := m.loops[n.variable]
		return m.cycleFault([]int{l.first, l.second, l.first}, "has "+problem+" for some units; feedback needs exactly one for each")
	}
	var causes []string
	for _, input := range n.inputs {
		if v := net.nodes[input].variable; v != anonymous && len(causes) < 10 {
			causes = append(causes, fmt.Sprintf("%s=%.6g", m.variables[v].Name, value(input)))
		}
	}
	if len(causes) > 0 {
		problem += ", when " + strings.Join(causes, ", ")
	}
	return m.fault(n.variable, "%s %s", m.variables[n.variable].Name, problem)
}

// checkConstants validates what it can of a continuous node without knowing its inputs.
func (net *network) checkConstants(id int) error {
	n := net.nodes[id]
	terms := make([]float64, len(n.terms))
	for i, term := range n.terms {
		switch {
		case term.op == opConstant:
			terms[i] = term.float
		case n.family != normal:
			return nil
		}
	}
	return net.validate(&node{variable: n.variable, family: n.family, terms: n.terms}, terms, nil)
}
