package formula

import (
	"cmp"
	"math"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
)

// An end is a rational or, if that is nil, an infinity with the given sign.
type end struct {
	value    *big.Rat
	infinite int
}

func (e end) compare(f end) int {
	if e.value == nil || f.value == nil {
		return cmp.Compare(e.infinite, f.infinite)
	}
	return e.value.Cmp(f.value)
}

func (e end) sign() int { return e.compare(end{value: ratZero}) }

func (e end) plus(f end) end {
	if e.value == nil || f.value == nil {
		return end{infinite: cmp.Or(e.infinite, f.infinite)}
	}
	return end{value: new(big.Rat).Add(e.value, f.value)}
}

// times takes zero for the limit of positive numbers, as a vanishing probability is.
func (e end) times(f end) end {
	if e.value == nil || f.value == nil {
		return end{infinite: cmp.Or(e.sign(), 1) * cmp.Or(f.sign(), 1)}
	}
	return end{value: new(big.Rat).Mul(e.value, f.value)}
}

// An enclosure holds every value that a gate can take.
type enclosure struct {
	low, high end
	undefined bool
}

func between(low, high *big.Rat) enclosure {
	return enclosure{low: end{value: low}, high: end{value: high}}
}

func exactly(value *big.Rat) enclosure { return between(value, value) }

func (x enclosure) isPoint() bool {
	return x.low.value != nil && (x.low == x.high || x.low.compare(x.high) == 0)
}

func (x enclosure) plus(y enclosure) enclosure {
	if x.isPoint() && y.isPoint() {
		return exactly(x.low.plus(y.low).value)
	}
	return enclosure{low: x.low.plus(y.low), high: x.high.plus(y.high)}
}

func (x enclosure) times(y enclosure) enclosure {
	if x.isPoint() && y.isPoint() {
		return exactly(x.low.times(y.low).value)
	}
	if x.low.sign() >= 0 && y.low.sign() >= 0 {
		return enclosure{low: x.low.times(y.low), high: x.high.times(y.high)}
	}
	var corners []end
	for _, e := range [...]end{x.low, x.high} {
		for _, f := range [...]end{y.low, y.high} {
			corner := end{value: ratZero}
			if e.sign() != 0 && f.sign() != 0 {
				corner = e.times(f)
			}
			corners = append(corners, corner)
		}
	}
	return enclosure{low: slices.MinFunc(corners, end.compare), high: slices.MaxFunc(corners, end.compare)}
}

// reciprocal encloses 1/x wherever x is not zero.
func (x enclosure) reciprocal() enclosure {
	invert := func(e end, side int) end {
		switch {
		case e.value == nil:
			return end{value: ratZero}
		case e.sign() == 0:
			return end{infinite: side}
		}
		return end{value: new(big.Rat).Inv(e.value)}
	}
	switch {
	case x.low.sign() < 0 && x.high.sign() > 0:
		return enclosure{low: end{infinite: -1}, high: end{infinite: 1}}
	case x.low.sign() == 0 && x.high.sign() == 0:
		return enclosure{low: end{value: ratZero}, high: end{infinite: 1}}
	}
	return enclosure{low: invert(x.high, -1), high: invert(x.low, 1)}
}

func (x enclosure) clip(low, high end) enclosure {
	clip := func(e end) end {
		return slices.MinFunc([]end{slices.MaxFunc([]end{e, low}, end.compare), high}, end.compare)
	}
	return enclosure{low: clip(x.low), high: clip(x.high)}
}

// mix encloses Σ weight · value, given in turn, over weights that sum to 1.
func mix(pairs []enclosure) enclosure {
	least, most := new(big.Rat), new(big.Rat)
	plain, order := exactly(ratZero), make([]int, 0, len(pairs)/2)
	for i := 0; i < len(pairs); i += 2 {
		pairs[i] = pairs[i].clip(end{value: ratZero}, end{value: ratOne})
		least.Add(least, pairs[i].low.value)
		most.Add(most, pairs[i].high.value)
		plain, order = plain.plus(pairs[i].times(pairs[i+1])), append(order, i)
	}
	switch {
	case plain.low.value == nil || plain.high.value == nil:
		return plain
	case most.Sign() == 0: // a sample can contradict the diagram so; it then says nothing of the weights
		for _, i := range order {
			pairs[i] = between(ratZero, ratOne)
		}
		return mix(pairs)
	case least.Cmp(most) == 0:
		return plain.times(exactly(least).reciprocal())
	}
	// Fill the weights from their lower limits, best value first.
	total := exactly(ratOne).clip(end{value: least}, end{value: most}).low.value
	extreme := func(value func(enclosure) end, direction int) *big.Rat {
		slices.SortStableFunc(order, func(i, j int) int { return direction * value(pairs[i+1]).compare(value(pairs[j+1])) })
		sum, spare := new(big.Rat), new(big.Rat).Sub(total, least)
		for _, i := range order {
			extra := slices.MinFunc([]*big.Rat{spare, new(big.Rat).Sub(pairs[i].high.value, pairs[i].low.value)}, (*big.Rat).Cmp)
			weight := new(big.Rat).Add(pairs[i].low.value, extra)
			sum.Add(sum, weight.Mul(weight, value(pairs[i+1]).value))
			spare.Sub(spare, extra)
		}
		return sum.Quo(sum, total)
	}
	return between(extreme(func(x enclosure) end { return x.low }, 1), extreme(func(x enclosure) end { return x.high }, -1))
}

// enclose runs the circuit on intervals. A number whose denominator passes
// precision bits is rounded to a float64, and then exact is false.
func (c *Circuit) enclose(share func(*stratum, int) enclosure, precision int) (values []enclosure, exact bool) {
	values, exact = make([]enclosure, len(c.gates)), true
	round := func(e end) end {
		if e.value != nil && !e.value.IsInt() && e.value.Denom().BitLen() > precision {
			if rounded, _ := e.value.Float64(); !math.IsInf(rounded, 0) {
				e.value, exact = new(big.Rat).SetFloat64(rounded), false
			}
		}
		return e
	}
	var args []enclosure
	for i, g := range c.gates {
		args = args[:0]
		for _, arg := range g.args {
			args = append(args, values[arg])
		}
		switch {
		case slices.ContainsFunc(args, func(x enclosure) bool { return x.undefined }),
			g.op == opDivide && args[1].isPoint() && args[1].low.sign() == 0:
			values[i].undefined = true
		case g.op == opProbability:
			values[i] = share(g.stratum, g.level)
		default:
			x := g.enclose(args)
			values[i] = enclosure{low: round(x.low), high: round(x.high)}
		}
	}
	return values, exact
}

func (g gate) enclose(args []enclosure) enclosure {
	fold := func(identity *big.Rat, join func(enclosure, enclosure) enclosure) enclosure {
		if len(args) == 0 {
			return exactly(identity)
		}
		x := args[0]
		for _, y := range args[1:] {
			x = join(x, y)
		}
		return x
	}
	switch g.op {
	case opAdd:
		return fold(ratZero, enclosure.plus)
	case opMultiply:
		return fold(ratOne, enclosure.times)
	case opMix:
		return mix(args)
	case opQuotient, opDivide:
		return args[0].times(args[1].reciprocal())
	case opClip:
		return args[0].clip(args[1].low, args[2].high)
	}
	return exactly(g.constant)
}

func (x enclosure) asRange() bounds.Range {
	switch {
	case x.undefined:
		return bounds.Range{Status: bounds.Undefined}
	case x.isPoint():
		return bounds.Range{Status: bounds.Sharp, Lower: x.low.value, Upper: x.high.value}
	}
	return bounds.Range{Status: bounds.Outer, Lower: x.low.value, Upper: x.high.value}
}

// observedShare encloses a level's probability in a stratum. With nobody there, it may be anything.
func observedShare(s *stratum, level int) enclosure {
	least, most := s.extremes(level)
	switch {
	case s.empty():
		return between(ratZero, ratOne)
	case least == most:
		return exactly(new(big.Rat).Quo(least.part, least.whole))
	}
	return between(new(big.Rat).Quo(least.part, least.whole), new(big.Rat).Quo(most.part, most.whole))
}

// Limits returns how many one-sided confidence limits [Circuit.Enclose] needs.
func (c *Circuit) Limits() int {
	limits := 0
	for _, m := range c.margins {
		size := len(c.data.Variables[m.column].Levels)
		if size == 2 { // the lower limit of one level is the upper limit of the other
			size = 1
		}
		limits += 2 * size * len(m.strata)
	}
	return limits
}

// Enclose returns every value that the query can take while each probability in
// it keeps within the limits for its counts.
func (c *Circuit) Enclose(lowest, highest func(successes, trials int64) float64) (lower, upper float64) {
	values, _ := c.enclose(func(s *stratum, level int) enclosure {
		least, most := s.extremes(level)
		return between(
			new(big.Rat).SetFloat64(lowest(least.part.Num().Int64(), least.whole.Num().Int64())),
			new(big.Rat).SetFloat64(highest(most.part.Num().Int64(), most.whole.Num().Int64())))
	}, 64)
	return values[len(values)-1].asRange().Floats()
}

// An Estimate is a circuit's value in the data.
type Estimate struct {
	// Range is sharp if it is one value, and outer if gaps in the data leave it open.
	bounds.Range
	// Exact is set unless long fractions were rounded on the way.
	Exact bool
	// EmptyStrata names the strata that the formulas need, and that have nobody in them.
	EmptyStrata []string
	// Missing is set if the formulas need a value that someone lacks.
	Missing bool
}

// Estimate puts the data's proportions into the formulas. Unless exactly is set, it
// goes on in floating point once the fractions are thousands of bits long.
func (c *Circuit) Estimate(exactly bool) Estimate {
	precision := 2048
	if exactly {
		precision = math.MaxInt
	}
	values, exact := c.enclose(observedShare, precision)
	e := Estimate{Range: values[len(values)-1].asRange(), Exact: exact}
	listed := map[string]bool{}
	for _, s := range c.gaps(values) {
		e.Missing = e.Missing || !s.complete()
		if !s.empty() || len(s.levels) == 0 {
			continue
		}
		name := s.name(c.data.Variables)
		if !listed[name] {
			listed[name] = true
			e.EmptyStrata = append(e.EmptyStrata, name)
		}
	}
	return e
}

// gaps returns the strata that leave the query's value open.
func (c *Circuit) gaps(values []enclosure) []*stratum {
	var strata []*stratum
	matters, listed := make([]bool, len(c.gates)), map[*stratum]bool{}
	matters[len(matters)-1] = true
	for i, g := range slices.Backward(c.gates) {
		if !matters[i] || values[i].undefined || values[i].isPoint() {
			continue
		}
		if g.op == opProbability && !listed[g.stratum] {
			strata, listed[g.stratum] = append(strata, g.stratum), true
		}
		for k, arg := range g.args {
			weightless := g.op == opMix && k%2 == 1 && values[g.args[k-1]].high.sign() == 0
			matters[arg] = matters[arg] || !weightless
		}
	}
	slices.Reverse(strata)
	return strata
}
