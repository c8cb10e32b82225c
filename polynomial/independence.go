package polynomial

import (
	"slices"

	"github.com/ivbounds/ivbounds/polynomial/internal/algebra"
	"github.com/ivbounds/ivbounds/polynomial/internal/exact"
)

// maxIndependentTypes is the most joint response types over which one independence is written out.
const maxIndependentTypes = 256

// addIndependencies separates the responses of a district that share no latent cause.
func (s *system) addIndependencies() {
	var events [][]int
	for _, u := range s.unknowns {
		if len(u.event) > 1 {
			events = append(events, responsesOf(u.event))
		}
	}
	for _, set := range s.linked(events) {
		responses := union(set...)
		district := s.variableOf(responses[0]).district
		if petals, ok := s.petals(district); ok {
			s.separatePetals(set, nil, petals)
			continue
		}
		s.faithful = false
		for _, v := range union(s.causesIn(district)...) {
			s.separate(s.among(responses, []int{v}), s.among(responses, s.strangers(v)))
		}
	}
}

// linked sorts some events, given by their responses, into those that a chain of events joins.
func (s *system) linked(events [][]int) (sets [][][]int) {
	groups := algebra.NewGroups(len(s.responses))
	for _, event := range events {
		groups.Join(event...)
	}
	positions := map[int]int{}
	for _, event := range events {
		if len(event) == 0 {
			continue
		}
		group := groups.Find(event[0])
		if _, ok := positions[group]; !ok {
			positions[group], sets = len(sets), append(sets, nil)
		}
		sets[positions[group]] = append(sets[positions[group]], event)
	}
	return sets
}

// among keeps the responses of some variables.
func (s *system) among(responses, variables []int) []int {
	return slices.DeleteFunc(slices.Clone(responses), func(r int) bool { return !slices.Contains(variables, s.responses[r].variable) })
}

// separatePetals makes the smallest petal in some linked events independent of the responses
// that are given. Given it too, the sets that stay linked may as well be independent of one
// another, since no event tells. So each is taken alone, with far fewer types than all together.
func (s *system) separatePetals(events [][]int, given []int, petals [][]int) {
	responses := union(events...)
	var smallest []int
	for _, petal := range petals {
		present := s.among(responses, petal)
		if len(present) > 0 && (smallest == nil || count(s.sizesOf(present)) < count(s.sizesOf(smallest))) {
			smallest = present
		}
	}
	if smallest == nil {
		return
	}
	s.separate(given, smallest)
	rest := make([][]int, len(events))
	for i, event := range events {
		rest[i] = without(event, smallest)
	}
	for _, set := range s.linked(rest) {
		s.separatePetals(set, slices.Concat(given, smallest), petals)
	}
}

// separate makes two sets of responses independent, unless they have too many types.
func (s *system) separate(left, right []int) {
	both := slices.Concat(left, right)
	if len(left) == 0 || len(right) == 0 {
		return
	}
	if count(s.sizesOf(both)) > maxIndependentTypes {
		s.faithful = false
		return
	}
	for levels := range combinations(s.sizesOf(both)) {
		literals := literalsOf(both, levels)
		product := s.probability(literals[:len(left)]).Times(s.probability(literals[len(left):]))
		difference := algebra.Poly{s.probability(literals): exact.One, product: exact.Int(-1)}
		s.constraints = append(s.constraints, constraint{Poly: difference, equal: true, tightens: true})
	}
}
