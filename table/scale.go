package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
)

// A Scale says how a measurement or a time to an event became the levels of Y.
//
// Each value is shared between the knots on either side of it, so that its mean is
// kept. That is a random rounding of Y. The instrument, monotone response and every
// mean survive it, so bounds on the table hold for the outcome itself.
type Scale struct {
	// Knots has the place of each level of Y.
	Knots []Knot `json:"knots"`
	// Horizon is set for a time to an event. Y is then that time, up to the horizon,
	// and its last level has those who reach the horizon without the event.
	Horizon   float64   `json:"horizon,omitempty"`
	Censoring Censoring `json:"censoring,omitempty"`
	// Switching is set if participants may leave their arm's treatment, and are
	// then known only to have outlived the switch.
	Switching bool `json:"switching,omitempty"`

	required []Knot
}

// Timed reports whether the outcome is a time to an event. The scale may be nil.
func (s *Scale) Timed() bool { return s != nil && s.Horizon > 0 }

// HasSwitching reports whether there is a scale, and its participants may leave their arm's treatment.
func (s *Scale) HasSwitching() bool { return s.Timed() && s.Switching }

// OutcomeName is what questions call the table's outcome: T for a time to an event, and otherwise Y.
func (d *Design) OutcomeName() string {
	if d.Scale.Timed() {
		return "T"
	}
	return "Y"
}

// Censoring is what is assumed of those whose follow-up ends before the horizon.
type Censoring string

// The assumptions about censoring.
const (
	// IndependentCensoring takes them to fare like those still followed, in their stratum, arm and treatment.
	IndependentCensoring Censoring = "independent"
	// AnyCensoring lets their events come at any later time.
	AnyCensoring Censoring = "any"
)

// A Knot is a place on a scale: a value, or just to one side of it. No value is
// shared across two knots with the same Value, so such a pair is a cut.
type Knot struct {
	Value float64 `json:"value"`
	Side  Side    `json:"side,omitempty"`
}

// A Side places a knot beside its value.
type Side int8

// The sides, in order.
const (
	JustBelow Side = iota - 1
	At
	JustAbove
)

// Compare orders two knots along the scale.
func (k Knot) Compare(other Knot) int {
	return cmp.Or(cmp.Compare(k.Value, other.Value), cmp.Compare(k.Side, other.Side))
}

// String is the label of the knot's level, such as 50, <50 or >50.
func (k Knot) String() string {
	format := byte('f')
	if size := math.Abs(k.Value); size >= 1e15 || (size > 0 && size < 1e-6) {
		format = 'g'
	}
	if k.Value == 0 {
		k.Value = 0 // and not −0
	}
	return [...]string{"<", "", ">"}[k.Side-JustBelow] + strconv.FormatFloat(k.Value, format, -1, 64)
}

// Point is the knot's value as the decimal that it prints as, or nil if it is not finite.
func (k Knot) Point() *big.Rat {
	point, _ := ParseNumber(Knot{Value: k.Value}.String())
	return point
}

// lastKnot returns the last knot at or before a place on the scale.
func lastKnot(knots []Knot, place Knot) int {
	knot, found := slices.BinarySearchFunc(knots, place, Knot.Compare)
	if found {
		return knot
	}
	return knot - 1
}

// shareOnward is the share of a value that goes to the knot after its last one.
func shareOnward(knots []Knot, knot int, value float64) float64 {
	if value == knots[knot].Value {
		return 0
	}
	return (value - knots[knot].Value) / (knots[knot+1].Value - knots[knot].Value)
}

// check confirms that a stored scale is that of a variable.
func (s *Scale) check(y Variable) error {
	if s == nil {
		return nil
	}
	matches := len(s.Knots) >= 2 && len(s.Knots) == len(y.Levels) && len(y.Points) == len(y.Levels)
	for i, knot := range s.Knots {
		matches = matches && knot.Side >= JustBelow && knot.Side <= JustAbove && (i == 0 || s.Knots[i-1].Compare(knot) < 0) &&
			knot.String() == y.Levels[i] && knot.Point() != nil && knot.Point().Cmp(y.Points[i]) == 0
	}
	if !matches || s.Timed() && !slices.Equal(s.Knots[len(s.Knots)-2:], []Knot{{s.Horizon, At}, {s.Horizon, JustAbove}}) {
		return fmt.Errorf("the levels of %s are not the knots of its scale", y.Name)
	}
	return nil
}

// maxScale keeps the squares of an outcome's values far from overflow.
const maxScale = 1e100

// ends returns the knots that every table of these records has.
func (r *Records) ends() []Knot {
	if m := r.Measurement; m != nil {
		return []Knot{{m.Lowest, At}, {m.Highest, At}}
	}
	return []Knot{{0, At}, {r.FollowUp.Horizon, At}, {r.FollowUp.Horizon, JustAbove}}
}

func (m *Measurement) check() error {
	if !(m.Lowest < m.Highest && m.Lowest >= -maxScale && m.Highest <= maxScale) {
		return fmt.Errorf("the outcome's scale runs from %v to %v; its ends must differ, lowest first, and lie within ±%v", m.Lowest, m.Highest, maxScale)
	}
	for i, value := range m.Values {
		if value < m.Lowest || value > m.Highest {
			return fmt.Errorf("record %d: the outcome %v is outside its scale, %v to %v", i+1, value, m.Lowest, m.Highest)
		}
	}
	return nil
}

func (f *FollowUp) check() error {
	if !(f.Horizon > 0 && f.Horizon <= maxScale) {
		return fmt.Errorf("the horizon %v must be above zero, and at most %v", f.Horizon, maxScale)
	}
	for i, time := range f.Time {
		if time < 0 {
			return fmt.Errorf("record %d: the time %v is negative", i+1, time)
		}
		if f.Switch == nil {
			continue
		}
		if at := f.Switch[i]; !(at >= 0) || (at > time && !math.IsInf(at, 1)) {
			return fmt.Errorf("record %d: the switch at %v is not within follow-up, 0 to %v", i+1, at, time)
		}
	}
	return nil
}

// checkHorizon refuses a horizon at which an arm has no Kaplan–Meier estimate. An
// arm in which everyone had the event has one at any time.
func (r *Records) checkHorizon(z Variable) error {
	f := r.FollowUp
	longest, censored := make([]float64, len(z.Levels)), make([]bool, len(z.Levels))
	for i, time := range f.Time {
		if !math.IsNaN(time) && r.weight(i) > 0 {
			arm := r.Z[i]
			longest[arm], censored[arm] = max(longest[arm], time), censored[arm] || !f.Event[i]
		}
	}
	for arm, time := range longest {
		if censored[arm] && time < f.Horizon {
			return fmt.Errorf("the horizon %v is past all follow-up in arm %s, which ends at %v; give an earlier ‹horizon›", f.Horizon, z.Levels[arm], time)
		}
	}
	return nil
}

// Rescaled returns the table of the same measurement or time to an event, with
// these knots as well as any required before. Those beyond the ends of the scale are left out.
// Censoring matters only for a time, and may be empty to keep it as it is.
func (t *Table) Rescaled(censoring Censoring, required ...Knot) (*Table, error) {
	switch {
	case t.Scale == nil || t.Records == nil:
		return nil, errors.New("the table has no participants' measurements or times")
	case censoring != "" && censoring != IndependentCensoring && censoring != AnyCensoring:
		return nil, fmt.Errorf("censoring is %s or %s, not %q", IndependentCensoring, AnyCensoring, string(censoring))
	}
	return t.onKnots(cmp.Or(censoring, t.Scale.Censoring), slices.Concat(t.Scale.required, required))
}

// onKnots makes the table of t's records. Of t it needs only the variables and the design.
func (t *Table) onKnots(censoring Censoring, required []Knot) (*Table, error) {
	scale := &Scale{required: required}
	if f := t.Records.FollowUp; f != nil {
		scale.Horizon, scale.Censoring, scale.Switching = f.Horizon, censoring, f.Switch != nil
	}
	laws := t.laws(scale.Censoring)
	scale.Knots = t.chooseKnots(laws, required)
	return t.fill(scale, laws.of)
}

// fill makes the table that has these laws on a scale.
func (t *Table) fill(scale *Scale, laws []*law) (*Table, error) {
	y := Variable{Name: t.Y.Name, Label: t.Y.Label}
	for _, knot := range scale.Knots {
		y.Levels, y.Points = append(y.Levels, knot.String()), append(y.Points, knot.Point())
	}
	scaled, err := New(t.Z, t.X, y, t.Strata)
	if err != nil {
		return nil, err
	}
	scaled.Design, scaled.Records, scaled.Account = t.Design, t.Records, t.Account
	scaled.Scale, scaled.counted, scaled.estimated = scale, true, true
	scaled.counts, scaled.weights = make([]int64, scaled.storage()), make([]*big.Rat, scaled.storage())
	total := 0.0
	for _, law := range laws {
		total += law.weight + law.missingWeight
	}
	if total == 0 {
		return nil, errors.New("the records have no weight")
	}
	for group, law := range laws {
		scaled.addLaw(t.groupCell(group), law, total)
	}
	return scaled, nil
}

// addLaw fills the cells of one stratum, arm and treatment. A participant is
// counted at the last knot that their value or their follow-up reaches.
func (t *Table) addLaw(group Cell, l *law, total float64) {
	if l.weight+l.missingWeight == 0 {
		return
	}
	at := func(y int) int { return t.index(Cell{group.Stratum, group.Z, group.X, y}) }
	knots := t.Scale.Knots
	masses := make([]float64, 2*len(knots))
	for s := range l.sharing(knots) {
		t.counts[at(s.knot)] += s.people
		t.participants += s.people
		s.addTo(masses, s.mass)
	}
	t.counts[at(Missing)] += l.missing
	t.participants += l.missing
	masses[slot(0, true)] += l.missingWeight

	// Rounding the running total, and not each mass, keeps exact the group's weight
	// and that on either side of a cut.
	const digits = 12
	exponent := max(-290, int(math.Floor(math.Log10(total)))) - digits
	unit, _ := new(big.Rat).SetString(fmt.Sprintf("1e%d", exponent))
	var occupied []int
	for _, orLater := range []bool{false, true} {
		for knot := range knots {
			if masses[slot(knot, orLater)] > 0 {
				occupied = append(occupied, slot(knot, orLater))
			}
		}
	}
	running, rounded := 0.0, int64(0)
	for _, i := range occupied {
		if running += masses[i]; i == occupied[len(occupied)-1] {
			running = l.weight + l.missingWeight
		}
		units := max(1, int64(math.Round(running/math.Pow10(exponent)))-rounded)
		rounded += units
		weight := new(big.Rat).SetInt64(units)
		t.weights[at(slotY(i))] = weight.Mul(weight, unit)
	}
}

// A slot numbers the outcomes that a mass may have: each knot, and each knot or any later one.
func slot(knot int, orLater bool) int {
	if orLater {
		return 2*knot + 1
	}
	return 2 * knot
}

func slotY(slot int) int {
	if slot%2 == 1 {
		return AtLeast(slot / 2)
	}
	return slot / 2
}
