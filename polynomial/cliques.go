package polynomial

import (
	"cmp"
	"container/heap"
	"maps"
	"slices"
)

// A clique is a set of responses whose joint law is written out. The cliques form
// a junction tree: if each agrees with its parent on the responses that they share,
// all are margins of one law. So a district needs far fewer shares than it has types.
type clique struct {
	responses []int
	sizes     []int
	parent    int // or none
	// first is the number of its first share among those of all cliques.
	first int
}

func (c clique) shares() int { return int(count(c.sizes)) }

// levelsAt returns the responses' levels in the clique's share k.
func (c clique) levelsAt(k int) []int {
	levels := make([]int, len(c.sizes))
	for i, size := range slices.Backward(c.sizes) {
		levels[i], k = k%size, k/size
	}
	return levels
}

// sharesOf lists the numbers of the shares that make up an event within the clique.
func (c clique) sharesOf(event []literal) []int {
	shares := []int{0}
	for i, r := range c.responses {
		size := c.sizes[i]
		if len(event) > 0 && event[0].response == r {
			for k := range shares {
				shares[k] = shares[k]*size + event[0].level
			}
			event = event[1:]
			continue
		}
		longer := make([]int, 0, len(shares)*size)
		for _, share := range shares {
			for level := range size {
				longer = append(longer, share*size+level)
			}
		}
		shares = longer
	}
	for k := range shares {
		shares[k] += c.first
	}
	return shares
}

// sharesOf lists the shares that add up to an event's unknown.
func (s *system) sharesOf(u int) []int { return s.cliques[s.homes[u]].sharesOf(s.unknowns[u].event) }

func (s *system) numShares() int {
	if len(s.cliques) == 0 {
		return 0
	}
	last := s.cliques[len(s.cliques)-1]
	return last.first + last.shares()
}

// A balance says that two sums of shares are equal or, with no right side, that the left is 1.
type balance struct{ left, right []int }

// balances lists what makes the cliques' shares a law.
func (s *system) balances() []balance {
	var balances []balance
	for _, c := range s.cliques {
		if c.parent == none {
			balances = append(balances, balance{left: c.sharesOf(nil)})
			continue
		}
		parent := s.cliques[c.parent]
		shared := without(c.responses, without(c.responses, parent.responses))
		for levels := range combinations(s.sizesOf(shared)) {
			event := literalsOf(shared, levels)
			balances = append(balances, balance{c.sharesOf(event), parent.sharesOf(event)})
		}
	}
	return balances
}

// A candidate is a response with the size of the clique that eliminating it would make.
type candidate struct {
	response int
	size     float64
}

type candidates []candidate

func (c candidates) Len() int      { return len(c) }
func (c candidates) Swap(i, j int) { c[i], c[j] = c[j], c[i] }
func (c candidates) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(c[i].size, c[j].size), c[i].response-c[j].response) < 0
}
func (c *candidates) Push(x any) { *c = append(*c, x.(candidate)) }
func (c *candidates) Pop() any {
	last := (*c)[len(*c)-1]
	*c = (*c)[:len(*c)-1]
	return last
}

// eliminate removes the responses one by one, the cheapest first. It returns each
// one's turn, and for each turn the response with the neighbours that it had left.
func (s *system) eliminate() (turns []int, sets [][]int, err error) {
	neighbours := make([]map[int]bool, len(s.responses)) // each is its own neighbour
	for r := range neighbours {
		neighbours[r] = map[int]bool{r: true}
	}
	connect := func(responses []int) {
		for _, a := range responses {
			for _, b := range responses {
				neighbours[a][b] = true
			}
		}
	}
	for _, u := range s.unknowns {
		connect(responsesOf(u.event))
	}
	size := func(r int) float64 {
		n := 1.0
		for other := range neighbours[r] {
			n *= float64(s.levelsOf(other))
			if n > maxShares {
				return maxShares + 1
			}
		}
		return n
	}
	var queue candidates
	for r := range s.responses {
		heap.Push(&queue, candidate{r, size(r)})
	}
	turns = make([]int, len(s.responses))
	for len(queue) > 0 {
		next := heap.Pop(&queue).(candidate)
		r := next.response
		if neighbours[r] == nil || next.size != size(r) {
			continue
		}
		if next.size > maxShares {
			return nil, nil, tooLarge("response types", maxShares)
		}
		set := slices.Sorted(maps.Keys(neighbours[r]))
		turns[r], sets = len(sets), append(sets, set)
		connect(set)
		neighbours[r] = nil
		for _, other := range without(set, []int{r}) {
			delete(neighbours[other], r)
			heap.Push(&queue, candidate{other, size(other)})
		}
	}
	return turns, sets, nil
}

func (s *system) findCliques() error {
	const small = 32 // shares that cost less than the rows that would link their parts
	turns, sets, err := s.eliminate()
	if err != nil {
		return err
	}
	// firstTurn is the first after a given one at which any of some responses goes.
	firstTurn := func(responses []int, after int) int {
		first := none
		for _, r := range responses {
			if turns[r] > after && (first == none || turns[r] < first) {
				first = turns[r]
			}
		}
		return first
	}
	size := func(set []int) float64 { return count(s.sizesOf(set)) }
	parents, merged := make([]int, len(sets)), make([]bool, len(sets))
	for turn, set := range sets {
		parents[turn] = firstTurn(set, turn)
	}
	for turn, parent := range parents {
		if parent != none && size(union(sets[turn], sets[parent])) <= max(small, size(sets[turn])+size(sets[parent])) {
			sets[parent], merged[turn] = union(sets[turn], sets[parent]), true
		}
	}
	position := make([]int, len(sets))
	for turn, set := range slices.Backward(sets) {
		parent := none
		if parents[turn] != none {
			parent = position[parents[turn]]
		}
		if merged[turn] {
			position[turn] = parent
			continue
		}
		position[turn] = len(s.cliques)
		s.cliques = append(s.cliques, clique{set, s.sizesOf(set), parent, s.numShares()})
		if s.numShares() > maxShares {
			return tooLarge("response types", maxShares)
		}
	}
	s.homes = map[int]int{}
	for id, u := range s.unknowns {
		if u.event != nil {
			s.homes[id] = position[firstTurn(responsesOf(u.event), none)]
		}
	}
	return nil
}
