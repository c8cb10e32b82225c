package bounds

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// formulate writes a question as a program.
func (p *Program) formulate(ctx context.Context, question response.Ratio) (form, error) {
	f, err := p.stratifiedForm(ctx, question)
	if f == nil && err == nil {
		f, err = (&chooser{Program: p, question: question}).chooseEach(ctx, p.parts)
	}
	if p.parts[0].priced {
		return p.tie(f, err)
	}
	return f, err
}

// chooseEach writes each part in whichever form suits it.
func (c *chooser) chooseEach(ctx context.Context, parts []*part) (form, error) {
	var forms separateForms
	for _, part := range parts {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		f, err := c.choose(ctx, part)
		if _, refuted := f.(refutation); err != nil || refuted {
			return f, err
		}
		forms = append(forms, f)
	}
	if len(forms) == 1 {
		return forms[0], nil
	}
	return forms, nil
}

// A chooser writes the parts of one question.
type chooser struct {
	*Program
	question response.Ratio
	held     int // steps of the searches over types that are in memory
	// later is held to write a form in the middle of a solve, since the space is not safe for concurrent use.
	later   sync.Mutex
	solving bool // set from then on
}

// Sizes that were measured to divide the forms.
const (
	// The form of types is quickest up to this many cells, or half as many rows, and gives the plainest certificates.
	fewCells = 48
	// Cuts are quickest up to fewProfiles. With several treatments, or empty cells that
	// leave the population little freedom, they are so up to someProfiles.
	fewProfiles, someProfiles = 64, 750
	// Pools need severalArms. The compact form is quick on empty cells until there are manyArms.
	severalArms, manyArms = 5, 30
)

func (part *part) cells() int { return len(part.samples) * len(part.samples[0].Cells) }

func (c *chooser) choose(ctx context.Context, part *part) (form, error) {
	if f := c.reversal(part); f != nil {
		return f, nil
	}
	if c.only == onlyTypes || !c.generatesColumns() || (c.only == anyForm && part.cells() <= fewCells/3) {
		return c.lastResort(ctx, part)
	}
	if part.cells() > fewCells || c.only != anyForm {
		part.margins = c.margins(part)
	}
	if f := c.brokenMargin(part); f != nil {
		return f, nil
	}
	t := c.newTrial(part, c.question)
	if t == nil || c.only == onlyCompact {
		return c.generalForm(ctx, part)
	}
	if f := t.profileForm(t.mostProfiles()); f != nil && c.only == anyForm {
		return f, c.hold(len(f.profiles)*len(f.profiles[0]), part.strata[0])
	}
	if slices.Contains(t.separation.Free, false) || (c.only == anyForm && !t.suitsPools()) {
		return c.generalForm(ctx, part)
	}
	network, err := c.space.NetworkAvoiding(t.banned, t.quantities...)
	if err != nil {
		return nil, err
	}
	// Each end holds its witness, which has a flow for each route of some profiles.
	profiles := min(2*float64(t.occupied), math.Pow(float64(t.shape.Outcomes), float64(t.shape.Treatments)))
	steps := network.Size() + int(profiles)*t.shape.Arms*t.shape.Treatments
	return c.chain(ctx, newPooledForm(t, network), part, c.generalForm), c.hold(steps, part.strata[0])
}

func (t *trial) isSparse() bool { return 5*t.occupied < 4*t.part.cells() }

// mostProfiles is how many there may be for cuts to be the quickest form.
func (t *trial) mostProfiles() int {
	shortScale := len(t.arms) >= 3*t.shape.Outcomes
	switch {
	case len(t.arms) <= 2:
		return 0
	case t.shape.Treatments > 2 && (t.isSparse() || shortScale), t.isSparse() && len(t.arms) >= manyArms:
		return someProfiles
	case t.isSparse() || shortScale || t.part.cells() <= fewCells:
		return fewProfiles
	}
	return 0
}

// suitsPools reports whether the natural bounds are likely to be sharp, and the compact form slow.
func (t *trial) suitsPools() bool {
	if t.part.cells() <= fewCells || len(t.arms) < severalArms || len(t.part.margins) > 0 {
		return false
	}
	if math.Exp2(float64(len(t.arms))) <= 4*float64(t.shape.Outcomes) {
		return false // the sets of arms are few
	}
	// The more treatments, the more freedom there is in their outcomes.
	if t.shape.Treatments <= 2 {
		return !t.isSparse()
	}
	return 5*t.occupied >= 3*t.part.cells() || len(t.arms) >= manyArms
}

// generalForm returns one of the forms that serve every question.
func (c *chooser) generalForm(ctx context.Context, part *part) (form, error) {
	rows := len(c.layoutOf(part).rhs)
	if c.only == anyForm && (rows <= fewCells/2 || max(rows, part.cells()) <= fewCells) {
		return c.typeForm(ctx, part)
	}
	f := c.compactForm(part, c.question)
	switch {
	case f == nil || c.hold(f.size(), part.strata[0]) != nil:
		return c.lastResort(ctx, part)
	case c.only == onlyCompact:
		return c.chain(ctx, f, part, noForm), nil
	}
	return c.chain(ctx, f, part, c.lastResort), nil
}

// lastResort is the form of types, unless the part's strata can be taken apart after all.
func (c *chooser) lastResort(ctx context.Context, whole *part) (form, error) {
	if whole.priced || !c.mayPrice() {
		return c.typeForm(ctx, whole)
	}
	parts := c.divide(true)
	for _, part := range parts {
		part.priced = true
	}
	return c.tie(c.chooseEach(ctx, parts))
}

// hold adds a stratum's search over types to those in memory, and refuses if all
// the strata would take more than about a gigabyte. They are much alike,
// so those to come are judged by this one.
func (c *chooser) hold(steps, stratum int) error {
	const most, overhead = 4 * response.MaxEdges, 300
	i, _ := slices.BinarySearch(c.strata, stratum)
	if float64(c.held)+float64(steps+overhead)*float64(len(c.strata)-i) > most {
		return fmt.Errorf("%w: %d strata of a %v table are past the limit of %d steps in all their searches over types: merge strata, or %s",
			response.ErrTooLarge, len(c.strata), c.problem.Table.Shape(), most, table.MergeAdvice)
	}
	c.held += steps + overhead
	return nil
}

// A formChoice lets tests try a form on tables that are small enough to enumerate.
type formChoice int

const (
	anyForm formChoice = iota
	onlyPooled
	onlyCompact
	onlyTypes
)

func noForm(context.Context, *part) (form, error) {
	return nil, errors.New("the form that was asked for gave no solution")
}
