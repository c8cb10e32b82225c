package trials

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/scm"
	"github.com/ivbounds/ivbounds/table"
)

// An anatomy is a trial's model taken apart into response types, which shows
// whether its assignment is an instrument.
type anatomy struct {
	population *table.Table
	// types have an outcome for each arm and treatment, and in Arms their joint probability with each arm.
	types []Type
	// violations are the ways in which assignment is not an instrument.
	violations []Violation
	// sampled is set if StandInSize people stand in for a continuous population.
	sampled bool
}

// anatomy finds the joint distribution of the arm and all the responses.
// An outcome with two levels is relabelled 0 and 1, as an analysis scores it.
func (t Trial) anatomy() (anatomy, error) {
	a, err := t.exactAnatomy()
	if errors.Is(err, scm.ErrContinuous) {
		a, err = t.sampledAnatomy()
	}
	if err != nil {
		return anatomy{}, err
	}
	if len(a.population.Y.Levels) == 2 {
		a.population.Y.Levels = []string{"0", "1"}
	}
	a.violations = a.findViolations()
	return a, nil
}

func (t Trial) exactAnatomy() (anatomy, error) {
	population, err := t.Population()
	if err != nil {
		return anatomy{}, err
	}
	if err := checkStudy(population, nil, Clustering{}); err != nil {
		return anatomy{}, err
	}
	z, x, y, shape := population.Z.Name, population.X.Name, population.Y.Name, population.Shape()
	seen, err := t.Model.Distribution(scm.Names(z, x)...)
	if err != nil {
		return anatomy{}, err
	}
	arms, treatments := withValues(t.Model.Levels(z), seen, 0), withValues(t.Model.Levels(x), seen, 1)
	takes, responds := responsesOf([3]string{z, x, y}, arms, treatments)
	outcomes, err := t.Model.Distribution(slices.Concat(takes, responds, scm.Names(z))...)
	if err != nil {
		return anatomy{}, err
	}
	roles := slices.Concat(slices.Repeat([]table.Variable{population.X}, len(takes)), slices.Repeat([]table.Variable{population.Y}, len(responds)), []table.Variable{population.Z})
	a := anatomy{population: population}
	var previous []int
	for _, o := range outcomes { // in order, so that those of one type are together
		levels := make([]int, len(roles))
		for i, role := range roles {
			if levels[i] = slices.Index(role.Levels, labelled("", o.Values[i:i+1]).Levels[0]); levels[i] < 0 {
				return anatomy{}, fmt.Errorf("%s would be %s for some people in another arm, a level that the trial never shows", role.Name, o.Values[i].RatString())
			}
		}
		arm, responses := levels[len(levels)-1], levels[:len(levels)-1]
		if !slices.Equal(responses, previous) {
			a.types = append(a.types, Type{Weight: new(big.Rat), Takes: responses[:shape.Arms], Responds: responses[shape.Arms:], Arms: slices.Repeat([]*big.Rat{new(big.Rat)}, shape.Arms)})
		}
		last := &a.types[len(a.types)-1]
		last.Weight.Add(last.Weight, o.Probability)
		last.Arms[arm], previous = o.Probability, responses
	}
	return a, nil
}

// responsesOf lists X(z) for each arm, and Y(z, x) for each arm and treatment.
func responsesOf(names [3]string, arms, treatments []*big.Rat) (takes, responds []query.Expr) {
	z, x, y := names[0], names[1], names[2]
	for _, arm := range arms {
		assign := query.Setting{Name: z, Value: query.Number{Value: arm}}
		takes = append(takes, query.Var{Name: x, Do: []query.Setting{assign}})
		for _, treatment := range treatments {
			responds = append(responds, query.Var{Name: y, Do: []query.Setting{assign, {Name: x, Value: query.Number{Value: treatment}}}})
		}
	}
	return takes, responds
}

// armShares returns each arm's weight in a population.
func armShares(population *table.Table) []*big.Rat {
	shares := slices.Repeat([]*big.Rat{new(big.Rat)}, population.Shape().Arms)
	for _, arm := range population.Samples() {
		shares[arm.Z] = arm.Total
	}
	return shares
}

func (a anatomy) findViolations() []Violation {
	var found []Violation
	arms := armShares(a.population)
	if slices.ContainsFunc(a.types, func(t Type) bool { return t.direct(a.population.Shape()) }) {
		found = append(found, DirectEffect)
	}
	if slices.ContainsFunc(a.types, func(t Type) bool {
		return !slices.EqualFunc(t.Arms, arms, func(joint, arm *big.Rat) bool { return joint.Cmp(product(arm, t.Weight)) == 0 })
	}) {
		found = append(found, ConfoundedAssignment)
	}
	return found
}

// breaks lists what a problem assumes that is false in the model, whose world is truth:
// each violation that it does not allow for, and each assumption, by its text.
func (a anatomy) breaks(ctx context.Context, truth world, problem bounds.Problem, texts []string) ([]string, error) {
	broken := []string{}
	for _, violation := range a.violations {
		if violation != DirectEffect || problem.Model.IsInstrument() {
			broken = append(broken, string(violation))
		}
	}
	for i, assumption := range problem.Assumptions {
		if kept, err := truth.keeps(ctx, assumption); err != nil {
			return nil, err
		} else if !kept {
			broken = append(broken, texts[i])
		}
	}
	return broken, nil
}

// direct reports whether the type's outcomes differ between arms.
func (t Type) direct(shape table.Shape) bool {
	return !slices.Equal(t.Responds[shape.Treatments:], t.Responds[:len(t.Responds)-shape.Treatments])
}

func (t Type) defies() bool { return !slices.IsSorted(t.Takes) }

func (a anatomy) hasDefiers() bool { return slices.ContainsFunc(a.types, Type.defies) }

// essentials returns the types without allocations that only repeat the trial's, which are slow to evaluate.
func (a anatomy) essentials() []Type {
	types := slices.Clone(a.types)
	if !slices.Contains(a.violations, ConfoundedAssignment) {
		for i := range types {
			types[i].Arms = nil
		}
	}
	return types
}
