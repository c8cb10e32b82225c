package iv_test

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/table"
)

// Published trials, in z, x, y order.
var (
	vitaminCounts = []int64{74, 11514, 0, 0, 34, 2385, 12, 9663}         // Sommer and Zeger 1991
	lipidCounts   = []int64{158, 14, 0, 0, 52, 12, 23, 78}               // Efron and Feldman 1991
	fluCounts     = []int64{1027, 99, 233, 30, 935, 84, 422, 31}         // McDonald's study, which has defiers
	brokenCounts  = []int64{90, 5, 3, 2, 5, 90, 2, 3}                    // far past the instrumental inequality
	subtleCounts  = []int64{2, 15, 51, 32, 27, 25, 8, 40, 1, 45, 14, 40} // 3x2x2: meets (3.25), yet nothing fits
)

func shapeOf(arms, treatments, outcomes int) table.Shape {
	return table.Shape{Arms: arms, Treatments: treatments, Outcomes: outcomes}
}

func counted(t testing.TB, shape table.Shape, counts []int64) *table.Table {
	t.Helper()
	data, err := table.FromCounts(shape, counts...)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func analyzed(t testing.TB, data *table.Table, options iv.Options) *iv.Result {
	t.Helper()
	result, err := iv.Analyze(t.Context(), data, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func asking(targets ...iv.Target) iv.Options {
	return iv.Options{Targets: targets, Interval: effect.NoInterval}
}

func assuming(options iv.Options, assume ...string) iv.Options {
	options.Assume = assume
	return options
}

// A person is a group of people: takes[z] is X(z), and has[z][x] is Y(z, x).
type person struct {
	stratum, n int64
	takes      []int
	has        [][]int
}

// A society is a population whose table, arm z being z+1 times its size, has no sampling error.
type society struct {
	shape  table.Shape
	people []person
}

type traits struct {
	monotone, monotoneResponse, directEffect bool
	strata                                   int64
}

func randomSociety(random *rand.Rand, shape table.Shape, traits traits) society {
	levels := func(n, of int, rising bool) []int {
		values := make([]int, n)
		for i := range values {
			if values[i] = random.IntN(of); rising && i > 0 {
				values[i] = max(values[i], values[i-1])
			}
		}
		return values
	}
	s := society{shape: shape}
	for i := range 2 + random.Int64N(12) {
		p := person{stratum: i % max(1, traits.strata), n: 1 + random.Int64N(30), takes: levels(shape.Arms, shape.Treatments, traits.monotone)}
		for z := range shape.Arms {
			if z == 0 || (traits.directEffect && i%3 == 0) {
				p.has = append(p.has, levels(shape.Treatments, shape.Outcomes, traits.monotoneResponse))
			} else {
				p.has = append(p.has, p.has[0])
			}
		}
		s.people = append(s.people, p)
	}
	return s
}

// table records each group in each arm in the cells that record gives it.
func (s society) table(t testing.TB, strata table.Variable, record func(table.Cell) []table.Cell) *table.Table {
	t.Helper()
	data, err := table.New(table.Numbered("Z", s.shape.Arms), table.Numbered("X", s.shape.Treatments), table.Numbered("Y", s.shape.Outcomes), strata)
	for _, p := range s.people {
		for z, x := range p.takes {
			for _, c := range record(table.Cell{Stratum: int(p.stratum), Z: z, X: x, Y: p.has[z][x]}) {
				if err == nil {
					err = data.Add(c, p.n*int64(z+1))
				}
			}
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func inFull(c table.Cell) []table.Cell { return []table.Cell{c} }

// mean averages over the people and arms that pass a test, or returns nil if there are none.
func (s society) mean(value func(p person, z int) int, given func(p person, z int) bool) *big.Rat {
	var sum, total int64
	for _, p := range s.people {
		for z := range p.takes {
			if n := p.n * int64(z+1); given == nil || given(p, z) {
				sum, total = sum+n*int64(value(p, z)), total+n
			}
		}
	}
	if total == 0 {
		return nil
	}
	return big.NewRat(sum, total)
}

func indicator(b bool) int {
	if b {
		return 1
	}
	return 0
}

// truth works out a target from its definition, or returns nil if it is undefined.
func (s society) truth(e effect.Entry) *big.Rat {
	level := func(label string) int { return int(label[0] - '0') }
	outcome := func(x int) func(person, int) int { return func(p person, z int) int { return p.has[z][x] } }
	if iv.Target(e.Target) == iv.Mean {
		return s.mean(outcome(level(e.Treatment)), nil)
	}
	hi, lo := level(e.Contrast[0]), level(e.Contrast[1])
	gain := func(p person, z int) int { return p.has[z][hi] - p.has[z][lo] }
	switch iv.Target(e.Target) {
	case iv.RR:
		if below := s.mean(outcome(lo), nil); below.Sign() != 0 {
			return below.Quo(s.mean(outcome(hi), nil), below)
		}
		return nil
	case iv.ATT:
		return s.mean(gain, func(p person, z int) bool { return p.takes[z] == hi })
	case iv.CACE:
		return s.mean(gain, func(p person, _ int) bool { return p.takes[0] == lo && p.takes[len(p.takes)-1] == hi })
	case iv.Increase:
		return s.mean(func(p person, z int) int { return indicator(gain(p, z) > 0) }, nil)
	case iv.Decrease:
		return s.mean(func(p person, z int) int { return indicator(gain(p, z) < 0) }, nil)
	case iv.PN:
		return s.mean(gain, func(p person, z int) bool { return p.takes[z] == hi && p.has[z][hi] == 1 })
	case iv.PS:
		return s.mean(gain, func(p person, z int) bool { return p.takes[z] == lo && p.has[z][lo] == 0 })
	}
	return s.mean(gain, nil)
}

// holds reports whether an entry's exact bounds hold a value.
func holds(t testing.TB, e effect.Entry, value *big.Rat) bool {
	t.Helper()
	r, err := e.Range()
	if err != nil {
		t.Fatal(err)
	}
	return e.Lower.Exists() && (r.Lower == nil || r.Lower.Cmp(value) <= 0) && (r.Upper == nil || r.Upper.Cmp(value) >= 0)
}
