package bilinear

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ivbounds/ivbounds/polynomial/internal/exact"
)

// A Proof shows that no feasible point has an objective below Bound or, if Bound
// is nil, that there is no feasible point.
type Proof struct {
	Bound *exact.Q `json:"bound"`
	// Steps are a tree of cases, each parent before its children.
	Steps []Step `json:"steps"`
}

// A Rule is a kind of [Step].
type Rule string

// The rules. Each applies to the box of the case at hand.
const (
	Raise Rule = "raise" // the duals show that the variable is at least the value
	Lower Rule = "lower" // or at most the value
	Split Rule = "split" // two cases follow: the variable is at most the value, and at least
	Bound Rule = "bound" // the duals show that the objective reaches the bound, which ends the case
	Empty Rule = "empty" // the duals show that no point is left, which ends it too
)

// A Step is one inference.
type Step struct {
	Rule     Rule    `json:"rule"`
	Variable int     `json:"variable,omitempty"`
	Value    exact.Q `json:"value,omitzero"`
	// Duals multiply rows of the relaxation, by their numbers.
	Duals map[int]exact.Q `json:"duals,omitempty"`
}

// Check confirms a proof in rational arithmetic.
func (p *Program) Check(proof Proof) error {
	cases := []box{p.box()}
	for n, step := range proof.Steps {
		if len(cases) == 0 {
			return errors.New("the proof goes on after its last case")
		}
		if step.Variable < 0 || step.Variable >= max(1, len(p.Variables)) || len(p.Variables) == 0 && step.Rule != Empty && step.Rule != Bound {
			return fmt.Errorf("step %d names no variable of the program", n+1)
		}
		b := cases[len(cases)-1]
		if step.Rule != Split && p.propagate(b) && !p.follows(step, b, proof.Bound) {
			return fmt.Errorf("step %d does not follow from its duals", n+1)
		}
		switch j := step.Variable; step.Rule {
		case Raise:
			b[j].Lo = exact.Max(b[j].Lo, step.Value)
		case Lower:
			b[j].Hi = exact.Min(b[j].Hi, step.Value)
		case Split:
			below := slices.Clone(b)
			below[j].Hi, b[j].Lo = exact.Min(b[j].Hi, step.Value), exact.Max(b[j].Lo, step.Value)
			cases = append(cases, below)
		default:
			cases = cases[:len(cases)-1]
		}
	}
	if len(cases) > 0 {
		return errors.New("the proof leaves a case open")
	}
	return nil
}

// follows reports whether a step holds for the feasible points of a box whose objective is below the bound.
func (p *Program) follows(step Step, b box, bound *exact.Q) bool {
	var goal Form
	switch step.Rule {
	case Raise:
		goal = Form{[]Term{{step.Variable, exact.One}}, step.Value.Neg()}
	case Lower:
		goal = Form{[]Term{{step.Variable, exact.Int(-1)}}, step.Value}
	case Bound:
		if bound == nil {
			return false
		}
		goal = Form{p.Objective.Terms, p.Objective.Constant.Sub(*bound)}
	case Empty:
	default:
		return false
	}
	least, ok := p.lagrangian(goal, step.Duals, b, bound)
	return ok && (least.Sign() > 0 || least.IsZero() && step.Rule != Empty)
}

// lagrangian returns the least value over a box of a form less the multiples of
// some rows, which is a lower bound on the form. It is false for invalid duals.
func (p *Program) lagrangian(goal Form, duals map[int]exact.Q, b box, cutoff *exact.Q) (exact.Q, bool) {
	least, slopes := goal.Constant, make([]exact.Q, len(b))
	for _, t := range goal.Terms {
		slopes[t.Variable] = t.Coefficient
	}
	var limit exact.Q
	rows := p.cutoffRow()
	if cutoff != nil {
		limit, rows = *cutoff, rows+1
	}
	for i, dual := range duals {
		if i < 0 || i >= rows {
			return least, false
		}
		row := p.row(i, b, limit)
		if dual.Sign() < 0 && !row.Equal {
			return least, false
		}
		least = least.Sub(dual.Mul(row.Constant))
		for _, t := range row.Terms {
			slopes[t.Variable] = slopes[t.Variable].Sub(dual.Mul(t.Coefficient))
		}
	}
	for j, slope := range slopes {
		least = least.Add(slope.Mul(end(b[j], slope.Sign() < 0)))
	}
	return least, true
}
