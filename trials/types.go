package trials

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/scm"
	"github.com/ivbounds/ivbounds/table"
)

// A Type is a class of participants who behave alike. Levels are positions from 0.
type Type struct {
	// Weight is proportional to the type's share of the population.
	Weight *big.Rat
	// Takes is the treatment taken in each arm.
	Takes []int
	// Responds is the outcome under each treatment. If assignment acts directly
	// on the type, it is the outcome for each arm and treatment, treatment fastest.
	Responds []int
	// Arms, if not nil, replaces the trial's allocation for this type, which
	// confounds the assignment.
	Arms []*big.Rat
}

// FromTypes returns the trial whose population is a mixture of response types,
// such as the witness of a bound. Its variables are Z, X, Y and the latent
// type U. The arms have the given relative sizes, or equal ones if arms is nil.
func FromTypes(shape table.Shape, arms []*big.Rat, types []Type) (Trial, error) {
	if arms == nil {
		arms = slices.Repeat([]*big.Rat{big.NewRat(1, 1)}, max(0, shape.Arms))
	}
	weights, allocations := make([]*big.Rat, len(types)), make([][]*big.Rat, len(types))
	takes, responds := make([][]int, len(types)), make([][]int, len(types))
	direct, confounded := false, false
	for i, t := range types {
		if err := t.check(shape); err != nil {
			return Trial{}, fmt.Errorf("type %d %w", i+1, err)
		}
		weights[i], takes[i], responds[i], allocations[i] = t.Weight, slices.Clone(t.Takes), slices.Clone(t.Responds), t.Arms
		direct = direct || len(t.Responds) > shape.Treatments
		confounded = confounded || t.Arms != nil
	}
	shares, err := proportions(weights, len(types))
	if err != nil {
		return Trial{}, fmt.Errorf("the types' weights: %w", err)
	}
	if arms, err = proportions(arms, shape.Arms); err != nil {
		return Trial{}, fmt.Errorf("the arms' sizes: %w", err)
	}
	assignment := constants(arms)
	if confounded {
		if assignment, err = allocationByType(arms, allocations); err != nil {
			return Trial{}, err
		}
	}
	treatment := scm.Func(func(v ...float64) float64 { return pick(takes[int(v[0])], v[1]) }, "U", "Z")
	outcome := scm.Func(func(v ...float64) float64 { return pick(responds[int(v[0])], v[1]) }, "U", "X")
	if direct {
		outcome = scm.Func(func(v ...float64) float64 {
			response := responds[int(v[0])]
			if len(response) == shape.Treatments {
				return pick(response, v[1])
			}
			return pick(response, v[2]*float64(shape.Treatments)+v[1])
		}, "U", "X", "Z")
	}
	m, err := scm.New(
		scm.Variable{Name: "U", Latent: true, Mechanism: scm.Categorical(constants(shares)...)},
		scm.Variable{Name: "Z", Mechanism: scm.Categorical(assignment...)},
		scm.Variable{Name: "X", Levels: shape.Treatments, Mechanism: scm.Equals(treatment)},
		scm.Variable{Name: "Y", Levels: shape.Outcomes, Mechanism: scm.Equals(outcome)},
	)
	return Trial{m, "Z", "X", "Y"}, err
}

// pick is undefined where a query sets a variable to something that is not a level.
func pick(values []int, position float64) float64 {
	if i := int(position); float64(i) == position && i >= 0 && i < len(values) {
		return float64(values[i])
	}
	return math.NaN()
}

func (t Type) check(shape table.Shape) error {
	outside := func(levels int) func(int) bool { return func(level int) bool { return level < 0 || level >= levels } }
	switch {
	case len(t.Takes) != shape.Arms || slices.ContainsFunc(t.Takes, outside(shape.Treatments)):
		return fmt.Errorf("needs a treatment below %d for each of %d arms", shape.Treatments, shape.Arms)
	case len(t.Responds) != shape.Treatments && len(t.Responds) != shape.Arms*shape.Treatments,
		slices.ContainsFunc(t.Responds, outside(shape.Outcomes)):
		return fmt.Errorf("needs an outcome below %d for each of %d treatments", shape.Outcomes, shape.Treatments)
	}
	return nil
}

// proportions scales n weights to add up to 1.
func proportions(weights []*big.Rat, n int) ([]*big.Rat, error) {
	total := new(big.Rat)
	for _, w := range weights {
		if w == nil || w.Sign() < 0 {
			return nil, errors.New("each must be zero or more")
		}
		total.Add(total, w)
	}
	if len(weights) != n || total.Sign() == 0 {
		return nil, fmt.Errorf("there must be %d, and not all zero", max(n, 1))
	}
	shares := make([]*big.Rat, n)
	for i, w := range weights {
		shares[i] = new(big.Rat).Quo(w, total)
	}
	return shares, nil
}

func constants(values []*big.Rat) []scm.Term {
	terms := make([]scm.Term, len(values))
	for i, value := range values {
		terms[i] = scm.Const(value)
	}
	return terms
}

// allocationByType gives each arm's probability as a formula in U, which unlike a Go function stays exact.
func allocationByType(usual []*big.Rat, allocations [][]*big.Rat) ([]scm.Term, error) {
	formulas := make([]query.Expr, len(usual))
	for z, share := range usual {
		formulas[z] = query.Number{Value: share}
	}
	for u, allocation := range allocations {
		if allocation == nil {
			continue
		}
		shares, err := proportions(allocation, len(usual))
		if err != nil {
			return nil, fmt.Errorf("the arms' sizes for type %d: %w", u+1, err)
		}
		isType := query.Binary{Op: query.Equal, Left: query.Var{Name: "U"}, Right: query.Number{Value: big.NewRat(int64(u), 1)}}
		for z, share := range shares {
			formulas[z] = query.Call{Func: "ifelse", Args: []query.Expr{isType, query.Number{Value: share}, formulas[z]}}
		}
	}
	terms := make([]scm.Term, len(formulas))
	for z, f := range formulas {
		terms[z] = scm.Formula(f)
	}
	return terms, nil
}
