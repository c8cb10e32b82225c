package input

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/table"
)

// maxSlots bounds the memory of a tally: about 500 MB.
const maxSlots = 1 << 26

var errTooLarge = fmt.Errorf("the data have too many combinations of values (the limits are %d in a table and %d over all groups): merge levels or strata, or split the file", table.MaxCells, maxSlots)

// A tally adds up weights by group and by combination of codes.
type tally struct {
	// The trie has a level for each variable. An entry is the index of a node, or
	// on the last level of a combination, plus one.
	trie   [][]int32
	combos []combo
	groups []group
	slots  int
	total  int64
}

// A combo is one combination of codes that occurs.
type combo struct {
	codes []code
	mark  code // markNone, markTotal or markMaybe
	// isTotal is set once the rows are known to be totals of others.
	isTotal bool
	file    int
	first   position
	rows    int64
	// fault is what is wrong with one of the rows, unless they are totals.
	fault error
}

// A group holds weights by combination; those past the end are zero.
type group struct {
	counts        []int64
	probabilities []*big.Rat
	// entries has the participants of whom a count does not say enough.
	entries *entries
	err     error
}

func (g *group) count(combo int) int64 {
	if combo < len(g.counts) {
		return g.counts[combo]
	}
	return 0
}

// find returns a combination's index, or -1 if it is new.
func (t *tally) find(path []code) int {
	next := int32(1)
	for _, c := range path {
		node := t.trie[next-1]
		if int(c) >= len(node) || node[c] == 0 {
			return -1
		}
		next = node[c]
	}
	return int(next - 1)
}

func (t *tally) insert(path []code, entry combo) (int, error) {
	node := 0
	for depth, c := range path {
		t.trie[node] = extend(t, t.trie[node], int(c)+1, 0)
		if depth == len(path)-1 {
			t.combos = append(t.combos, entry)
			t.trie[node][c] = int32(len(t.combos))
		} else if t.trie[node][c] == 0 {
			t.trie = append(t.trie, nil)
			t.trie[node][c] = int32(len(t.trie))
		}
		node = int(t.trie[node][c] - 1)
	}
	if len(t.combos) > table.MaxCells || t.slots > maxSlots {
		return 0, fileFault{errTooLarge}
	}
	return len(t.combos) - 1, nil
}

// extend lengthens s to at least size, and then at once to likely.
func extend[T any](t *tally, s []T, size, likely int) []T {
	if len(s) >= size {
		return s
	}
	more := max(size, likely) - len(s)
	t.slots += more
	return append(s, make([]T, more)...)
}

// appendDoubling is append for a slice that may grow very long, which append
// would copy many more times.
func appendDoubling[T any](s []T, item T) []T {
	if len(s) == cap(s) {
		s = slices.Grow(s, len(s))
	}
	return append(s, item)
}

func (t *tally) addCount(g *group, combo int, n int64) error {
	if combo >= len(g.counts) {
		if g.counts = extend(t, g.counts, combo+1, len(t.combos)); t.slots > maxSlots {
			return fileFault{errTooLarge}
		}
	}
	if n > table.MaxParticipants-t.total {
		return fmt.Errorf("the counts add up to more than the limit of %d", int64(table.MaxParticipants))
	}
	g.counts[combo] += n
	t.total += n
	return nil
}

func (t *tally) addProbability(g *group, combo int, p *big.Rat) error {
	if g.probabilities = extend(t, g.probabilities, combo+1, len(t.combos)); t.slots > maxSlots {
		return fileFault{errTooLarge}
	}
	if sum := g.probabilities[combo]; sum != nil {
		p.Add(p, sum)
	}
	g.probabilities[combo] = p
	return nil
}
