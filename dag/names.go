package dag

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

func nameRune(r rune) bool {
	return r == '_' || r == '.' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

// quote writes a name as dagitty text.
func quote(name string) string {
	if name != "" && !strings.ContainsFunc(name, func(r rune) bool { return !nameRune(r) }) {
		return name
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(name) + `"`
}

// abridge joins names for a message, leaving out the middle of a long list.
func abridge(names []string, separator string) string {
	const most = 24
	if len(names) > most {
		names = slices.Concat(names[:most-1], []string{"..."}, names[len(names)-1:])
	}
	return joinMapped(names, separator, quote)
}

func (g *Graph) namesOf(nodes []int) []string {
	names := make([]string, len(nodes))
	for i, v := range nodes {
		names[i] = g.nodes[v].Name
	}
	return names
}

func (g *Graph) find(name string) (int, error) {
	if v, ok := g.index[name]; ok {
		return v, nil
	}
	for _, node := range g.nodes {
		if strings.EqualFold(node.Name, name) {
			return 0, fmt.Errorf("the diagram has no variable %s; case matters, so write %s", quote(name), quote(node.Name))
		}
	}
	return 0, fmt.Errorf("the diagram has no variable %s; it has %s", quote(name), abridge(g.namesOf(g.order), ", "))
}

// findAll looks up lists of names that must not overlap.
func (g *Graph) findAll(lists ...[]string) ([]set, error) {
	sets := make([]set, len(lists))
	used := g.newSet()
	for i, names := range lists {
		sets[i] = g.newSet()
		for _, name := range names {
			v, err := g.find(name)
			if err != nil {
				return nil, err
			}
			if used.has(v) {
				return nil, fmt.Errorf("%s has two roles in the question; give it one", quote(name))
			}
			sets[i].add(v)
		}
		used = used.union(sets[i])
	}
	return sets, nil
}

// An Effect is the distribution P(Outcomes | do(Treatments), Given).
type Effect struct {
	Treatments []string `json:"treatments"`
	Outcomes   []string `json:"outcomes"`
	Given      []string `json:"given,omitempty"`
}

// roles are the variables of an [Effect].
type roles struct{ x, y, given set }

func (g *Graph) roles(e Effect) (roles, error) {
	sets, err := g.findAll(e.Treatments, e.Outcomes, e.Given)
	if err != nil {
		return roles{}, err
	}
	if len(e.Outcomes) == 0 {
		return roles{}, errors.New("the effect needs an outcome")
	}
	r := roles{sets[0], sets[1], sets[2]}
	return r, g.needObserved(r.x.union(r.y).union(r.given.minus(g.selected())))
}

var errUnrecorded = errors.New("no formula in the data gives it; a query with data can bound it")

func (g *Graph) needObserved(s set) error {
	for _, v := range s.list() {
		node := g.nodes[v]
		switch {
		case node.Selected:
			return fmt.Errorf("%s is selected, so it is 1 throughout the data and can only be a condition", quote(node.Name))
		case node.Latent && node.Levels > 0:
			return fmt.Errorf("%s is latent, so %w", quote(node.Name), errUnrecorded)
		case node.Latent:
			return fmt.Errorf("%s is latent, so no data describe it; ask about measured variables, or remove its latent mark", quote(node.Name))
		}
	}
	return nil
}

// needSize refuses a job whose cost grows faster than the diagram.
func needSize(job string, size, limit int) error {
	if size > limit {
		return fmt.Errorf("%s is limited to %d variables, and this involves %d; draw only the part of the diagram that matters", job, limit, size)
	}
	return nil
}

func joinMapped[T any](items []T, separator string, write func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = write(item)
	}
	return strings.Join(parts, separator)
}

// valueNames returns a symbol for a value of each variable: its name in lower
// case, unless that would confuse it with another.
func valueNames(variables []string) []string {
	uses := map[string]int{}
	for _, name := range variables {
		uses[strings.ToLower(name)]++
	}
	values := slices.Clone(variables)
	for i, name := range variables {
		if lower := strings.ToLower(name); uses[lower] == 1 {
			values[i] = lower
		}
	}
	return values
}
