package iv

import (
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// A Target is a named causal quantity. Most compare a treatment hi with a treatment lo.
type Target string

// The targets.
const (
	ACE      Target = "ace"      // E[Y(hi)] − E[Y(lo)], the average causal effect
	Mean     Target = "mean"     // E[Y(x)], for each treatment
	RR       Target = "rr"       // E[Y(hi)] / E[Y(lo)]
	Natural  Target = "natural"  // the wider bounds of Robins and Manski on ACE
	ATT      Target = "att"      // ACE among those who took hi
	CACE     Target = "cace"     // ACE among those who take lo in the first arm and hi in the last
	Increase Target = "increase" // P(Y(hi) > Y(lo))
	Decrease Target = "decrease" // P(Y(hi) < Y(lo))
	PN       Target = "pn"       // P(Y(lo) = 0 | X = hi, Y = 1), the probability of necessity
	PS       Target = "ps"       // P(Y(hi) = 1 | X = lo, Y = 0), the probability of sufficiency
	RMST     Target = "rmst"     // the difference in mean time free of the event, up to the horizon
	Median   Target = "median"   // the difference in medians
	// Query marks a question that was written out. It cannot be asked for by name.
	Query Target = "query"
)

// Targets lists the targets that can be asked for by name.
func Targets() []Target {
	return []Target{ACE, Mean, RR, Natural, ATT, CACE, Increase, Decrease, PN, PS, RMST, Median}
}

// Null returns the target's value when treatment has no effect: 0 for a
// difference, 1 for a ratio, and otherwise nil.
func (t Target) Null() *big.Rat {
	switch t {
	case ACE, Natural, ATT, CACE, RMST, Median:
		return new(big.Rat)
	case RR:
		return big.NewRat(1, 1)
	}
	return nil
}

// ComparesMeans reports whether the target is a difference between two means of Y,
// and so on the scale of the usual estimates.
func (t Target) ComparesMeans() bool { return t == ACE || t == Natural || t == ATT || t == CACE }

// Ask says what to bound. With neither targets nor queries, it asks for ACE and
// Mean, and for a binary outcome RR and Natural too, or for a time to an event RR and RMST.
type Ask struct {
	Targets []Target
	// Queries are further questions, in the syntax of package query.
	Queries []string
	// Contrast has the labels of two treatments, hi then lo. If it is empty, each
	// treatment is compared with the lowest.
	Contrast []string
}

// A Question is one quantity to bound.
type Question struct {
	Target Target
	// Contrast has the labels of hi and lo, and Treatment the label for a Mean.
	Contrast  []string
	Treatment string
	// Expr is the quantity. For Natural it is the same as for ACE.
	Expr query.Expr
}

// Null is [Target.Null] of the question's target.
func (q Question) Null() *big.Rat { return q.Target.Null() }

// name says in an entry which question it answers.
func (q Question) name(e *effect.Entry) {
	e.Target, e.Contrast, e.Treatment = string(q.Target), q.Contrast, q.Treatment
}

// Questions spells out what is asked about a table: the targets in order, each
// for every contrast, and then the queries. Its errors are [option.Error]s. It refuses
// Median, which only [Analyze] can bound.
func Questions(t *table.Table, ask Ask) ([]Question, error) {
	if err := refuseMedian(ask.Targets); err != nil {
		return nil, err
	}
	return spellOut(t, ask)
}

func refuseMedian(targets []Target) error {
	if slices.Contains(targets, Median) {
		return option.Errorf("the target median takes a search over many programs, which only analyze makes; ask for ace, or for a ‹query› with a threshold")
	}
	return nil
}

func spellOut(t *table.Table, ask Ask) ([]Question, error) {
	contrasts, err := findContrasts(t, ask.Contrast)
	if err != nil {
		return nil, err
	}
	targets := ask.Targets
	if len(targets) == 0 && len(ask.Queries) == 0 {
		targets = []Target{ACE, Mean}
		if t.Scale.Timed() {
			targets = append(targets, RR, RMST)
		} else if t.Scale == nil && len(t.Y.Levels) == 2 {
			targets = append(targets, RR, Natural)
		}
	}
	terms := newTerms(t)
	var questions []Question
	for i, target := range targets {
		if err := target.suits(t); err != nil {
			return nil, err
		}
		switch {
		case slices.Contains(targets[:i], target):
		case target == Mean:
			for x, label := range t.X.Levels {
				questions = append(questions, Question{Target: Mean, Treatment: label, Expr: mean(terms.outcome(x), nil)})
			}
		default:
			for _, c := range contrasts {
				questions = append(questions, Question{Target: target, Contrast: c.labels(t.X), Expr: terms.compare(target, c)})
			}
		}
	}
	for _, text := range ask.Queries {
		expr, err := effect.Parse(t, text)
		if err == nil {
			err = suitsSwitching(t, expr)
		}
		if err != nil {
			return nil, option.Errorf("‹query›: %w", err)
		}
		questions = append(questions, Question{Target: Query, Expr: expr})
	}
	return questions, nil
}

// suits reports why a target has no meaning for a table.
func (t Target) suits(data *table.Table) error {
	if err := t.suitsKnots(data); err != nil {
		return err
	}
	switch {
	case !slices.Contains(Targets(), t):
		return option.Errorf("there is no target %q; choose from %v, or write it out with ‹query›", string(t), Targets())
	case t == CACE && data.Z.Unordered:
		return needsArmOrder(data, "the target cace")
	case t == Median && (data.Y.Unordered || !slices.IsSortedFunc(data.Y.Scores(), (*big.Rat).Cmp)):
		return option.Errorf("the target median needs the levels of %s in rising order; give them with ‹y-levels›, lowest first", data.Y.Name)
	case (t == PN || t == PS) && data.Scale == nil && len(data.Y.Levels) != 2:
		return option.Errorf("the target %s needs a binary outcome, and %s has %d levels; cut it in two, as in ‹y› '%[2]s>=%[4]s', or ask for increase and decrease",
			t, data.Y.Name, len(data.Y.Levels), data.Y.Levels[len(data.Y.Levels)/2])
	case t == RR && slices.ContainsFunc(data.Y.Scores(), func(score *big.Rat) bool { return score.Sign() < 0 }):
		return option.Errorf("the target rr is a ratio of means, which has no meaning when %s can be negative; ask for ace", data.Y.Name)
	}
	return nil
}

func needsArmOrder(t *table.Table, what string) error {
	return option.Errorf("%s needs an order of the arms (%s); give it with ‹z-levels›, lowest first", what, listed(t.Z.Levels))
}

// A contrast has the positions of two levels.
type contrast struct{ hi, lo int }

func (c contrast) labels(v table.Variable) []string { return []string{v.Levels[c.hi], v.Levels[c.lo]} }

// contrastOf finds the treatments of a [Question]'s contrast.
func contrastOf(t *table.Table, labels []string) contrast {
	return contrast{slices.Index(t.X.Levels, labels[0]), slices.Index(t.X.Levels, labels[1])}
}

func findContrasts(t *table.Table, labels []string) ([]contrast, error) {
	if len(labels) == 0 {
		var contrasts []contrast
		for x := 1; x < len(t.X.Levels); x++ {
			contrasts = append(contrasts, contrast{x, 0})
		}
		if contrasts == nil {
			return nil, option.Errorf("%s has one level, so there is nothing to compare; name the other with ‹x-levels›", t.X.Name)
		}
		return contrasts, nil
	}
	if len(labels) != 2 {
		return nil, option.Errorf("‹contrast› takes two treatments, HI,LO, not %d; put a label that has a comma in double quotes", len(labels))
	}
	var levels [2]int
	for i, label := range labels {
		level, found := t.X.Level(label)
		levels[i] = level
		if !found {
			return nil, option.Errorf("‹contrast›: %q is not a treatment; the levels of %s are %s", label, t.X.Name, listed(t.X.Levels))
		}
	}
	if levels[0] == levels[1] {
		return nil, option.Errorf("‹contrast› compares %q with itself; name two different treatments", labels[0])
	}
	return []contrast{{levels[0], levels[1]}}, nil
}

// compare writes a target that compares two treatments.
func (t terms) compare(target Target, c contrast) query.Expr {
	hi, lo := t.outcome(c.hi), t.outcome(c.lo)
	switch target {
	case RR:
		return join(mean(hi, nil), query.Div, mean(lo, nil))
	case ATT:
		return mean(join(hi, query.Sub, lo), t.took(c.hi))
	case CACE:
		return mean(join(hi, query.Sub, lo), t.follows(c.lo, c.hi))
	case Increase:
		return chance(join(hi, query.Greater, lo), nil)
	case Decrease:
		return chance(join(hi, query.Less, lo), nil)
	case PN:
		return chance(t.is(t.value(c.lo), 0), query.All(t.took(c.hi), t.had(1)))
	case PS:
		return chance(t.is(t.value(c.hi), 1), query.All(t.took(c.lo), t.had(0)))
	case RMST:
		hi, lo = t.value(c.hi), t.value(c.lo)
	case Median:
		return join(median(t.value(c.hi)), query.Sub, median(t.value(c.lo)))
	}
	return join(mean(hi, nil), query.Sub, mean(lo, nil))
}
