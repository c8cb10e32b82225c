package polynomial

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ivbounds/ivbounds/polynomial/internal/algebra"
	"github.com/ivbounds/ivbounds/polynomial/internal/exact"
	"github.com/ivbounds/ivbounds/table"
)

// selectionFloor is the least probability of selection that the search for a witness tries.
const selectionFloor = 0x1p-30

// A record is a row of the data.
type record struct {
	levels []int // of each of the model's variables, or none
	weight exact.Q
}

// An arm is the records of the observational sample, or of one setting in an experiment.
type arm struct {
	sample  int // in Problem.samples
	set     []int
	records []record
	total   exact.Q
	// recorded are the variables that some record has, in causal order, and complete those that all have.
	// Neither lists a variable that is set or selected.
	recorded, complete []int
	selected           bool
}

// samples lists the observational data, as an experiment that sets nothing, and then the experiments.
func (p Problem) samples() []Experiment {
	if p.Data == nil {
		return p.Experiments
	}
	return append([]Experiment{{Data: p.Data}}, p.Experiments...)
}

func keyOf(levels, variables []int) string {
	key := make([]rune, len(variables))
	for i, v := range variables {
		key[i] = rune(levels[v] + 1)
	}
	return string(key)
}

// partition groups records by the levels of some variables, in order of first appearance.
func partition(records []record, variables []int) [][]record {
	var groups [][]record
	positions := map[string]int{}
	for _, r := range records {
		key := keyOf(r.levels, variables)
		if _, ok := positions[key]; !ok {
			positions[key], groups = len(groups), append(groups, nil)
		}
		groups[positions[key]] = append(groups[positions[key]], r)
	}
	return groups
}

func totalOf(records []record) exact.Q {
	// Halving keeps the denominators short, since neighbours share their factors.
	half := len(records) / 2
	switch len(records) {
	case 0:
		return exact.Q{}
	case 1:
		return records[0].weight
	default:
		return totalOf(records[:half]).Add(totalOf(records[half:]))
	}
}

func (m *model) arms(p Problem) ([]arm, error) {
	var arms []arm
	for i, sample := range p.samples() {
		records, err := m.records(sample.Data)
		if err != nil {
			return nil, err
		}
		var set []int
		for _, name := range sample.Set {
			v, ok := m.index[name]
			if !ok || m.variables[v].selected || slices.ContainsFunc(records, func(r record) bool { return r.levels[v] == none }) {
				return nil, fmt.Errorf("the experiment on %s needs that variable in the diagram, and its value in every row", name)
			}
			set = append(set, v)
		}
		for _, records := range partition(records, set) {
			a := arm{sample: i, set: set, records: records, total: totalOf(records)}
			for _, v := range without(m.order, set) {
				missing := func(r record) bool { return r.levels[v] == none }
				switch {
				case m.variables[v].selected:
					a.selected = true
				case !slices.ContainsFunc(records, missing):
					a.recorded, a.complete = append(a.recorded, v), append(a.complete, v)
				case slices.ContainsFunc(records, func(r record) bool { return !missing(r) }):
					a.recorded = append(a.recorded, v)
				}
			}
			arms = append(arms, a)
		}
	}
	return arms, nil
}

// records returns the distinct rows that have any weight. A selected variable is 1 in each.
func (m *model) records(data *table.Joint) ([]record, error) {
	var records []record
	for _, row := range data.Rows {
		if row.Weight == nil || row.Weight.Sign() < 0 || len(row.Levels) != len(data.Variables) {
			return nil, errors.New("each row of the data needs a level for each variable, and a count or probability that is not negative")
		}
		r := record{slices.Repeat([]int{none}, len(m.variables)), exact.FromRat(row.Weight)}
		for column, level := range row.Levels {
			from := data.Variables[column]
			v, ok := m.index[from.Name]
			if !ok || level == table.Missing || m.variables[v].selected {
				continue
			}
			if level < 0 || level >= len(from.Levels) {
				return nil, fmt.Errorf("a row of the data has no valid level for %s", from.Name)
			}
			r.levels[v], ok = m.variables[v].Level(from.Levels[level])
			if !ok {
				return nil, fmt.Errorf("%s has the level %q in only some of the data; list all its levels with ‹levels›", from.Name, from.Levels[level])
			}
		}
		for v := range m.variables {
			if m.variables[v].selected {
				r.levels[v] = 1
			}
		}
		if !r.weight.IsZero() {
			records = append(records, r)
		}
	}
	if len(records) == 0 {
		return nil, errors.New("the data are empty")
	}
	groups := partition(records, m.order)
	records = records[:0]
	for _, same := range groups {
		records = append(records, record{same[0].levels, totalOf(same)})
	}
	return records, nil
}

// ancestors lists, in causal order, some variables and all that acts on them in an arm.
func (m *model) ancestors(variables, set []int) []int {
	marked := make([]bool, len(m.variables))
	for _, v := range variables {
		marked[v] = true
	}
	var found []int
	for _, v := range slices.Backward(m.order) {
		if marked[v] && !slices.Contains(set, v) {
			found = append(found, v)
			for _, input := range m.variables[v].inputs() {
				marked[input] = true
			}
		}
	}
	slices.Reverse(found)
	return found
}

func (m *model) levelCounts(variables []int) []int {
	sizes := make([]int, len(variables))
	for i, v := range variables {
		sizes[i] = len(m.variables[v].Levels)
	}
	return sizes
}

func unknownIn(levels, variables []int) []int {
	return slices.DeleteFunc(slices.Clone(variables), func(v int) bool { return levels[v] != none })
}

// chance returns the probability that some variables respond to their inputs with
// these levels, summed over those of them that have none.
func (s *system) chance(variables, levels []int) (algebra.Poly, error) {
	hidden := unknownIn(levels, variables)
	if err := s.spend(count(s.levelCounts(hidden))); err != nil {
		return nil, err
	}
	levels = slices.Clone(levels)
	sum, literals := algebra.Poly{}, make([]literal, len(variables))
	for choice := range combinations(s.levelCounts(hidden)) {
		for i, v := range hidden {
			levels[v] = choice[i]
		}
		for i, v := range variables {
			inputs := s.variables[v].inputs()
			for k, input := range inputs {
				inputs[k] = levels[input]
			}
			literals[i] = literal{s.response(v, inputs), levels[v]}
		}
		sum.AddTerm(s.probability(literals), exact.One)
	}
	return sum, nil
}

// chanceOfRecord returns the probability of a record's levels in an arm, and of being selected.
func (s *system) chanceOfRecord(a arm, levels []int) (algebra.Poly, error) {
	return s.chance(s.ancestors(without(s.order, unknownIn(levels, s.order)), a.set), levels)
}

// observe adds what an arm's records say.
func (s *system) observe(a arm) error {
	if err := s.observeFactors(a); err != nil {
		return err
	}
	if a.selected {
		scale := s.auxiliary(exact.Unit)
		s.unknowns[scale].floor = selectionFloor
		return s.observeCells(a, a.records, a.recorded, scale)
	}
	if len(a.complete) == len(a.recorded) {
		return nil
	}
	for _, records := range partition(a.records, a.complete) {
		if err := s.observeCells(a, records, without(a.recorded, a.complete), none); err != nil {
			return err
		}
	}
	return nil
}

// observeFactors equates Tian's factors of the complete variables with their values
// in the data. Each is linear, unless an unrecorded variable joins districts.
// A factor that bears on selection is left out, since the data do not give it.
func (s *system) observeFactors(a arm) error {
	groups := [][]record{a.records}             // those who agree on the variables so far
	given := []map[int]exact.Q{{}}              // and, for each variable, the share of its level given those before
	levels := slices.Clone(a.records[0].levels) // of the variables that are set or selected, and those so far
	for _, v := range a.recorded {
		levels[v] = none
	}
	for i, v := range a.complete {
		members := s.factor(a, i)
		known := !slices.ContainsFunc(members, func(member int) bool { return s.variables[member].selects })
		seen := map[string]bool{}
		var nextGroups [][]record
		var nextGiven []map[int]exact.Q
		for g, records := range groups {
			for _, earlier := range a.complete[:i] {
				levels[earlier] = records[0].levels[earlier]
			}
			byLevel, total := make([][]record, len(s.variables[v].Levels)), totalOf(records)
			for _, r := range records {
				byLevel[r.levels[v]] = append(byLevel[r.levels[v]], r)
			}
			for level, part := range byLevel {
				levels[v] = level
				shares := map[int]exact.Q{v: totalOf(part).Quo(total)}
				value := shares[v]
				for earlier, share := range given[g] {
					shares[earlier] = share
					if slices.Contains(members, earlier) {
						value = value.Mul(share)
					}
				}
				if len(part) > 0 {
					nextGroups, nextGiven = append(nextGroups, part), append(nextGiven, shares)
				}
				if !known {
					continue
				}
				factor, err := s.chance(members, levels)
				if err != nil {
					return err
				}
				key := factor.Key() + value.String()
				if !seen[key] {
					seen[key], s.facts = true, append(s.facts, fact{Poly: factor, share: value, scale: none})
				}
			}
		}
		groups, given = nextGroups, nextGiven
	}
	return nil
}

// factor lists the variables whose mechanisms make the factor of an arm's complete
// variable i, among the ancestors of the complete variables up to it.
func (s *system) factor(a arm, i int) []int {
	seen := slices.Clone(a.complete[:i+1])
	for v := range s.variables {
		if s.variables[v].selected {
			seen = append(seen, v)
		}
	}
	present := s.ancestors(seen, a.set)
	groups := algebra.NewGroups(len(s.variables))
	for _, v := range present {
		groups.Join(v, s.variables[v].district)
		for _, input := range without(without(s.variables[v].inputs(), seen), a.set) {
			groups.Join(v, input)
		}
	}
	return slices.DeleteFunc(present, func(v int) bool { return groups.Find(v) != groups.Find(a.complete[i]) })
}

// A cell is a level of each recorded variable, with the records that may belong to it.
type cell struct {
	levels  []int
	records []int
}

// cellsOf lists the cells of some records, which agree on all recorded variables but those that vary.
// It also reports, for each record, whether it shares a cell with another.
func (s *system) cellsOf(records []record, vary []int) (cells []cell, overlaps []bool, err error) {
	if err := s.spend(count(s.levelCounts(vary))); err != nil {
		return nil, nil, err
	}
	positions := map[string]int{}
	fill := func(levels, variables []int, visit func([]int)) {
		levels = slices.Clone(levels)
		for choice := range combinations(s.levelCounts(variables)) {
			for i, v := range variables {
				levels[v] = choice[i]
			}
			visit(levels)
		}
	}
	fill(records[0].levels, vary, func(levels []int) {
		positions[keyOf(levels, vary)], cells = len(cells), append(cells, cell{levels: slices.Clone(levels)})
	})
	for i, r := range records {
		missing := unknownIn(r.levels, vary)
		if err := s.spend(count(s.levelCounts(missing))); err != nil {
			return nil, nil, err
		}
		fill(r.levels, missing, func(levels []int) {
			c := &cells[positions[keyOf(levels, vary)]]
			c.records = append(c.records, i)
		})
	}
	overlaps = make([]bool, len(records))
	for _, c := range cells {
		for _, i := range c.records {
			overlaps[i] = overlaps[i] || len(c.records) > 1
		}
	}
	return cells, overlaps, nil
}

// observeCells makes the cells' probabilities add up to the records'. Someone who lacks a
// value may be in any cell that fits what they have. If the diagram has the reason, as
// a recorded variable, no two kinds of record share a cell, and no unknown is added.
func (s *system) observeCells(a arm, records []record, vary []int, scale int) error {
	cells, overlaps, err := s.cellsOf(records, vary)
	if err != nil {
		return err
	}
	placed := make([]algebra.Poly, len(records))
	for i, r := range records {
		placed[i] = algebra.Poly{}
		if !overlaps[i] {
			if placed[i], err = s.chanceOfRecord(a, r.levels); err != nil {
				return err
			}
		}
	}
	for _, c := range cells {
		if len(c.records) == 1 && !overlaps[c.records[0]] {
			continue
		}
		f := fact{scale: scale}
		if f.Poly, err = s.chanceOfRecord(a, c.levels); err != nil {
			return err
		}
		for _, i := range c.records {
			share := records[i].weight.Quo(a.total)
			if slices.Equal(records[i].levels, c.levels) {
				f.share, placed[i] = share, nil
				continue
			}
			part := algebra.Product(s.auxiliary(exact.Interval{Hi: share}))
			placed[i].AddTerm(part, exact.One)
			f.AddTerm(part, exact.Int(-1))
		}
		s.facts = append(s.facts, f)
	}
	for i, r := range records {
		if placed[i] != nil {
			s.facts = append(s.facts, fact{Poly: placed[i], share: r.weight.Quo(a.total), scale: scale})
		}
	}
	return nil
}
