package trials

import (
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/scm"
	"github.com/ivbounds/ivbounds/table"
)

// StandInSize is the number of people who stand in for the population of a model
// with continuous variables. Each of its probabilities has a standard error of at most 0.0005.
const StandInSize = 1_000_000

const standInSeed = 1

// sampledAnatomy draws a finite population, always the same one, and gives each
// member every arm. That population's truth is exact, so the guarantees apply to it.
func (t Trial) sampledAnatomy() (anatomy, error) {
	names, err := t.Names()
	if err != nil {
		return anatomy{}, err
	}
	var levels [3][]*big.Rat
	for i, name := range names {
		if levels[i], err = t.sampledLevels(name); err != nil {
			return anatomy{}, err
		}
	}
	population, err := table.New(labelled(names[0], levels[0]), labelled(names[1], levels[1]), labelled(names[2], levels[2]), table.Variable{})
	if err != nil {
		return anatomy{}, err
	}
	if err := checkCells(population.Shape()); err != nil {
		return anatomy{}, err
	}
	arms, err := t.randomisedArms(names[0], levels[0])
	if err != nil {
		return anatomy{}, err
	}
	people, err := t.sampleTypes(names, levels)
	if err != nil {
		return anatomy{}, err
	}
	a, shape := anatomy{population: population, sampled: true}, population.Shape()
	for _, key := range slices.Sorted(maps.Keys(people)) {
		var responses []int
		for _, level := range []byte(key) {
			responses = append(responses, int(level))
		}
		kind := Type{Weight: big.NewRat(people[key], StandInSize), Takes: responses[:shape.Arms], Responds: responses[shape.Arms:]}
		for z, x := range kind.Takes {
			kind.Arms = append(kind.Arms, product(kind.Weight, arms[z]))
			if err := population.AddProbability(table.Cell{Z: z, X: x, Y: kind.Responds[z*shape.Treatments+x]}, kind.Arms[z]); err != nil {
				return anatomy{}, err
			}
		}
		a.types = append(a.types, kind)
	}
	return a, checkStudy(population, nil, Clustering{})
}

// sampledLevels returns the levels that a variable declares, or else those that the stand-in population shows.
func (t Trial) sampledLevels(name string) ([]*big.Rat, error) {
	if levels := t.Model.Levels(name); levels != nil {
		return levels, nil
	}
	seen := make(map[float64]bool)
	for columns, err := range t.Model.Sample(StandInSize, standInSeed, scm.Names(name)...) {
		if err != nil {
			return nil, err
		}
		for _, value := range columns[0] {
			if seen[value] = true; len(seen) > maxStudyCells || math.IsNaN(value) || math.IsInf(value, 0) {
				return nil, fmt.Errorf("%s is not discrete; add a line that cuts it, such as High = %[1]s > 0, and use that in its place", name)
			}
		}
	}
	var levels []*big.Rat
	for _, value := range slices.Sorted(maps.Keys(seen)) {
		levels = append(levels, new(big.Rat).SetFloat64(value))
	}
	return levels, nil
}

// randomisedArms returns the arms' shares. A sample cannot show that assignment
// is independent of the types, so the diagram must.
func (t Trial) randomisedArms(z string, levels []*big.Rat) ([]*big.Rat, error) {
	diagram, err := t.Model.Diagram()
	if err != nil || len(diagram.Parents(z)) > 0 {
		return nil, fmt.Errorf("a model with normal or uniform variables must have no feedback, and must draw %s by itself, as in %[1]s ~ bernoulli(0.5)", z)
	}
	outcomes, err := t.Model.Distribution(scm.Names(z)...)
	shares := slices.Repeat([]*big.Rat{new(big.Rat)}, len(levels))
	for _, o := range outcomes {
		at, _ := slices.BinarySearchFunc(levels, o.Values[0], (*big.Rat).Cmp)
		shares[at] = o.Probability
	}
	return shares, err
}

// sampleTypes counts the people of each type. A key has a byte for each response's level.
func (t Trial) sampleTypes(names [3]string, levels [3][]*big.Rat) (map[string]int64, error) {
	var values [3][]float64
	for i := range levels {
		for _, level := range levels[i] {
			values[i] = append(values[i], lp.Float(level))
		}
	}
	takes, responds := responsesOf(names, levels[0], levels[1])
	people, key := make(map[string]int64), make([]byte, len(takes)+len(responds))
	for columns, err := range t.Model.Sample(StandInSize, standInSeed, slices.Concat(takes, responds)...) {
		if err != nil {
			return nil, err
		}
		for person := range columns[0] {
			for i, column := range columns {
				role := 1 + min(i/len(takes), 1)
				level := slices.Index(values[role], column[person])
				if level < 0 {
					return nil, fmt.Errorf("%s can be %v, which is not one of its levels", names[role], column[person])
				}
				key[i] = byte(level)
			}
			people[string(key)]++
		}
	}
	return people, nil
}
