package dag

import (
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
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = quote(name)
	}
	return strings.Join(quoted, separator)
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
