package effect

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/table"
)

// An Inequality says that a weighted sum of the cells' probabilities, each within
// its arm and stratum, is at most some number in every population that a model allows.
type Inequality struct {
	Text   string        `json:"text"`
	Terms  []Term        `json:"terms"`
	AtMost bounds.Number `json:"at_most"`
	// Observed is the sum in the data, and Margin is AtMost less that: negative if violated.
	Observed bounds.Number `json:"observed"`
	Margin   bounds.Number `json:"margin"`
	// PValue is that of Fisher's one-sided test of this inequality alone.
	PValue *float64 `json:"p_value,omitempty"`
}

// A Term is one cell of an [Inequality], with its probability in the data.
type Term struct {
	table.Place
	Weight      bounds.Number `json:"weight"`
	Probability bounds.Number `json:"probability"`
}

// Text writes the term's probability, with these names for Z, X and Y.
func (t Term) Text(z, x, y string) string {
	var event []string
	describe := func(name string, label *string, relation string, unmeasured bool) {
		switch {
		case name == "" || unmeasured:
		case label == nil:
			event = append(event, name+" missing")
		default:
			event = append(event, name+relation+*label)
		}
	}
	relation := "="
	if t.OrLater {
		relation = ">="
	} else if t.Imputed {
		relation = " missing, imputed as "
	}
	describe(x, t.X, "=", t.Unmeasured == "x")
	describe(y, t.Y, relation, t.Unmeasured == "y")
	var given []string
	if z != "" {
		given = append(given, z+"="+t.Z)
	}
	if t.Stratum != nil {
		given = append(given, "stratum "+*t.Stratum)
	}
	if len(given) == 0 {
		return "P(" + strings.Join(event, ", ") + ")"
	}
	return "P(" + strings.Join(event, ", ") + " | " + strings.Join(given, ", ") + ")"
}

// observed is a program's table, ready to have inequalities written about it.
type observed struct {
	*table.Table
	shares *table.Shares
	names  [3]string
}

func (l *linearSolver) observed() *observed {
	return &observed{Table: l.table(), shares: l.table().Shares(), names: l.names}
}

// roughWeight is a cell's weight, rounded.
func (o *observed) roughWeight(c table.Cell) float64 {
	if o.Tallied() {
		return float64(o.Count(c))
	}
	return lp.Float(o.Weight(c))
}

// plainBinary reports whether the table is eight cells and nothing else, with both arms used.
func (o *observed) plainBinary() bool {
	return o.Shape() == table.Binary && o.NumStrata() == 1 && len(o.shares.Samples) == 2 && !o.TwoSample() && !o.HasMissing()
}

func (o *observed) inequality(terms []bounds.WeightedCell, atMost *big.Rat) Inequality {
	var text strings.Builder
	q := Inequality{Terms: make([]Term, len(terms)), AtMost: bounds.Rounded(atMost)}
	sum := new(big.Rat)
	for i, term := range terms {
		p := o.shares.Probability(term.Cell)
		q.Terms[i] = Term{o.Place(term.Cell), bounds.Rounded(term.Weight), bounds.Rounded(p)}
		sum.Add(sum, p.Mul(p, term.Weight))
		if term.Weight.Sign() < 0 {
			text.WriteString(" - ")
		} else if i > 0 {
			text.WriteString(" + ")
		}
		if size := new(big.Rat).Abs(term.Weight); size.Cmp(one) != 0 {
			text.WriteString(size.RatString() + " ")
		}
		text.WriteString(q.Terms[i].Text(o.names[0], o.names[1], o.names[2]))
	}
	if len(terms) == 0 {
		text.WriteString("0")
	}
	q.Text, q.Observed = text.String()+" <= "+atMost.RatString(), bounds.Rounded(sum)
	q.Margin = bounds.Rounded(sum.Sub(atMost, sum))
	return q
}

// classic returns the inequalities that Pearl (2003) gives for a check.
func (o *observed) classic(check string) []Inequality {
	switch {
	case check != InstrumentCheck && check != MonotonicityCheck, o.TwoSample():
		return nil
	case check == InstrumentCheck && !o.plainBinary():
		return o.instrumental()
	case !o.plainBinary():
		return o.monotonic()
	}
	var list []Inequality
	for x := range 2 {
		for y := range 2 {
			if check == InstrumentCheck { // (3.26)
				list = append(list, o.inequality([]bounds.WeightedCell{
					{Cell: table.Cell{Z: 0, X: x, Y: 1 - y}, Weight: one}, {Cell: table.Cell{Z: 1, X: x, Y: y}, Weight: one}}, one))
			} else { // (3.27)
				list = append(list, o.noLikelier(table.Cell{Z: 1 - x, X: x, Y: y}, x))
			}
		}
	}
	return list
}

// instrumental returns (3.25), Σ_y max_z P(x, y | z) ≤ 1, for each treatment, in
// the stratum where it comes nearest to failing. Rounding may pick the wrong one of
// two near ties, but whatever it picks is a true inequality.
func (o *observed) instrumental() []Inequality {
	shape := o.Shape()
	worst, worstSums := make([][]bounds.WeightedCell, shape.Treatments), make([]float64, shape.Treatments)
	var terms []bounds.WeightedCell
	for stratum := range o.NumStrata() {
		samples := o.shares.SamplesOf(stratum)
		for x := range shape.Treatments {
			terms = terms[:0]
			var sum float64
			for y := range shape.Outcomes {
				if c, share := o.likeliest(samples, x, y); share > 0 {
					terms, sum = append(terms, bounds.WeightedCell{Cell: c, Weight: one}), sum+share
				}
			}
			if sum > worstSums[x] {
				worst[x], worstSums[x] = slices.Clone(terms), sum
			}
		}
	}
	var list []Inequality
	for _, terms := range worst {
		if terms != nil {
			list = append(list, o.inequality(terms, one))
		}
	}
	return list
}

// likeliest returns the cell of some samples in which a treatment and an outcome have their greatest share.
func (o *observed) likeliest(samples []table.Sample, x, y int) (cell table.Cell, greatest float64) {
	for _, s := range samples {
		c := table.Cell{Stratum: s.Stratum, Z: s.Z, X: x, Y: y}
		if share := o.roughWeight(c) / lp.Float(s.Total); share > greatest {
			cell, greatest = c, share
		}
	}
	return cell, greatest
}

// noLikelier says that a cell is no likelier in its arm than in another.
func (o *observed) noLikelier(c table.Cell, arm int) Inequality {
	other := c
	other.Z = arm
	return o.inequality([]bounds.WeightedCell{{Cell: c, Weight: one}, {Cell: other, Weight: big.NewRat(-1, 1)}}, zero)
}

// monotonic extends (3.27) to any complete table: from one arm to the next, the
// lowest treatment only loses people and the highest only gains them, whatever
// their outcome. It returns the tightest inequality of each kind.
func (o *observed) monotonic() []Inequality {
	if o.HasMissing() {
		return nil
	}
	var list []Inequality
	for side, x := range [2]int{0, len(o.X.Levels) - 1} {
		var tightest table.Cell
		otherArm, excess := -1, math.Inf(-1)
		for i := 1; i < len(o.shares.Samples); i++ {
			fewer, more := o.shares.Samples[i-side], o.shares.Samples[i-1+side]
			if fewer.Stratum != more.Stratum {
				continue
			}
			fewerTotal, moreTotal := lp.Float(fewer.Total), lp.Float(more.Total)
			for y := range o.Y.Levels {
				c := table.Cell{Stratum: fewer.Stratum, Z: fewer.Z, X: x, Y: y}
				other := table.Cell{Stratum: more.Stratum, Z: more.Z, X: x, Y: y}
				if gap := o.roughWeight(c)/fewerTotal - o.roughWeight(other)/moreTotal; gap > excess {
					tightest, otherArm, excess = c, more.Z, gap
				}
			}
		}
		if otherArm >= 0 {
			list = append(list, o.noLikelier(tightest, otherArm))
		}
	}
	return list
}

// confirm checks the inequalities that a check reports.
func (o *observed) confirm(c Check, program *bounds.Program) error {
	// Other tables choose among near ties by rounding, so only their arithmetic is checked.
	if o.plainBinary() && !slices.EqualFunc(c.Inequalities, o.classic(c.Name), sameInequality) {
		return errors.New("its inequalities are not those of the model")
	}
	locate, err := o.Locator()
	if err != nil {
		return err
	}
	for _, q := range slices.Concat(c.Violated, c.Inequalities) {
		if err := o.confirmInequality(q, locate, program); err != nil {
			return err
		}
	}
	classic := slices.DeleteFunc(slices.Clone(c.Inequalities), func(q Inequality) bool { return q.Margin >= 0 })
	if len(classic) > 0 && !slices.EqualFunc(c.Violated, classic, sameTest) {
		return errors.New("its violated inequalities are not those of its list that fail")
	}
	for _, q := range c.Violated {
		if !(q.Margin < 0) {
			return fmt.Errorf("the data do not violate %s", q.Text)
		}
	}
	return nil
}

func sameInequality(a, b Inequality) bool {
	sameTerm := func(a, b Term) bool { return a.Weight == b.Weight && a.Text("Z", "X", "Y") == b.Text("Z", "X", "Y") }
	return a.Text == b.Text && a.AtMost == b.AtMost && slices.EqualFunc(a.Terms, b.Terms, sameTerm)
}

// confirmInequality checks that the model implies an inequality, and its arithmetic, to the rounding of its terms.
func (o *observed) confirmInequality(q Inequality, locate table.Locator, program *bounds.Program) error {
	var sum, size float64
	var terms []bounds.WeightedCell
	for _, term := range q.Terms {
		cell, err := locate(term.Place)
		if err != nil || !bounds.Rounded(o.shares.Probability(cell)).Matches(term.Probability) {
			return fmt.Errorf("%s is not %v in the table", term.Text(o.names[0], o.names[1], o.names[2]), term.Probability)
		}
		weight := new(big.Rat).SetFloat64(float64(term.Weight))
		if weight == nil {
			return fmt.Errorf("a weight of %s is not a number", q.Text)
		}
		terms = append(terms, bounds.WeightedCell{Cell: cell, Weight: weight})
		sum += float64(term.Weight * term.Probability)
		size += math.Abs(float64(term.Weight))
	}
	tolerance := 1e-12 * (1 + size)
	if !(math.Abs(sum-float64(q.Observed)) <= tolerance && math.Abs(float64(q.AtMost-q.Observed-q.Margin)) <= tolerance) {
		return fmt.Errorf("the numbers of %s do not add up", q.Text)
	}
	most, err := program.Greatest(terms)
	if err == nil && most != nil && lp.Float(most) > float64(q.AtMost)+tolerance {
		err = fmt.Errorf("the model does not imply %s", q.Text)
	}
	return err
}
