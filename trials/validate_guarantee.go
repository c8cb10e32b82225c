package trials

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/scm"
)

// The names of the guarantees.
const (
	// Containment is that the true value lies within the population's bounds.
	Containment = "containment"
	// Attainment is that a bound's witness, made into a structural model, keeps the
	// assumptions and gives back the table and the bound.
	Attainment = "attainment"
	// Proof is that the certificate of a pair of bounds verifies.
	Proof = "proof"
	// Soundness is that a check holds in a population that satisfies its model.
	Soundness = "checks"
	// IntervalCoverage is that a default interval holds each end of the bounds as often as its level says.
	IntervalCoverage = "coverage"
	// TestSize is that a check rejects a true model no more often than its level says.
	TestSize = "size"
	// TestPower is that a check finds a gross violation in at least [LeastPower] of trials.
	TestPower = "power"
)

// A Guarantee is a claim, with the record of the attempts to break it.
type Guarantee struct {
	Name   string `json:"name"`
	Cases  int    `json:"cases"`
	Failed int    `json:"failed"`
	// Examples describe the first few failures.
	Examples []string `json:"examples,omitempty"`
}

const maxExamples = 3

// A ledger keeps the record of each guarantee, in the order of a report.
type ledger []Guarantee

func newLedger() ledger {
	return ledger{{Name: Containment}, {Name: Attainment}, {Name: Proof}, {Name: Soundness}, {Name: IntervalCoverage}, {Name: TestSize}, {Name: TestPower}}
}

// record counts a case. The words describe it, should it have failed.
func (l ledger) record(name string, held bool, format string, args ...any) {
	g := &l[slices.IndexFunc(l, func(g Guarantee) bool { return g.Name == name })]
	if g.Cases++; !held {
		if g.Failed++; len(g.Examples) < maxExamples {
			g.Examples = append(g.Examples, fmt.Sprintf(format, args...))
		}
	}
}

func (l ledger) add(other ledger) {
	for i, g := range other {
		l[i].Cases += g.Cases
		l[i].Failed += g.Failed
		l[i].Examples = append(l[i].Examples, g.Examples[:min(len(g.Examples), maxExamples-len(l[i].Examples))]...)
	}
}

// An examination sets the analysis of one population against the model that made it.
type examination struct {
	name string
	anatomy
	truth     world
	problem   bounds.Problem
	questions []iv.Question
	result    *iv.Result
	// values has each question's true value, or nil if it is undefined.
	values []*big.Rat
	// broken lists what the analysis assumes that is false. If it is empty, the guarantees apply.
	broken []string
	ledger ledger
}

// examine analyses a model's population, and tests the guarantees if they apply.
func (v *validator) examine(ctx context.Context, name string, a anatomy, options iv.Options) (e *examination, err error) {
	e = &examination{name: name, anatomy: a, ledger: newLedger()}
	if e.truth, err = newWorld(a.population, a.essentials()); err != nil {
		return nil, err
	}
	if e.problem, err = iv.NewProblem(a.population, options.Assume...); err != nil {
		return nil, err
	}
	if e.questions, err = iv.Questions(a.population, iv.Ask{Targets: options.Targets, Queries: options.Queries, Contrast: options.Contrast}); err != nil {
		return nil, err
	}
	options.Interval, options.Certificate = effect.NoInterval, true
	if e.result, err = v.Analyze(ctx, a.population, options); err != nil {
		return nil, err
	}
	if len(e.result.Bounds) != len(e.questions) {
		return nil, fmt.Errorf("the analysis answered %d of %d questions", len(e.result.Bounds), len(e.questions))
	}
	if err := e.findTruth(ctx); err != nil {
		return nil, err
	}
	if e.broken, err = a.breaks(ctx, e.truth, e.problem, e.result.Assumptions); err != nil {
		return nil, err
	}
	if e.testChecks(); len(e.broken) > 0 {
		return e, nil
	}
	return e, e.testBounds(ctx)
}

func isUndefined(err error) bool {
	return errors.Is(err, scm.ErrUndefined) || errors.Is(err, scm.ErrImpossible)
}

func (e *examination) findTruth(ctx context.Context) error {
	for _, q := range e.questions {
		value, err := e.truth.value(ctx, q.Expr)
		if err != nil && !isUndefined(err) {
			return err
		}
		e.values = append(e.values, value)
	}
	return nil
}

func (e *examination) testChecks() {
	for _, check := range e.result.Checks {
		applies := len(e.violations) == 0
		switch check.Name {
		case effect.AssumptionsCheck:
			applies = len(e.broken) == 0
		case effect.MonotonicityCheck:
			applies = applies && !e.hasDefiers()
		}
		if applies {
			e.ledger.record(Soundness, check.Holds, "%s: the %s check fails, though the model satisfies it", e.name, check.Name)
		}
	}
}

// holds reports whether the bounds on question i hold its true value. An
// undefined value is compatible with any bounds, since others may define it.
func (e *examination) holds(i int) bool {
	r, err := e.result.Bounds[i].Range()
	switch value := e.values[i]; {
	case e.result.Bounds[i].Status == bounds.Incompatible:
		return false
	case value == nil:
		return true
	default:
		return err == nil && r.Status != bounds.Undefined && (r.Lower == nil || r.Lower.Cmp(value) <= 0) && (r.Upper == nil || r.Upper.Cmp(value) >= 0)
	}
}

func (e *examination) testBounds(ctx context.Context) error {
	program, err := bounds.New(e.problem)
	if err != nil {
		return err
	}
	for i, b := range e.result.Bounds {
		question := e.questions[i].Expr
		if e.values[i] != nil || !e.holds(i) {
			e.ledger.record(Containment, e.holds(i), "%s: %v is truly %v, but its %s bounds are %v to %v", e.name, question, e.values[i], b.Status, b.Lower, b.Upper)
		}
		if e.questions[i].Target == iv.Natural {
			continue // these bounds make no claim to be attained
		}
		r, err := b.Range()
		unproved := err
		if err == nil {
			unproved = program.Verify(question, r, b.Certificate)
		}
		e.ledger.record(Proof, unproved == nil, "%s: %v: %v", e.name, question, unproved)
		// Attainment is judged whatever the proof says, since each is a check on the other.
		if err != nil || r.Status != bounds.Sharp || b.Certificate == nil {
			continue
		}
		for side, end := range [2]*big.Rat{r.Lower, r.Upper} {
			err := e.attain(ctx, question, end, 2*side-1, [2]*bounds.Proof{b.Certificate.Lower, b.Certificate.Upper}[side])
			e.ledger.record(Attainment, err == nil, "%s: the witness of the %s bound on %v: %v", e.name, [2]string{"lower", "upper"}[side], question, err)
		}
	}
	return ctx.Err()
}

// attain builds the model of a witness, and reports how it falls short of one end.
// For an infinite end, of the given sign, a trace of the witness is mixed into
// the population whose denominator vanishes, and the value must pass 10^18.
func (e *examination) attain(ctx context.Context, question query.Expr, end *big.Rat, sign int, proof *bounds.Proof) error {
	if proof == nil || proof.Witness == nil || (end == nil && proof.Vanishing == nil) {
		return errors.New("there is none")
	}
	types := e.typesOf(proof.Witness, big.NewRat(1, 1))
	if end == nil {
		trace := new(big.Rat).SetFloat64(0x1p-400)
		types = append(e.typesOf(proof.Witness, trace), e.typesOf(proof.Vanishing, complement(trace))...)
	}
	w, err := newWorld(e.population, types)
	if err != nil {
		return err
	}
	if same, err := w.reproduces(); !same {
		return errors.Join(errors.New("its model gives another table"), err)
	}
	for _, assumption := range e.problem.Assumptions {
		if kept, err := w.keeps(ctx, assumption); !kept {
			return errors.Join(fmt.Errorf("its model breaks %v", assumption), err)
		}
	}
	value, err := w.value(ctx, question)
	switch {
	case err != nil:
		return err
	case end == nil && product(value, big.NewRat(int64(sign), 1e18)).Cmp(big.NewRat(1, 1)) < 0:
		return fmt.Errorf("its model gives %s, which is far from infinite", value.FloatString(4))
	case end != nil && !sameNumber(value, end):
		return fmt.Errorf("its model gives %s, not %s", value.RatString(), end.RatString())
	}
	return nil
}

func (e *examination) typesOf(witness *bounds.Population, weight *big.Rat) []Type {
	var types []Type
	for _, group := range witness.Groups {
		whole, shares := group.Expand()
		for i, t := range whole {
			levels := make([]int, len(t))
			for slot, level := range t {
				levels[slot] = int(level)
			}
			arms := min(e.population.Shape().Arms, len(levels))
			types = append(types, Type{Weight: product(weight, group.Share, shares[i]), Takes: levels[:arms], Responds: levels[arms:]})
		}
	}
	return types
}
