package trials

import (
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/scm"
	"github.com/ivbounds/ivbounds/table"
)

// A Trial is a model, with the names of its assignment, treatment and outcome.
// An empty name stands for Z, X or Y.
type Trial struct {
	Model   *scm.Model
	Z, X, Y string
}

// Names returns the model's spelling of the assignment, treatment and outcome.
func (t Trial) Names() ([3]string, error) {
	names, scope := [3]string{t.Z, t.X, t.Y}, t.Model.Scope()
	for i, role := range [3]string{"assignment", "treatment", "outcome"} {
		if names[i] == "" {
			names[i] = "ZXY"[i : i+1]
		}
		name, ok := scope.Find(names[i])
		if !ok {
			return names, fmt.Errorf("the model has no %s called %s; its variables are %v", role, names[i], scope)
		}
		if names[i] = name; slices.Contains(names[:i], names[i]) {
			return names, fmt.Errorf("%s cannot have two roles in a trial", names[i])
		}
	}
	return names, nil
}

// Population returns the exact probabilities of assignment, treatment and
// outcome, which must be discrete. The outcome's levels include any that occur
// only under a treatment that nobody with them takes, since the bounds range over those too.
func (t Trial) Population() (*table.Table, error) {
	names, err := t.Names()
	if err != nil {
		return nil, err
	}
	outcomes, err := t.Model.Distribution(scm.Names(names[:]...)...)
	if errors.Is(err, scm.ErrContinuous) || errors.Is(err, scm.ErrTooLarge) {
		return nil, fmt.Errorf("the population of %s, %s and %s cannot be tabulated: %w", names[0], names[1], names[2], err)
	} else if err != nil {
		return nil, err
	}
	var levels [3][]*big.Rat
	for i, name := range names {
		levels[i] = withValues(t.Model.Levels(name), outcomes, i)
	}
	for _, x := range levels[1] {
		response := query.Var{Name: names[2], Do: []query.Setting{{Name: names[1], Value: query.Number{Value: x}}}}
		potential, err := t.Model.Distribution(response)
		if err != nil {
			return nil, err
		}
		levels[2] = withValues(levels[2], potential, 0)
	}
	population, err := table.New(labelled(names[0], levels[0]), labelled(names[1], levels[1]), labelled(names[2], levels[2]), table.Variable{})
	if err != nil {
		return nil, err
	}
	for _, o := range outcomes {
		at := func(i int) int {
			position, _ := slices.BinarySearchFunc(levels[i], o.Values[i], (*big.Rat).Cmp)
			return position
		}
		if err := population.AddProbability(table.Cell{Z: at(0), X: at(1), Y: at(2)}, o.Probability); err != nil {
			return nil, err
		}
	}
	return population, nil
}

// withValues adds the values in one column of outcomes to ascending levels.
func withValues(levels []*big.Rat, outcomes []scm.Outcome, column int) []*big.Rat {
	for _, o := range outcomes {
		if at, found := slices.BinarySearchFunc(levels, o.Values[column], (*big.Rat).Cmp); !found {
			levels = slices.Insert(levels, at, o.Values[column])
		}
	}
	return levels
}

func labelled(name string, levels []*big.Rat) table.Variable {
	v := table.Variable{Name: name}
	for _, level := range levels {
		value, _ := level.Float64()
		v.Levels = append(v.Levels, string(appendValue(nil, value)))
	}
	return v
}

// Draw returns the counts of a trial with n participants, in time that does not
// grow with n. To draw many, use a [Sampler].
func (t Trial) Draw(n int64, seed uint64) (*table.Table, error) {
	population, err := t.Population()
	if err != nil {
		return nil, err
	}
	return NewSampler(population).Draw(stream(seed), n)
}
