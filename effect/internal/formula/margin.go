package formula

import (
	"math/big"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/table"
)

// A margin is the distribution of one column within the strata of others that a circuit uses.
type margin struct {
	column int
	given  []int
	strata []*stratum
	// byPosition finds a stratum by the joint level of given.
	byPosition map[int]*stratum
}

// A stratum holds weights by level of its margin's column.
type stratum struct {
	margin *margin
	levels []int
	// sure are those known to be in the stratum, and maybe those whose missing
	// values allow it. The last entry of each is for those who lack the column.
	sure, maybe           []big.Rat
	sureTotal, maybeTotal big.Rat // of those who have the column
}

func (c *Circuit) margin(column int, given []int) *margin {
	i := slices.IndexFunc(c.margins, func(m *margin) bool { return m.column == column && slices.Equal(m.given, given) })
	if i < 0 {
		i, c.margins = len(c.margins), append(c.margins, &margin{column: column, given: given, byPosition: map[int]*stratum{}})
	}
	return c.margins[i]
}

func (m *margin) stratum(position int, levels []int, size int) *stratum {
	s := m.byPosition[position]
	if s == nil {
		s = &stratum{margin: m, levels: levels, sure: make([]big.Rat, size+1), maybe: make([]big.Rat, size+1)}
		m.byPosition[position], m.strata = s, append(m.strata, s)
	}
	return s
}

func (m *margin) count(data *table.Joint) {
	var place func(row table.JointRow, i, position int, sure bool)
	place = func(row table.JointRow, i, position int, sure bool) {
		for ; i < len(m.given); i++ {
			size, level := len(data.Variables[m.given[i]].Levels), row.Levels[m.given[i]]
			if level == table.Missing {
				for level := range size {
					place(row, i+1, position*size+level, false)
				}
				return
			}
			position = position*size + level
		}
		if s := m.byPosition[position]; s != nil {
			s.add(row.Levels[m.column], row.Weight, sure)
		}
	}
	for _, row := range data.Rows {
		place(row, 0, 0, true)
	}
	for _, s := range m.strata {
		for level := range len(s.sure) - 1 {
			accumulate(&s.sureTotal, &s.sure[level])
			accumulate(&s.maybeTotal, &s.maybe[level])
		}
	}
}

func (s *stratum) add(level int, weight *big.Rat, sure bool) {
	weights := s.maybe
	if sure {
		weights = s.sure
	}
	if level == table.Missing {
		level = len(weights) - 1
	}
	accumulate(&weights[level], weight)
}

// accumulate adds to sum, without the greatest common divisor that counts do not need.
func accumulate(sum, weight *big.Rat) {
	if sum.IsInt() && weight.IsInt() {
		sum.Num().Add(sum.Num(), weight.Num())
	} else {
		sum.Add(sum, weight)
	}
}

// name writes the stratum as "C=1, X=0".
func (s *stratum) name(variables []table.Variable) string {
	parts := make([]string, len(s.levels))
	for i, column := range s.margin.given {
		parts[i] = variables[column].Name + "=" + variables[column].Levels[s.levels[i]]
	}
	return strings.Join(parts, ", ")
}

// unrecorded is the weight that may be in the stratum and lacks the column.
func (s *stratum) unrecorded() *big.Rat {
	last := len(s.sure) - 1
	return new(big.Rat).Add(&s.sure[last], &s.maybe[last])
}

// complete reports whether no missing value bears on the stratum.
func (s *stratum) complete() bool {
	last := len(s.sure) - 1
	return s.maybeTotal.Sign() == 0 && s.sure[last].Sign() == 0 && s.maybe[last].Sign() == 0
}

// empty reports whether nobody is known to be in the stratum.
func (s *stratum) empty() bool { return s.sureTotal.Sign() == 0 && s.sure[len(s.sure)-1].Sign() == 0 }

// A tally is the weight of a level, out of a total.
type tally struct{ part, whole *big.Rat }

// extremes returns a level's tally when all that is missing goes against it, and for it.
func (s *stratum) extremes(level int) (least, most tally) {
	least = tally{&s.sure[level], &s.sureTotal}
	if s.complete() {
		return least, least
	}
	against := new(big.Rat).Sub(&s.maybeTotal, &s.maybe[level])
	against.Add(against, s.unrecorded())
	support := new(big.Rat).Add(&s.maybe[level], s.unrecorded())
	return tally{least.part, against.Add(against, least.whole)}, tally{new(big.Rat).Add(least.part, support), support.Add(support, least.whole)}
}
