package trials

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/table"
)

// A coverageDesign says how a population is sampled. The zero value draws arms of fixed
// size, whose people fall into the strata at random.
type coverageDesign struct {
	// clusters is the number in each arm. Their sizes vary threefold.
	clusters    int
	correlation float64
	// paired clusters are alike, and each pair is a stratum. Spanning ones hold every arm.
	paired, spanning bool
	// weighted samples favour some cells, and have weights that undo that.
	weighted    bool
	caseControl bool
	// covariates is how many are recorded in place of the strata. The first decides the
	// stratum, and its coefficient in the log odds of the second arm is confounding.
	covariates  int
	confounding float64
	// input makes the arm a diagram's input, which is drawn at random and acts on the outcome too.
	input bool
}

func (p coveragePopulation) clustered(clusters int, correlation float64) coveragePopulation {
	p.name += fmt.Sprintf(", %d clusters an arm, ICC %v", clusters, correlation)
	p.design.clusters, p.design.correlation = clusters, correlation
	return p
}

func (p coveragePopulation) paired() coveragePopulation {
	p.name, p.design.paired = p.name+", in pairs", true
	return p
}

func (p coveragePopulation) spanning() coveragePopulation {
	p.name, p.design.spanning = p.name+", spanning the arms", true
	return p
}

func (p coveragePopulation) weighted() coveragePopulation {
	p.name, p.design.weighted = p.name+", weighted", true
	return p
}

func (p coveragePopulation) caseControl() coveragePopulation {
	p.name, p.design.caseControl = p.name+", case-control", true
	return p
}

func (p coveragePopulation) adjusted(covariates int, confounding float64) coveragePopulation {
	p.name += fmt.Sprintf(", known by %d covariates", covariates)
	if confounding != 0 {
		p.name += " that sway the arm"
	}
	p.design.covariates, p.design.confounding = covariates, confounding
	return p
}

func (p coveragePopulation) asDiagram() coveragePopulation {
	p.name, p.design.input = p.name+", Z an input to X and Y", true
	return p
}

// A lottery picks among things by a number from 0 to 1.
type lottery[T any] struct {
	things []T
	limits []float64 // cumulative weights
}

func (l *lottery[T]) add(thing T, weight float64) {
	if weight > 0 {
		l.things, l.limits = append(l.things, thing), append(l.limits, l.total()+weight)
	}
}

func (l *lottery[T]) total() float64 {
	if len(l.limits) == 0 {
		return 0
	}
	return l.limits[len(l.limits)-1]
}

func (l *lottery[T]) pick(u float64) T { return l.things[sort.SearchFloat64s(l.limits, u*l.total())] }

// An urn gives uniform numbers, any two of which are equal with some probability. That
// is then the intraclass correlation of whatever they pick (Pólya's urn).
type urn struct {
	correlation float64
	fresh       func() float64
	drawn       []float64
}

func (u *urn) draw(rng *rand.Rand) float64 {
	if earlier, repeats := polyaDraw(rng, len(u.drawn), u.correlation); repeats {
		u.drawn = append(u.drawn, u.drawn[earlier])
	} else {
		u.drawn = append(u.drawn, u.fresh())
	}
	return u.drawn[len(u.drawn)-1]
}

// A coverageSampler draws trials from a population, each of whose samples has the size to draw as its total.
type coverageSampler struct {
	coverageDesign
	population *table.Table
	// arms has each arm's samples, by stratum; with two samples, each arm is there twice.
	arms []lottery[*lottery[table.Cell]]

	rng     *rand.Rand
	records *table.Records
}

func newCoverageSampler(population *table.Table, design coverageDesign, rng *rand.Rand) *coverageSampler {
	s := &coverageSampler{coverageDesign: design, population: population, rng: rng}
	samples := population.Samples()
	s.arms = make([]lottery[*lottery[table.Cell]], len(samples)/population.NumStrata())
	for i, sample := range samples {
		// In order of outcome, so that those who share a number fare alike in any arm.
		slices.SortStableFunc(sample.Cells, func(a, b table.Cell) int { return a.Y - b.Y })
		cells := new(lottery[table.Cell])
		for _, c := range sample.Cells {
			cells.add(c, lp.Float(population.Weight(c)))
		}
		s.arms[i%len(s.arms)].add(cells, lp.Float(sample.Total))
	}
	return s
}

func (s *coverageSampler) size(arm int) int { return int(math.Round(s.arms[arm].total())) }

func (s *coverageSampler) draw() (*table.Table, error) {
	column := func() []int32 { return make([]int32, 0, 5*len(s.arms)*s.size(0)/4) }
	s.records = &table.Records{Stratum: column(), Z: column(), X: column(), Y: column()}
	for k := range s.covariates {
		s.records.Covariates = append(s.records.Covariates, table.Covariate{Name: fmt.Sprint("C", k), Values: make([]float64, 0, cap(s.records.Z))})
	}
	switch {
	case s.caseControl:
		return s.drawCases()
	case s.clusters > 0:
		s.drawClusters()
	default:
		for arm := range s.arms {
			for range s.size(arm) {
				s.enrol(arm, s.rng.Float64(), s.rng.Float64())
			}
		}
	}
	return s.tabulate()
}

// enrol adds someone to the records, or reports false if weighting passes them over. One
// number picks their stratum, and another their cell.
func (s *coverageSampler) enrol(arm int, forStratum, forCell float64) bool {
	r, first := s.records, 0.0
	if s.covariates > 0 {
		first = distuv.UnitNormal.Quantile(forStratum)
	}
	switch {
	case s.input:
		arm = s.randomArm()
	case s.confounding != 0:
		arm = oneIf(s.rng.Float64() < 1/(1+math.Exp(-s.confounding*first)))
	}
	c := s.arms[arm].pick(forStratum).pick(forCell)
	if s.weighted {
		weight := float64(1+(c.X+2*c.Y+3)%3) * (1 + s.rng.Float64())
		if s.rng.Float64()*weight > 1 {
			return false
		}
		r.Weight = append(r.Weight, weight)
	}
	r.Stratum, r.Z = append(r.Stratum, int32(c.Stratum)), append(r.Z, int32(c.Z))
	r.X, r.Y = append(r.X, int32(c.X)), append(r.Y, int32(c.Y))
	for k := range r.Covariates {
		value := first
		if k > 0 {
			value = s.rng.NormFloat64()
		}
		r.Covariates[k].Values = append(r.Covariates[k].Values, value)
	}
	return true
}

func (s *coverageSampler) randomArm() int {
	var arms lottery[int]
	for arm := range s.arms {
		arms.add(arm, s.arms[arm].total())
	}
	return arms.pick(s.rng.Float64())
}

// drawClusters puts each cluster in one stratum, unless the strata stand for covariates.
func (s *coverageSampler) drawClusters() {
	r, label := s.records, int32(0)
	for k := range s.clusters {
		shared := &urn{correlation: s.correlation, fresh: s.rng.Float64}
		for arm := range s.arms {
			own, forStratum := &urn{correlation: s.correlation, fresh: s.rng.Float64}, s.rng.Float64()
			switch {
			case s.spanning:
				own = shared
			case s.paired:
				own.fresh = func() float64 { return shared.draw(s.rng) }
			}
			for size := (0.5 + s.rng.Float64()) * float64(s.size(arm)/s.clusters); size > 0; {
				if s.covariates > 0 {
					forStratum = s.rng.Float64()
				}
				if !s.enrol(arm, forStratum, own.draw(s.rng)) {
					continue
				}
				r.Cluster, size = append(r.Cluster, label), size-1
				if s.paired {
					r.Stratum[r.Len()-1] = int32(k)
				}
			}
			label += int32(oneIf(!s.spanning || arm == len(s.arms)-1))
		}
	}
}

// drawCases draws as many cases, and as many controls, as the first arm's size.
func (s *coverageSampler) drawCases() (*table.Table, error) {
	p := s.population
	t, err := table.New(p.Z, p.X, p.Y, p.Strata)
	var byOutcome [2]lottery[table.Cell]
	cases, everyone := new(big.Rat), new(big.Rat)
	for c := range p.Cells() {
		byOutcome[c.Y].add(c, lp.Float(p.Weight(c)))
		everyone.Add(everyone, p.Weight(c))
		if c.Y == 1 {
			cases.Add(cases, p.Weight(c))
		}
	}
	for i := 0; i < 2*s.size(0) && err == nil; i++ {
		err = t.Add(byOutcome[i%2].pick(s.rng.Float64()), 1)
	}
	if err != nil {
		return nil, err
	}
	return t.WithPrevalence(cases.Quo(cases, everyone))
}

func (s *coverageSampler) tabulate() (*table.Table, error) {
	p, r := s.population, s.records
	strata, design := p.Strata, table.Design{}
	switch {
	case s.covariates > 0:
		strata, r.Stratum = table.Variable{}, nil
	case s.paired:
		strata = table.Numbered("Pair", s.clusters)
	}
	if s.clusters > 0 {
		design.Cluster = "Cluster"
	}
	if s.weighted {
		design.Weight = "Weight"
	}
	if s.clusters > 0 || s.weighted || s.covariates > 0 {
		return table.FromRecords(p.Z, p.X, p.Y, strata, design, r)
	}
	t, err := table.New(p.Z, p.X, p.Y, strata)
	for i := 0; i < r.Len() && err == nil; i++ {
		err = t.Add(r.Cell(i), 1)
	}
	return t, err
}
