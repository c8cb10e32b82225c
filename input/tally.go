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
	// The trie has a root for each mark, and a level for each variable. An entry is
	// the index of a node, or on the last level of a combination, plus one.
	trie   [][]int32
	combos []combo
	codes  []code // of each combination in turn
	// faults has what is wrong with one of a combination's rows, unless they are totals.
	faults map[int]error
	groups []group
	slots  int
	total  int64
}

// A combo is one combination of codes that occurs. There may be a million.
type combo struct {
	rows int64
	line int  // of the first row
	mark code // markNone, markTotal or markMaybe
	file uint8
	// isTotal is set once the rows are known to be totals of others.
	isTotal bool
}

// codesOf returns a combination's code for each variable.
func (r *reading) codesOf(combo int) []code {
	n := len(r.variables)
	return r.codes[combo*n:][:n]
}

// firstRow returns where a combination first occurs.
func (r *reading) firstRow(c combo) position {
	at := r.files[c.file].at
	at.line = c.line
	return at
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
func (t *tally) find(mark code, codes []code) int {
	next := int32(mark) + 1
	for _, c := range codes {
		node := t.trie[next-1]
		if int(c) >= len(node) || node[c] == 0 {
			return -1
		}
		next = node[c]
	}
	return int(next - 1)
}

func (t *tally) insert(codes []code, entry combo) (int, error) {
	node := int(entry.mark)
	for depth, c := range codes {
		t.trie[node] = extend(t, t.trie[node], int(c)+1, 0)
		if depth == len(codes)-1 {
			t.combos, t.codes = append(t.combos, entry), append(t.codes, codes...)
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
