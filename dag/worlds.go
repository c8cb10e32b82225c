package dag

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ivbounds/ivbounds/query"
)

// maxCounterfactuals is the most variables in one question about counterfactuals.
const maxCounterfactuals = 32

// parallelWorlds holds the copies of a diagram's variables under several
// interventions. Copies whose causes are the same are one copy, so Y(Z=1) is Y
// unless Z affects it.
type parallelWorlds struct {
	g      *Graph
	copies []potential
	index  map[string]int
	// known has the values at which copies were observed.
	known map[int]query.Expr
}

// A potential is a copy of a variable, with a source for each of its parents.
type potential struct {
	v       int
	sources []source
	// settings are the interventions that reach it.
	settings []string
}

// A source is a constant or, if that is nil, a copy.
type source struct {
	copy     int
	constant query.Expr
}

func (s source) key() string {
	if s.constant != nil {
		return "=" + s.constant.String()
	}
	return strconv.Itoa(s.copy)
}

func copyKey(v int, sources []source) string {
	key := strconv.Itoa(v)
	for _, s := range sources {
		key += "\x00" + s.key()
	}
	return key
}

// A world says what each variable is set to, and how that was written.
type world map[int]intervention

type intervention struct {
	source
	text string
	// policy, if set, is the variable whose value is taken, with all the world's settings in force.
	policy *int
}

func (g *Graph) parallelWorlds() *parallelWorlds {
	return &parallelWorlds{g: g, index: map[string]int{}, known: map[int]query.Expr{}}
}

// intervene returns w with further settings, in which counterfactuals are read in w.
func (m *parallelWorlds) intervene(w world, settings []query.Setting) (world, error) {
	changed := world{}
	maps.Copy(changed, w)
	for _, setting := range settings {
		v, err := m.g.find(setting.Name)
		if err != nil {
			return nil, err
		}
		var s source
		switch value := setting.Value.(type) {
		case query.Number, query.Label:
			s.constant = value
		case query.Var:
			if len(value.Do) == 0 {
				if err := m.follow(changed, v, value.Name, setting.String()); err != nil {
					return nil, err
				}
				continue
			}
			if s, err = m.read(value, w); err != nil {
				return nil, err
			}
		default:
			return nil, fmt.Errorf("in %v, set %s to a level or to a variable", setting, setting.Name)
		}
		changed[v] = intervention{source: s, text: setting.String()}
	}
	for v, set := range changed {
		if set.policy != nil && m.dependsOn(*set.policy, v, changed, m.g.newSet()) {
			return nil, errors.New("the settings make a variable depend on itself; a policy cannot read its own effects")
		}
	}
	return changed, nil
}

// follow makes v take a plain variable's value. Set to itself, v is left to its own causes.
func (m *parallelWorlds) follow(w world, v int, name, text string) error {
	read, err := m.g.find(name)
	if err != nil {
		return err
	}
	w[v] = intervention{text: text, policy: &read}
	if read == v {
		delete(w, v)
	}
	return nil
}

// dependsOn reports whether v's value in a world comes, through any not yet seen, from that of cause.
func (m *parallelWorlds) dependsOn(v, cause int, w world, seen set) bool {
	if v == cause || seen.has(v) {
		return v == cause
	}
	seen.add(v)
	if set, ok := w[v]; ok {
		return set.policy != nil && m.dependsOn(*set.policy, cause, w, seen)
	}
	return slices.ContainsFunc(m.g.parents[v], func(parent int) bool { return m.dependsOn(parent, cause, w, seen) })
}

func (m *parallelWorlds) read(e query.Var, w world) (source, error) {
	v, err := m.g.find(e.Name)
	if err != nil {
		return source{}, err
	}
	if w, err = m.intervene(w, e.Do); err != nil {
		return source{}, err
	}
	if len(m.copies) > maxNodes {
		return source{}, fmt.Errorf("the counterfactuals need more than %d variables, the limit", maxNodes)
	}
	return m.resolve(v, w, map[int]source{}), nil
}

func (m *parallelWorlds) resolve(v int, w world, resolved map[int]source) source {
	if set, ok := w[v]; ok {
		if set.policy != nil {
			return m.resolve(*set.policy, w, resolved)
		}
		return set.source
	}
	if s, ok := resolved[v]; ok {
		return s
	}
	c := potential{v: v}
	for _, parent := range m.g.parents[v] {
		s := m.resolve(parent, w, resolved)
		set, isSet := w[parent]
		if isSet {
			c.settings = append(c.settings, set.text)
		}
		if s.constant == nil && (!isSet || set.policy != nil) {
			c.settings = append(c.settings, m.copies[s.copy].settings...)
		}
		// Among those seen to have a value, having it and being given it are the same.
		c.sources = append(c.sources, m.valueOf(s))
	}
	key := copyKey(v, c.sources)
	i, ok := m.index[key]
	if !ok {
		slices.Sort(c.settings)
		c.settings = slices.Compact(c.settings)
		i, m.index[key] = len(m.copies), len(m.copies)
		m.copies = append(m.copies, c)
	}
	resolved[v] = source{copy: i}
	return resolved[v]
}

// graph returns the diagram of the copies. Those of one variable share its
// noise, which a bidirected edge stands for.
func (m *parallelWorlds) graph() *Graph {
	h := &Graph{nodes: make([]Node, len(m.copies))}
	h.allocate()
	noisy := make([][]int, len(m.g.nodes))
	for i, c := range m.copies {
		h.nodes[i].Name = m.g.nodes[c.v].Name
		if len(c.settings) > 0 {
			h.nodes[i].Name += "(" + strings.Join(c.settings, ", ") + ")"
		}
		causes := m.determinants(c)
		if causes == nil {
			noisy[c.v] = append(noisy[c.v], i)
			for _, s := range c.sources {
				if s.constant == nil {
					causes = append(causes, s.copy)
				}
			}
		}
		for _, cause := range causes {
			h.addArrow(cause, i)
		}
	}
	for v, copies := range noisy {
		for _, w := range append([]int{v}, m.g.spouses[v]...) {
			for _, a := range copies {
				for _, b := range noisy[w] {
					if a < b {
						h.addArc(a, b)
					}
				}
			}
		}
	}
	h.finish()
	return h
}

// determinants returns a parent of c and c's potential values at every level of
// it, if they are all present, for together they determine c.
func (m *parallelWorlds) determinants(c potential) []int {
	for k, s := range c.sources {
		if s.constant != nil {
			continue
		}
		levels := m.g.nodes[m.g.parents[c.v][k]].Levels
		if levels == 0 {
			levels = 2
		}
		causes, sources := []int{s.copy}, slices.Clone(c.sources)
		for level := range levels {
			sources[k] = source{constant: query.Number{Value: ratOf(level)}}
			outcome, ok := m.index[copyKey(c.v, sources)]
			if !ok {
				break
			}
			causes = append(causes, outcome)
		}
		if len(causes) == levels+1 {
			return causes
		}
	}
	return nil
}
