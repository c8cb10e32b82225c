package polynomial

import (
	"fmt"
	"slices"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/polynomial/internal/algebra"
	"github.com/ivbounds/ivbounds/polynomial/internal/exact"
	"github.com/ivbounds/ivbounds/table"
)

// A variable has known levels, whether or not it is recorded.
type variable struct {
	table.Variable
	parents []int
	// proxies are variables without parents that stand for a latent cause of this
	// one. It responds to the level that they would have without intervention.
	proxies  []int
	district int
	selected bool
	// selects is set for a selected variable and its ancestors.
	selects        bool
	values, scores []exact.Q
}

// inputs lists what the variable responds to.
func (v *variable) inputs() []int { return slices.Concat(v.parents, v.proxies) }

// A model is a diagram without its unrestricted latent variables, each of which is
// left as the set of variables that it acts on (Evans, 2016).
type model struct {
	variables []variable
	index     map[string]int
	// order has causes before their effects, and first all that selection depends on.
	order []int
	// causes are the latent causes of two or more variables. None is within another.
	causes [][]int
}

// Variables returns all that questions and assumptions may name: the data's
// variables, those that only an experiment records, the latent ones with known
// levels, and the selected ones.
func (p Problem) Variables() ([]table.Variable, error) {
	recorded := map[string]table.Variable{}
	for _, sample := range slices.Backward(p.samples()) {
		for column, v := range sample.Data.Variables {
			if node, _ := p.Diagram.Node(v.Name); node.Selected && !allSelected(sample.Data, column) {
				return nil, fmt.Errorf("the diagram says that only those with %s = 1 are in the data, but its column has others; leave them out, or remove [selected]", v.Name)
			}
			if len(v.Levels) >= len(recorded[v.Name].Levels) {
				recorded[v.Name] = v
			}
		}
	}
	var variables []table.Variable
	for _, node := range p.Diagram.Nodes() {
		v, ok := recorded[node.Name]
		switch {
		case node.Selected:
			v = table.Numbered(node.Name, max(2, node.Levels))
		case node.Latent && node.Levels == 0:
			continue
		case node.Latent:
			v = table.Numbered(node.Name, node.Levels)
		case !ok || len(v.Levels) == 0:
			return nil, fmt.Errorf("the data have no column for %s; add one, or mark it latent in the diagram", node.Name)
		}
		variables = append(variables, v)
	}
	return variables, nil
}

// allSelected reports whether everyone has the same label in a column, and that is not 0.
func allSelected(data *table.Joint, column int) bool {
	seen := map[string]bool{}
	labels := data.Variables[column].Levels
	for _, row := range data.Rows {
		if column < len(row.Levels) && row.Levels[column] >= 0 && row.Levels[column] < len(labels) && row.Weight != nil && row.Weight.Sign() > 0 {
			seen[labels[row.Levels[column]]] = true
		}
	}
	return len(seen) <= 1 && !seen["0"]
}

// newModel leaves out the latent causes in dropped, by their positions.
func newModel(p Problem, dropped []int) (*model, error) {
	variables, err := p.Variables()
	if err != nil {
		return nil, err
	}
	if len(variables) > maxVariables {
		return nil, tooLarge("variables", maxVariables)
	}
	m := &model{index: map[string]int{}}
	for i, v := range variables {
		node, _ := p.Diagram.Node(v.Name)
		m.index[v.Name] = i
		m.variables = append(m.variables, newVariable(v, node.Selected))
	}
	m.project(p.Diagram)
	kept := m.causes[:0]
	for i, cause := range m.causes {
		if !slices.Contains(dropped, i) {
			kept = append(kept, cause)
		}
	}
	m.causes = kept
	m.findDistricts()
	for m.replaceCause(p.Experiments) {
		m.findDistricts()
	}
	m.sort()
	return m, nil
}

func newVariable(v table.Variable, selected bool) variable {
	result := variable{Variable: v, selected: selected}
	values, numeric := v.Values()
	for level, score := range v.Scores() {
		result.scores = append(result.scores, exact.FromRat(score))
		if numeric {
			score = values[level]
		}
		result.values = append(result.values, exact.FromRat(score))
	}
	return result
}

// project finds the parents and the latent causes.
func (m *model) project(g *dag.Graph) {
	children := map[string][]string{}
	var roots [][]string
	for _, e := range g.Edges() {
		if e.Bidirected {
			roots = append(roots, []string{e.From, e.To})
		} else {
			children[e.From] = append(children[e.From], e.To)
		}
	}
	// reach lists the first variables with levels on the paths from some nodes, which count themselves.
	reach := func(from []string) (found []int) {
		seen := map[string]bool{}
		for stack := slices.Clone(from); len(stack) > 0; {
			name := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			if seen[name] {
				continue
			}
			seen[name] = true
			if v, ok := m.index[name]; ok {
				found = append(found, v)
			} else {
				stack = append(stack, children[name]...)
			}
		}
		slices.Sort(found)
		return found
	}
	for _, node := range g.Nodes() {
		parent, ok := m.index[node.Name]
		if !ok {
			roots = append(roots, []string{node.Name})
			continue
		}
		for _, child := range reach(children[node.Name]) {
			m.variables[child].parents = append(m.variables[child].parents, parent)
		}
	}
	for _, root := range roots {
		cause := reach(root)
		if len(cause) > 1 && !slices.ContainsFunc(m.causes, func(other []int) bool { return within(cause, other) }) {
			m.causes = append(slices.DeleteFunc(m.causes, func(other []int) bool { return within(other, cause) }), cause)
		}
	}
}

func within(part, whole []int) bool { return len(without(part, whole)) == 0 }

func without(from, unwanted []int) []int {
	return slices.DeleteFunc(slices.Clone(from), func(v int) bool { return slices.Contains(unwanted, v) })
}

func union(sets ...[]int) []int {
	all := slices.Concat(sets...)
	slices.Sort(all)
	return slices.Compact(all)
}

func (m *model) findDistricts() {
	groups := algebra.NewGroups(len(m.variables))
	for _, cause := range m.causes {
		groups.Join(cause...)
	}
	for v := range m.variables {
		m.variables[v].district = groups.Find(v)
	}
}

func (m *model) causesIn(district int) [][]int {
	return slices.DeleteFunc(slices.Clone(m.causes), func(cause []int) bool { return m.variables[cause[0]].district != district })
}

// petals returns what each latent cause of a district acts on alone, if all else
// has every cause. The laws of the district's response types are then exactly
// those under which the petals are independent.
func (m *model) petals(district int) (petals [][]int, ok bool) {
	causes := m.causesIn(district)
	centre := union(causes...)
	for _, cause := range causes {
		centre = without(centre, without(centre, cause))
	}
	size := 0
	for _, cause := range causes {
		petals = append(petals, without(cause, centre))
		size += len(cause) - len(centre)
	}
	return petals, size == len(union(petals...))
}

// replaceCause removes one latent cause from a district that has no petals, and reports
// whether it could. If a cause's own variables have no parents, and its others share
// a second cause, then the first can be those variables' levels, with no loss.
func (m *model) replaceCause(experiments []Experiment) bool {
	passive := func(v int) bool {
		name := m.variables[v].Name
		return len(m.variables[v].inputs()) == 0 && !slices.ContainsFunc(experiments, func(e Experiment) bool { return slices.Contains(e.Set, name) })
	}
	for i, cause := range m.causes {
		if _, ok := m.petals(m.variables[cause[0]].district); ok {
			continue
		}
		others := slices.Delete(slices.Clone(m.causes), i, i+1)
		own := without(cause, union(others...))
		shared := without(cause, own)
		if slices.ContainsFunc(own, func(v int) bool { return !passive(v) }) || !slices.ContainsFunc(others, func(other []int) bool { return within(shared, other) }) {
			continue
		}
		for _, v := range shared {
			m.variables[v].proxies = append(m.variables[v].proxies, own...)
		}
		m.causes = others
		if len(own) > 1 {
			m.causes = append(m.causes, own)
		}
		return true
	}
	return false
}

// strangers lists the later variables of v's district that share no latent cause with it.
func (m *model) strangers(v int) []int {
	causes := m.causesIn(m.variables[v].district)
	strangers := slices.DeleteFunc(union(causes...), func(other int) bool { return other <= v })
	for _, cause := range causes {
		if slices.Contains(cause, v) {
			strangers = without(strangers, cause)
		}
	}
	return strangers
}

func (m *model) sort() {
	placed := make([]bool, len(m.variables))
	var place func(v int, selects bool)
	place = func(v int, selects bool) {
		if placed[v] {
			return
		}
		placed[v], m.variables[v].selects = true, selects
		for _, input := range m.variables[v].inputs() {
			place(input, selects)
		}
		m.order = append(m.order, v)
	}
	for v := range m.variables {
		if m.variables[v].selected {
			place(v, true)
		}
	}
	for v := range m.variables {
		place(v, false)
	}
}

// restrictions lists a few sets of latent causes without which every district has
// petals. A population of such a smaller diagram is one of the whole.
func restrictions(p Problem) [][]int {
	const most = 4
	whole := &model{index: map[string]int{}}
	variables, _ := p.Variables()
	for i, v := range variables {
		whole.index[v.Name], whole.variables = i, append(whole.variables, variable{})
	}
	whole.project(p.Diagram)
	var found [][]int
	for first := 0; first < len(whole.causes) && len(found) < most; first++ {
		var dropped []int
		for k := range whole.causes {
			i := (first + k) % len(whole.causes)
			m, _ := newModel(p, dropped)
			tangled := slices.ContainsFunc(whole.causes[i], func(v int) bool {
				_, ok := m.petals(m.variables[v].district)
				return !ok
			})
			if tangled {
				dropped = append(dropped, i)
			}
		}
		slices.Sort(dropped)
		if len(dropped) > 0 && !slices.ContainsFunc(found, func(other []int) bool { return slices.Equal(dropped, other) }) {
			found = append(found, dropped)
		}
	}
	return found
}
