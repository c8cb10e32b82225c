package iv

import (
	"math"
	"math/big"
	"strings"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/table"
)

// An Inequality says that a weighted sum of the cells' probabilities, each within
// its arm and stratum, is at most some number in every population that a model allows.
type Inequality struct {
	Text   string        `json:"text"`
	Terms  []Term        `json:"terms"`
	AtMost effect.Number `json:"at_most"`
	// Observed is the sum in the data, and Margin is AtMost less that: negative if violated.
	Observed effect.Number `json:"observed"`
	Margin   effect.Number `json:"margin"`
	// PValue is that of Fisher's one-sided test of this inequality alone.
	PValue *float64 `json:"p_value,omitempty"`
}

// A Term is one cell of an [Inequality], with its probability in the data.
type Term struct {
	Place
	Weight      effect.Number `json:"weight"`
	Probability effect.Number `json:"probability"`
}

// String writes the term's probability in the table's labels.
func (p Place) String() string {
	var event []string
	for _, v := range []struct {
		name  string
		label *string
	}{{"X", p.X}, {"Y", p.Y}} {
		if v.label != nil {
			event = append(event, v.name+"="+*v.label)
		} else if !strings.EqualFold(p.Unmeasured, v.name) {
			event = append(event, v.name+" missing")
		}
	}
	given := "Z=" + p.Z
	if p.Stratum != nil {
		given += ", stratum " + *p.Stratum
	}
	return "P(" + strings.Join(event, ", ") + " | " + given + ")"
}

func (o *observed) inequality(terms []bounds.WeightedCell, atMost *big.Rat) Inequality {
	var text strings.Builder
	q := Inequality{Terms: make([]Term, len(terms)), AtMost: rounded(atMost)}
	sum := new(big.Rat)
	for i, term := range terms {
		p := o.probability(term.Cell)
		q.Terms[i] = Term{placeOf(o.Table, term.Cell), rounded(term.Weight), rounded(p)}
		sum.Add(sum, p.Mul(p, term.Weight))
		if term.Weight.Sign() < 0 {
			text.WriteString(" - ")
		} else if i > 0 {
			text.WriteString(" + ")
		}
		if size := new(big.Rat).Abs(term.Weight); size.Cmp(one) != 0 {
			text.WriteString(size.RatString() + " ")
		}
		text.WriteString(q.Terms[i].String())
	}
	if len(terms) == 0 {
		text.WriteString("0")
	}
	q.Text, q.Observed = text.String()+" <= "+atMost.RatString(), rounded(sum)
	q.Margin = rounded(sum.Sub(atMost, sum))
	return q
}

func rounded(r *big.Rat) effect.Number { return effect.Number(lp.Float(r)) }

// classic returns the inequalities that Pearl (2003) gives for a check.
func (o *observed) classic(check string) []Inequality {
	switch {
	case check == AssumptionsCheck || o.TwoSample():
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
	type choice struct {
		arm   int
		share float64
	}
	shape := o.Shape()
	greatest := make([]choice, o.NumStrata()*shape.Treatments*shape.Outcomes)
	for _, s := range o.samples {
		total := lp.Float(s.Total)
		for _, c := range s.Cells {
			weight := o.roughWeight(c)
			if i := (c.Stratum*shape.Treatments+c.X)*shape.Outcomes + c.Y; c.Complete() && weight/total > greatest[i].share {
				greatest[i] = choice{c.Z, weight / total}
			}
		}
	}
	var list []Inequality
	for x := range shape.Treatments {
		var worst []bounds.WeightedCell
		var worstSum float64
		for stratum := range o.NumStrata() {
			var terms []bounds.WeightedCell
			var sum float64
			for y := range shape.Outcomes {
				if best := greatest[(stratum*shape.Treatments+x)*shape.Outcomes+y]; best.share > 0 {
					terms = append(terms, bounds.WeightedCell{Cell: table.Cell{Stratum: stratum, Z: best.arm, X: x, Y: y}, Weight: one})
					sum += best.share
				}
			}
			if sum > worstSum {
				worst, worstSum = terms, sum
			}
		}
		if worst != nil {
			list = append(list, o.inequality(worst, one))
		}
	}
	return list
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
		for i := 1; i < len(o.samples); i++ {
			fewer, more := o.samples[i-side], o.samples[i-1+side]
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
