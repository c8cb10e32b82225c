package response

import (
	"fmt"
	"iter"
	"math"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/query"
)

// A Space is the types of a model that some assumptions allow, in a design
// with known shares of arms and strata. It is not safe for concurrent use.
type Space struct {
	*algebra
	model      *Model
	shares     []lp.Vector
	whole      Linear // the number 1
	labelTerms []*labelTerms
	statements []*term // each is 1 for an allowed type
	limits     []Limit
	usesArms   bool
	last       builtNetwork // by NetworkIn
}

// A Limit is an assumption about the population: Excess is at most zero, or
// exactly zero if Equality is set. For A <= B, the excess is A − B.
type Limit struct {
	Excess   Linear
	Equality bool
}

// NewSpace returns all the types of a model. shares gives, for each stratum,
// each arm's share of the whole population.
func NewSpace(model *Model, shares []lp.Vector) *Space {
	s := &Space{algebra: newAlgebra(), model: model, shares: shares, labelTerms: make([]*labelTerms, len(model.variables))}
	s.whole = make(Linear, len(shares))
	var sum big.Int
	for stratum, arms := range shares {
		sum.SetInt64(0)
		for i := range arms.Num {
			sum.Add(&sum, &arms.Num[i])
		}
		s.whole[stratum].term = s.constant(new(big.Rat).SetFrac(&sum, arms.Den))
	}
	return s
}

// UsesArms reports whether any question or assumption so far has depended on
// the arm to which a person is assigned, and so perhaps on the arms' shares.
func (s *Space) UsesArms() bool { return s.usesArms }

// Limits returns the assumptions made about the population, in order.
func (s *Space) Limits() []Limit { return s.limits }

// Assume adds a statement about everyone, which removes types, or a limit on
// the population, or several joined by "and".
func (s *Space) Assume(e query.Expr) error {
	binary, _ := e.(query.Binary)
	if binary.Op == query.And {
		if err := s.Assume(binary.Left); err != nil {
			return err
		}
		return s.Assume(binary.Right)
	}
	if !isEvent(e) {
		return fmt.Errorf("%s is a value, not an assumption; compare it with something", e)
	}
	if aboutPopulation(e) {
		return s.limit(e)
	}
	byArm, err := s.inEachArm(func(p *individual, w world) (*term, error) { return p.event(e, w) })
	for _, t := range byArm {
		s.statements = t.parts(opMul, s.statements)
	}
	return err
}

// limit takes a strict inequality for the weak one, which has the same bounds.
func (s *Space) limit(e query.Expr) error {
	binary, _ := e.(query.Binary)
	difference := query.Binary{Op: query.Sub, Left: binary.Left, Right: binary.Right}
	switch binary.Op {
	case query.Greater, query.GreaterEqual:
		difference.Left, difference.Right = binary.Right, binary.Left
	case query.Less, query.LessEqual, query.Equal:
	default:
		return fmt.Errorf("%s is not a linear limit; compare probabilities with <=, >= or =", e)
	}
	excess, err := s.Question(difference)
	if err != nil {
		return err
	}
	if !excess.Denominator.NonNegative() {
		return fmt.Errorf("%s has a denominator that may be negative; multiply it out", e)
	}
	s.limits = append(s.limits, Limit{excess.Numerator, binary.Op == query.Equal})
	return nil
}

// Monotone reports whether the model is a plain trial in which nobody's
// treatment is assumed ever to fall as the arm rises.
func (s *Space) Monotone() bool {
	_, monotone := s.besideMonotone()
	return monotone
}

// besideMonotone returns the statements that monotonicity does not cover, if it is assumed.
func (s *Space) besideMonotone() ([]*term, bool) {
	links := s.model.shape.Arms - 1
	if !s.model.IsInstrument() || links == 0 || len(s.statements) < links {
		return s.statements, false
	}
	linked := map[int32]bool{}
	others := slices.DeleteFunc(slices.Clone(s.statements), func(t *term) bool {
		isLink := t.op == opLessEqual && t.left.op == opSlot && t.right.op == opSlot &&
			t.right.first == t.left.first+1 && int(t.left.first) < links
		if isLink {
			linked[t.left.first] = true
		}
		return isLink
	})
	if len(linked) < links {
		return s.statements, false
	}
	return others, true
}

func (s *Space) allowed() *term { return fold(s.statements, s.one, s.mul) }

// Len returns the number of types, or +Inf if they are too many to count.
func (s *Space) Len() float64 {
	counts := map[*term]float64{s.allowed(): 1}
	work := 0
	for slot, levels := range s.model.levels {
		if work += len(counts) * int(levels); work > MaxEdges {
			return math.Inf(1)
		}
		next := map[*term]float64{}
		for allowed, n := range counts {
			for level := range levels {
				if rest := s.restrict(allowed, int32(slot), level); rest != s.zero {
					next[rest] += n
				}
			}
		}
		counts = next
	}
	return counts[s.one]
}

// Types yields every type, with the last slot running fastest. The slice is reused.
func (s *Space) Types() iter.Seq[Type] {
	return func(yield func(Type) bool) {
		t := make(Type, len(s.model.levels))
		slots := make([]int32, len(t))
		for i := range slots {
			slots[i] = int32(i)
		}
		s.assignments(t, slots, s.allowed(), func() bool { return yield(t) })
	}
}

// assignments fills some slots of t in every way that is allowed, until visit returns false.
func (s *Space) assignments(t Type, slots []int32, allowed *term, visit func() bool) bool {
	if allowed == s.zero {
		return true
	}
	if len(slots) == 0 {
		return visit()
	}
	for level := range s.model.levels[slots[0]] {
		t[slots[0]] = level
		if !s.assignments(t, slots[1:], s.restrict(allowed, slots[0], level), visit) {
			return false
		}
	}
	return true
}

// Largest returns a number that the size of a quantity's value never passes.
func (s *Space) Largest(q Quantity) *big.Rat {
	known := map[*term]*big.Rat{nil: zeroRat}
	var largest func(t *term) *big.Rat
	largest = func(t *term) *big.Rat {
		if known[t] != nil {
			return known[t]
		}
		switch t.op {
		case opConstant:
			known[t] = new(big.Rat).Abs(t.value)
		case opSlot:
			known[t] = big.NewRat(int64(s.model.levels[t.first]), 1)
		case opPick:
			known[t] = largest(t.right)
		case opList:
			known[t] = slices.MaxFunc([]*big.Rat{largest(t.left), largest(t.right)}, (*big.Rat).Cmp)
		case opAdd:
			known[t] = addRats(largest(t.left), largest(t.right))
		case opMul:
			known[t] = mulRats(largest(t.left), largest(t.right))
		default:
			known[t] = oneRat
		}
		return known[t]
	}
	return largest(q.term)
}
