package formula

import (
	"slices"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// An unroller adds a formula to a circuit. A factor gets one gate for each
// value of its free symbols, however often it is met.
type unroller struct {
	*Circuit
	formula *dag.Formula
	// columns and levels have the variable and the current value of each symbol.
	columns, levels []int
	done            map[instance]int
	marginOf        map[*dag.Factor]*margin
	err             error
}

type instance struct {
	factor *dag.Factor
	values int
}

func (c *Circuit) unroller(f *dag.Formula) (*unroller, error) {
	u := &unroller{Circuit: c, formula: f, levels: make([]int, len(f.Symbols)), done: map[instance]int{}, marginOf: map[*dag.Factor]*margin{}}
	names := make([]string, len(f.Symbols))
	for s, symbol := range f.Symbols {
		names[s] = symbol.Variable
	}
	var err error
	if u.columns, err = table.Columns(c.data.Variables, names); err != nil {
		return nil, err
	}
	for s, symbol := range f.Symbols {
		if symbol.Constant != nil {
			if u.levels[s], err = levelOf(c.data.Variables, u.columns[s], symbol.Constant); err != nil {
				return nil, err
			}
		}
	}
	set, err := u.levelsOf(f.Do)
	for name, level := range set {
		u.levels[slices.Index(names, name)] = level
	}
	return u, err
}

// levelsOf returns the level of each variable that is set to a constant.
func (u *unroller) levelsOf(settings []query.Setting) (map[string]int, error) {
	levels := map[string]int{}
	for _, setting := range settings {
		if _, nested := setting.Value.(query.Var); nested {
			continue
		}
		columns, err := table.Columns(u.data.Variables, []string{setting.Name})
		if err == nil {
			levels[setting.Name], err = levelOf(u.data.Variables, columns[0], setting.Value)
		}
		if err != nil {
			return nil, err
		}
	}
	return levels, nil
}

func (u *unroller) size(symbol int) int { return len(u.data.Variables[u.columns[symbol]].Levels) }

// position numbers the symbols' current values.
func (u *unroller) position(symbols []int) int {
	const most = 1 << 40
	position, positions := 0, 1
	for _, s := range symbols {
		position = position*u.size(s) + u.levels[s]
		positions *= u.size(s)
		if positions > most {
			u.err = errManyStrata
			return 0
		}
	}
	return position
}

// leastGates counts, without making them, the gates that a product's factors need as
// some symbols range over their levels. It leaves out the factors that it has seen.
func (u *unroller) leastGates(p dag.Product, ranging []bool, seen map[*dag.Factor]bool) (gates float64) {
	for _, f := range slices.Concat(p.Above, p.Below) {
		if seen[f] {
			continue
		}
		seen[f] = true
		instances := 1.0
		for _, s := range f.Free {
			if ranging[s] {
				instances *= float64(u.size(s))
			}
		}
		inner := ranging
		if f.Kind == dag.Sum {
			inner = slices.Clone(ranging)
			inner[f.Symbol] = true
		}
		gates += instances + u.leastGates(f.Body, inner, seen)
	}
	return gates
}

func (u *unroller) product(p dag.Product) int {
	if len(p.Below) > 0 {
		return u.add(opQuotient, u.factors(p.Above), u.factors(p.Below))
	}
	return u.factors(p.Above)
}

func (u *unroller) factors(factors []*dag.Factor) int {
	if len(factors) == 1 {
		return u.factor(factors[0])
	}
	args := make([]int, len(factors))
	for i, f := range factors {
		args[i] = u.factor(f)
	}
	return u.add(opMultiply, args...)
}

func (u *unroller) factor(f *dag.Factor) int {
	key := instance{f, u.position(f.Free)}
	if len(u.gates) > maxSteps {
		u.err = errManyStrata
	}
	gate, ok := u.done[key]
	switch {
	case ok || u.err != nil:
		return gate
	case f.Kind == dag.Conditional:
		gate = u.share(f)
	case f.Kind == dag.Kernel:
		gate = u.add(opClip, u.product(f.Body), u.constant(ratZero), u.constant(ratOne))
	default:
		gate = u.sum(f)
	}
	u.done[key] = gate
	return gate
}

func (u *unroller) sum(f *dag.Factor) int {
	// A sum weighted by the symbol's own probability is an average, which has tighter bounds.
	op, body := opAdd, f.Body
	weight := slices.IndexFunc(body.Above, func(g *dag.Factor) bool { return g.Kind == dag.Conditional && g.Symbol == f.Symbol })
	if weight >= 0 {
		op, body.Above = opMix, slices.Concat(body.Above[:weight], body.Above[weight+1:])
	}
	var args []int
	outer := u.levels[f.Symbol]
	for level := range u.size(f.Symbol) {
		u.levels[f.Symbol] = level
		if op == opMix {
			args = append(args, u.factor(f.Body.Above[weight]))
		}
		args = append(args, u.product(body))
	}
	u.levels[f.Symbol] = outer
	return u.add(op, args...)
}

func (u *unroller) share(f *dag.Factor) int {
	given := slices.SortedFunc(slices.Values(f.Given), func(s, t int) int { return u.columns[s] - u.columns[t] })
	columns, levels := make([]int, len(given)), make([]int, len(given))
	for i, s := range given {
		columns[i], levels[i] = u.columns[s], u.levels[s]
	}
	if u.marginOf[f] == nil {
		u.marginOf[f] = u.margin(u.columns[f.Symbol], columns)
	}
	return u.push(gate{op: opProbability, stratum: u.marginOf[f].stratum(u.position(given), levels, u.size(f.Symbol)), level: u.levels[f.Symbol]})
}
