package input

import (
	"fmt"
	"slices"

	"github.com/ivbounds/ivbounds/table"
)

// analysed calls visit for each combination that has weight in a group's table.
func (t *trial) analysed(g *group, visit func(combo int) error) error {
	for i, disposition := range t.dispositions {
		weighty := g.count(i) > 0 || i < len(g.probabilities) && g.probabilities[i] != nil && g.probabilities[i].Sign() > 0
		if weighty && disposition.analysed() {
			if err := visit(i); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *trial) data(index int) (*Data, error) {
	g := &t.groups[index]
	if g.err != nil {
		return nil, g.err
	}
	d := &Data{Account: t.account(*g)}
	arms, strata, err := t.occupied(g, d)
	if err != nil {
		return nil, err
	}
	if t.strata.Levels != nil {
		if err := t.checkStrata(g); err != nil {
			return nil, err
		}
	}
	var withinArms bool
	if t.probabilities() {
		if withinArms, err = t.checkSums(g, d); err != nil {
			return nil, err
		}
	}
	if t.hasRecords() {
		d.Table, err = t.fromRecords(g, arms, strata)
	} else {
		d.Table, err = t.fill(g, arms, strata)
	}
	if err == nil && t.prevalence != nil {
		d.Table, err = d.Table.WithPrevalence(t.prevalence)
	}
	if err != nil {
		return nil, position{file: t.files[0].Name}.wrap(err)
	}
	d.Table.Account, d.Table.WithinArms = &d.Account, withinArms
	return d, nil
}

// A subset is the levels of a variable that one table has.
type subset struct {
	table.Variable
	position []int // by level of the whole variable, or nil if it has them all
}

func subsetOf(v table.Variable, keep []bool) subset {
	if !slices.Contains(keep, false) {
		return subset{Variable: v}
	}
	s := subset{v, make([]int, len(keep))}
	s.Levels, s.Codes, s.Points = nil, nil, nil
	for i, level := range v.Levels {
		if !keep[i] {
			continue
		}
		s.position[i], s.Levels = len(s.Levels), append(s.Levels, level)
		if v.Codes != nil {
			s.Codes = append(s.Codes, v.Codes[i])
		}
		if v.Points != nil {
			s.Points = append(s.Points, v.Points[i])
		}
	}
	return s
}

func (s subset) at(level int) int {
	if s.position == nil {
		return level
	}
	return s.position[level]
}

// occupied finds the arms and strata that have anyone in them. An empty arm is
// an error unless the user listed it and two others remain.
func (t *trial) occupied(g *group, d *Data) (arms, strata subset, err error) {
	n := len(t.z.Levels)
	flags := make([]bool, (len(t.files)+1)*n+len(t.strata.Levels))
	inArm, inSample, inStratum := flags[:n], flags[n:(len(t.files)+1)*n], flags[(len(t.files)+1)*n:]
	_ = t.analysed(g, func(i int) error {
		c := t.cell(i)
		inArm[c.Z], inSample[int(t.combos[i].file)*n+c.Z] = true, true
		if len(inStratum) > 0 {
			inStratum[c.Stratum] = true
		}
		return nil
	})
	arms = subsetOf(t.z.Variable, inArm)
	for i, occupied := range inSample {
		switch level := t.z.Levels[i%n]; {
		case occupied:
		case !t.armsDeclared || inArm[i%n] || len(arms.Levels) < 2:
			remedy := "the bounds compare arms, so check the data and the filters"
			if !inArm[i%n] && len(arms.Levels) >= 2 {
				remedy = "to go on without it, list the arms with ‹z-levels›"
			}
			return arms, strata, position{file: t.files[i/n].Name}.errorf("the arm %s = %s has nobody to analyse: %s", t.z.Name, level, remedy)
		case i < n:
			d.Notes = append(d.Notes, table.Note{Code: "empty-arm", Text: fmt.Sprintf("The arm %s = %s has nobody in it, and is left out.", t.z.Name, level)})
		}
	}
	return arms, subsetOf(t.strata.Variable, inStratum), nil
}

func (t *trial) fill(g *group, arms, strata subset) (*table.Table, error) {
	filled, err := table.New(arms.Variable, t.x.Variable, t.y.Variable, strata.Variable)
	if err != nil {
		return nil, err
	}
	return filled, t.analysed(g, func(i int) error {
		c := t.cell(i)
		c.Z, c.Stratum = arms.at(c.Z), strata.at(c.Stratum)
		if g.probabilities != nil {
			return filled.AddProbability(c, g.probabilities[i])
		}
		return filled.Add(c, g.counts[i])
	})
}

// checkSums requires each file's probabilities to add up to 1, in all or in each arm.
func (t *trial) checkSums(g *group, d *Data) (withinArms bool, err error) {
	for file, f := range t.files {
		var all mass
		arms := make([]mass, len(t.z.Levels))
		for i, p := range g.probabilities {
			if p != nil && int(t.combos[i].file) == file && t.dispositions[i] != skipped {
				all.add(p)
				if z := t.cell(i).Z; z >= 0 {
					arms[z].add(p)
				}
			}
		}
		notes, err := sumsToOne(&all, arms, t.z.Variable, t.places, t.strata.Levels != nil)
		if err != nil {
			return false, f.at.errorf("%w%s", err, f.otherLayouts())
		}
		d.Notes.Add(notes...)
		withinArms = withinArms || !all.isOne(t.places)
	}
	return withinArms, nil
}

// sumsToOne accepts joint probabilities, or without strata those within each arm.
func sumsToOne(all *mass, arms []mass, z table.Variable, places int, stratified bool) ([]table.Note, error) {
	var notes []table.Note
	gap := all.gap()
	if !all.isOne(places) {
		if stratified {
			return nil, fmt.Errorf("the probabilities add up to %v: with ‹strata› they must be joint and add up to 1, since they also give each stratum's share", all)
		}
		gap = 0
		for i := range arms {
			if arm := &arms[i]; arm.terms > 0 && !arm.isOne(places) {
				return nil, fmt.Errorf("the probabilities add up to %v in the arm %s = %s and to %v in all: they must sum to 1 in each arm, or in all", arm, z.Name, z.Levels[i], all)
			} else if arm.terms > 0 {
				gap = max(gap, arm.gap())
			}
		}
	}
	if gap > negligibleGap {
		notes = append(notes, noteRounded)
	}
	return notes, nil
}

// otherLayouts suggests what else a column may hold whose probabilities do not add up.
func (s *scanner) otherLayouts() string {
	switch {
	case s.options.Probability == "":
		return fmt.Sprintf("; if %s is no probability of a cell, give ‹n› or ‹participants›", s.size.name)
	case !s.percents:
		return ""
	case s.places == 2: // every number is whole
		return "; name a column of counts with ‹n›"
	}
	return "; " + weightedCounts
}
