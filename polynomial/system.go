package polynomial

import (
	"encoding/binary"
	"iter"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/polynomial/internal/algebra"
	"github.com/ivbounds/ivbounds/polynomial/internal/exact"
	"github.com/ivbounds/ivbounds/query"
)

// A response is a variable under one setting of its inputs. A response type gives each a level.
type response struct {
	variable int
	inputs   []int
}

// A literal says that a response has a level.
type literal struct{ response, level int }

// An unknown is a variable of the polynomials. Most are the probability of an
// event: that some responses of one district have given levels. The others are auxiliary.
type unknown struct {
	event []literal // by ascending response
	exact.Interval
	// floor is positive if the unknown must be.
	floor float64
	// group is the district of an event. Auxiliary unknowns have higher numbers.
	group int
}

// A constraint says that a polynomial is at least zero or, if equal, exactly zero.
type constraint struct {
	algebra.Poly
	equal bool
	// tightens is set if the constraint helps the relaxation even where others imply it.
	tightens bool
}

// A fact says that a polynomial equals a share of the data, times the unknown
// scale if that is not none. The scale is positive.
type fact struct {
	algebra.Poly
	share   exact.Q
	scale   int
	implied bool // by other constraints
}

const none = -1

// scaled returns c times an unknown, or c alone for none.
func scaled(c exact.Q, unknown int) algebra.Poly {
	if unknown == none {
		return algebra.Constant(c)
	}
	return algebra.Variable(unknown).Scaled(c)
}

func (f fact) constraint() constraint {
	return constraint{Poly: f.Minus(scaled(f.share, f.scale)), equal: true}
}

// A quotient is a conditional mean in the question: the unknown value is num over
// the unknown condition, which is positive.
type quotient struct {
	value, condition int
	num              algebra.Poly
}

// A system is a problem as polynomials in the probabilities of events.
type system struct {
	*model
	responses   []response
	unknowns    []unknown
	constraints []constraint
	facts       []fact
	// question is the ratio to bound. asked marks the districts in it.
	question  fraction
	asked     map[int]bool
	quotients []quotient
	// faithful is set if every solution is a population of the diagram.
	faithful bool
	cliques  []clique
	homes    map[int]int // each event's clique

	responseIDs, eventIDs map[string]int
	terms                 int // written so far
	key                   []byte
}

func newSystem(m *model) *system {
	return &system{model: m, asked: map[int]bool{}, faithful: true, responseIDs: map[string]int{}, eventIDs: map[string]int{}}
}

// compile writes a problem and a question as a system.
func compile(p Problem, question query.Expr, dropped []int) (*system, error) {
	m, err := newModel(p, dropped)
	if err != nil {
		return nil, err
	}
	s := newSystem(m)
	if err := s.state(question, p.Assumptions); err != nil {
		return nil, err
	}
	arms, err := m.arms(p)
	if err != nil {
		return nil, err
	}
	for _, a := range arms {
		if err := s.observe(a); err != nil {
			return nil, err
		}
	}
	return s, s.finish()
}

// finish adds what depends on which events were needed.
func (s *system) finish() error {
	s.addIndependencies()
	return s.findCliques()
}

// spend counts terms against the limit.
func (s *system) spend(terms float64) error {
	if float64(s.terms)+terms > maxTerms {
		return tooLarge("terms", maxTerms)
	}
	s.terms += int(terms)
	return nil
}

func (s *system) response(v int, inputs []int) int {
	s.key = binary.AppendUvarint(s.key[:0], uint64(v))
	for _, level := range inputs {
		s.key = binary.AppendUvarint(s.key, uint64(level))
	}
	id, ok := s.responseIDs[string(s.key)]
	if !ok {
		id = len(s.responses)
		s.responseIDs[string(s.key)], s.responses = id, append(s.responses, response{v, slices.Clone(inputs)})
	}
	return id
}

func (s *system) variableOf(response int) *variable {
	return &s.variables[s.responses[response].variable]
}
func (s *system) levelsOf(response int) int { return len(s.variableOf(response).Levels) }

// name writes a response as in Y(X=1). A proxy's level follows a tilde.
func (s *system) name(response int) string {
	v := s.variableOf(response)
	var settings []string
	for i, input := range v.inputs() {
		sign := "="
		if i >= len(v.parents) {
			sign = "~"
		}
		settings = append(settings, s.variables[input].Name+sign+s.variables[input].Levels[s.responses[response].inputs[i]])
	}
	if settings == nil {
		return v.Name
	}
	return v.Name + "(" + strings.Join(settings, ", ") + ")"
}

func eventKey(key []byte, event []literal) []byte {
	for _, l := range event {
		key = binary.AppendUvarint(binary.AppendUvarint(key, uint64(l.response)), uint64(l.level))
	}
	return key
}

// probability returns the monomial for some literals: a factor for each district.
func (s *system) probability(literals []literal) algebra.Monomial {
	literals = slices.Clone(literals)
	district := func(l literal) int { return s.variableOf(l.response).district }
	slices.SortFunc(literals, func(a, b literal) int {
		if district(a) != district(b) {
			return district(a) - district(b)
		}
		return a.response - b.response
	})
	var factors []int
	for start, end := 0, 1; end <= len(literals); end++ {
		if end < len(literals) && district(literals[end]) == district(literals[start]) {
			continue
		}
		event := literals[start:end]
		s.key = eventKey(s.key[:0], event)
		id, ok := s.eventIDs[string(s.key)]
		if !ok {
			id = s.add(unknown{event: event, Interval: exact.Unit, group: district(event[0])})
			s.eventIDs[string(s.key)] = id
		}
		factors, start = append(factors, id), end
	}
	return algebra.Product(factors...)
}

func (s *system) add(u unknown) int {
	s.unknowns = append(s.unknowns, u)
	return len(s.unknowns) - 1
}

// auxiliary returns a new unknown in a group of its own.
func (s *system) auxiliary(interval exact.Interval) int {
	return s.add(unknown{Interval: interval, group: len(s.variables) + len(s.unknowns)})
}

func (s *system) interval(u int) exact.Interval { return s.unknowns[u].Interval }

func (s *system) equate(p, q algebra.Poly) {
	s.constraints = append(s.constraints, constraint{Poly: p.Minus(q), equal: true})
}

// combinations yields every choice of a level below each size, in one reused slice, the last running fastest.
func combinations(sizes []int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		for levels := make([]int, len(sizes)); yield(levels); {
			i := len(sizes) - 1
			for ; i >= 0 && levels[i]+1 == sizes[i]; i-- {
				levels[i] = 0
			}
			if i < 0 {
				return
			}
			levels[i]++
		}
	}
}

func count(sizes []int) float64 {
	n := 1.0
	for _, size := range sizes {
		n *= float64(size)
	}
	return n
}

func (s *system) sizesOf(responses []int) []int {
	sizes := make([]int, len(responses))
	for i, r := range responses {
		sizes[i] = s.levelsOf(r)
	}
	return sizes
}

func literalsOf(responses, levels []int) []literal {
	literals := make([]literal, len(responses))
	for i, r := range responses {
		literals[i] = literal{r, levels[i]}
	}
	return literals
}

func responsesOf(event []literal) []int {
	responses := make([]int, len(event))
	for i, l := range event {
		responses[i] = l.response
	}
	return responses
}
