package trials

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"

	"github.com/ivbounds/ivbounds/table"
)

// A coveragePopulation is a population with a way to sample it. Its weights are
// whole numbers, so that one on a boundary of the model is exactly on it.
type coveragePopulation struct {
	name  string
	shape table.Shape
	// strata has, for each stratum, the cells' weights in z, x, y order.
	strata [][]int64
	// lastArm is the size of the last arm, as a multiple of the others'.
	lastArm int
	// lostY and lostX are the percentages who lack a value in each cell, in rotation.
	lostY, lostX []int64
	twoSample    bool
	// tiny makes every stratum but the first hold about 3 people an arm.
	tiny   bool
	design coverageDesign
}

func coverageTable(name string, shape table.Shape, weights ...int64) coveragePopulation {
	return coveragePopulation{name: name, shape: shape, strata: [][]int64{weights}, lastArm: 1}
}

// coverageMixture mixes random response types, half of whom do as they are assigned.
// A few types put a population on the model's boundary. With ordered, nobody is a
// defier and treatment harms nobody. The number picks the population.
func coverageMixture(shape table.Shape, types int, ordered bool, number uint64) coveragePopulation {
	rng := rand.New(rand.NewPCG(number, uint64(types*shape.Cells())))
	weights := make([]int64, shape.Cells())
	takes, has := make([]int, shape.Arms), make([]int, shape.Treatments)
	for range types {
		complies := rng.IntN(2) == 0
		for z := range takes {
			if takes[z] = z * shape.Treatments / shape.Arms; !complies {
				takes[z] = rng.IntN(shape.Treatments)
			}
		}
		for x := range has {
			has[x] = rng.IntN(shape.Outcomes)
		}
		if ordered {
			slices.Sort(takes)
			slices.Sort(has)
		}
		weight := 1 + int64(100*rng.ExpFloat64())
		for z, x := range takes {
			weights[(z*shape.Treatments+x)*shape.Outcomes+has[x]] += weight
		}
	}
	kind := "Random"
	if ordered {
		kind = "Random ordered"
	}
	return coverageTable(fmt.Sprintf("%s %d (%d types)", kind, number, types), shape, weights...)
}

// coverageUniform has the same weight in every cell, so assignment has no effect and
// the most constraints bind at once.
func coverageUniform(shape table.Shape) coveragePopulation {
	return coverageTable("All cells equal", shape, slices.Repeat([]int64{1}, shape.Cells())...)
}

// coverageStrata makes strata of equal size from some populations, in rotation.
func coverageStrata(count int, parts ...coveragePopulation) coveragePopulation {
	p := parts[0]
	if len(parts) > 1 {
		p.name = "Mixed"
	}
	p.name, p.strata = fmt.Sprintf("%s, in %d strata", p.name, count), nil
	for i := range count {
		p.strata = append(p.strata, parts[i%len(parts)].strata[0])
	}
	return p
}

func (p coveragePopulation) unequal() coveragePopulation {
	p.name, p.lastArm = p.name+", arms 1:4", 4
	return p
}

func (p coveragePopulation) uneven() coveragePopulation {
	p.name, p.tiny = p.name+", all but one tiny", true
	return p
}

// size is the number of people in an arm of a stratum.
func (p coveragePopulation) size(perArm, stratum, arm int) int {
	const tiny = 3
	size := (perArm + stratum) / len(p.strata)
	if p.tiny {
		if size = tiny; stratum == 0 {
			size = perArm - tiny*(len(p.strata)-1)
		}
	}
	if arm == p.shape.Arms-1 {
		size *= p.lastArm
	}
	return size
}

// losingY loses outcomes at rates that depend on the outcome itself.
func (p coveragePopulation) losingY() coveragePopulation {
	p.name, p.lostY = p.name+", 2–20% lack Y", []int64{5, 20, 2}
	return p
}

func (p coveragePopulation) losingBoth() coveragePopulation {
	p.name, p.lostY, p.lostX = p.name+", 0–4% lack X or Y", []int64{2, 0, 1}, []int64{0, 2}
	return p
}

func (p coveragePopulation) inTwoSamples() coveragePopulation {
	p.name, p.twoSample = p.name+", two samples", true
	return p
}

// table returns the population as it is recorded, with each sample's size as its total.
func (p coveragePopulation) table(perArm int) (*table.Table, error) {
	var strata table.Variable
	if len(p.strata) > 1 {
		strata = table.Numbered("S", len(p.strata))
	}
	t, err := table.New(table.Numbered("Z", p.shape.Arms), table.Numbered("X", p.shape.Treatments), table.Numbered("Y", p.shape.Outcomes), strata)
	if err != nil {
		return nil, err
	}
	inArm := p.shape.Treatments * p.shape.Outcomes
	for stratum, weights := range p.strata {
		for i, weight := range weights {
			c := table.Cell{Stratum: stratum, Z: i / inArm, X: i % inArm / p.shape.Outcomes, Y: i % p.shape.Outcomes}
			size, total := p.size(perArm, stratum, c.Z), int64(0)
			for _, w := range weights[c.Z*inArm:][:inArm] {
				total += w
			}
			for recorded, percent := range p.recorded(c, i) {
				if err := t.AddProbability(recorded, big.NewRat(int64(size)*weight*percent, 100*total)); err != nil {
					return nil, err
				}
			}
		}
	}
	return t, nil
}

// recorded gives the percentage of the i-th cell that is recorded in each way.
func (p coveragePopulation) recorded(c table.Cell, i int) map[table.Cell]int64 {
	noX, noY := c, c
	if p.twoSample {
		noX.X, noY.Y = table.Unmeasured, table.Unmeasured
		return map[table.Cell]int64{noX: 100, noY: 100}
	}
	rate := func(rates []int64) int64 {
		if rates == nil {
			return 0
		}
		return rates[i%len(rates)]
	}
	noX.X, noY.Y = table.Missing, table.Missing
	return map[table.Cell]int64{c: 100 - rate(p.lostX) - rate(p.lostY), noX: rate(p.lostX), noY: rate(p.lostY)}
}
