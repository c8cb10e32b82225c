package iv

import (
	"cmp"
	"context"
	"math"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/table"
)

// Prevalence is the population's share at the highest outcome level, which
// case-control data cannot tell. [Sensitivity] can vary it.
const Prevalence = "prevalence"

// maxPoints is the most points that a curve may have.
const maxPoints = 10_001

// SensitivityOptions say what to vary, and what to follow as it varies.
type SensitivityOptions struct {
	// Over is DefierShare, DirectShare, MissingGap or Prevalence.
	Over string
	// Ask is for ACE if it has no targets or queries.
	Ask
	// Assume has further assumptions, as for [NewProblem].
	Assume []string
	// Margin and Censoring are as in [Options].
	Margin    *big.Rat
	Censoring table.Censoring
	// From, To and Points give an even grid. Any left at nil or 0 is chosen to show
	// all the change in the bounds.
	From, To *big.Rat
	Points   int

	// Interval, Level and Seed choose the confidence band, as in [Options].
	Interval infer.Method
	Level    float64
	Seed     uint64

	// Solver is nil for the default.
	Solver lp.Solver
	// Progress, if set, is told of further pivots, perhaps from two goroutines at once.
	Progress func(pivots int)
}

// A SensitivityResult has the bounds as one quantity varies.
type SensitivityResult struct {
	Schema      int        `json:"schema"`
	Over        string     `json:"over"`
	Data        table.Data `json:"data"`
	Assumptions []string   `json:"assumptions"`
	// FitsFrom is the least value at which some population fits, if there is any.
	FitsFrom      bounds.Number `json:"fits_from"`
	FitsFromExact *big.Rat      `json:"fits_from_exact,omitempty"`
	// Curve is that of the first question, and Further has those of any others.
	Curve
	Further []Curve     `json:"further,omitempty"`
	Notes   table.Notes `json:"notes"`

	// Table is the table analysed.
	Table *table.Table `json:"-"`
}

// Curves returns every question's curve.
func (r *SensitivityResult) Curves() []Curve { return append([]Curve{r.Curve}, r.Further...) }

// A Curve is the bounds on one question along the grid.
type Curve struct {
	Target    Target   `json:"target"`
	Contrast  []string `json:"contrast,omitempty"`
	Treatment string   `json:"treatment,omitempty"`
	Query     string   `json:"query"`
	// Against is no effect, or the margin if Margin is set. A mean has none without a margin.
	Against bounds.Number `json:"against"`
	Margin  bool          `json:"margin,omitempty"`
	// Sign is Above or Below if the bounds lie strictly on that side of Against
	// between SignHoldsFrom and SignHoldsUntil, which otherwise have no value.
	// For a share, that is from FitsFrom; and until 1 if the sign is never lost.
	Sign                effect.Side   `json:"sign,omitempty"`
	SignHoldsFrom       bounds.Number `json:"sign_holds_from"`
	SignHoldsUntil      bounds.Number `json:"sign_holds_until"`
	SignHoldsUntilExact *big.Rat      `json:"sign_holds_until_exact,omitempty"`
	// IntervalSign, IntervalHoldsFrom and IntervalHoldsUntil say the same of the
	// confidence interval, where no test rejects the model.
	IntervalSign       effect.Side   `json:"interval_sign,omitempty"`
	IntervalHoldsFrom  bounds.Number `json:"interval_holds_from"`
	IntervalHoldsUntil bounds.Number `json:"interval_holds_until"`
	// Stretches divide all shares from 0 to 1, or the grid's prevalences, by what is found.
	Stretches []Stretch `json:"stretches"`
	Points    []Point   `json:"points"`
}

// A Stretch is a range of the varied quantity over which the finding is the same.
type Stretch struct {
	From float64 `json:"from"`
	To   float64 `json:"to"`
	Finding
}

// A Finding is the status of some bounds, and if they have a value to compare
// with, their side: Above, Below, or Spans even if they only touch it.
type Finding struct {
	Status bounds.Status `json:"status"`
	Side   effect.Side   `json:"side,omitempty"`
}

// A Point is the bounds at one value of the varied quantity.
type Point struct {
	At     float64       `json:"at"`
	Status bounds.Status `json:"status"`
	bounds.Span
	// Interval is there at every [Curve.Stride] points, unless a test rejects the model.
	Interval *infer.Interval `json:"interval,omitempty"`
}

// Sensitivity follows the sharp bounds as an assumption is relaxed, or as the
// prevalence behind case-control data varies, and finds where the data begin to
// fit, where the bounds lose their sign, and where the confidence interval does.
//
// For a share, both points are solved for exactly, whatever the grid, and for the
// missing outcomes they are found by bisection to nine digits. The bounds
// are neither convex nor monotone in a prevalence, so that is scanned, in at
// least 98 steps, and each change between two steps is narrowed by bisection to
// nine digits. A stretch that lies wholly within one step can be missed.
func Sensitivity(ctx context.Context, t *table.Table, o SensitivityOptions) (*SensitivityResult, error) {
	s, err := newSweep(ctx, t, o)
	if err != nil {
		return nil, err
	}
	switch {
	case o.Over == Prevalence:
		err = s.overPrevalence(ctx)
	case o.Over == effect.MissingGap, s.adjusted():
		err = s.scanLimits(ctx)
	default:
		err = s.overShare(ctx)
	}
	if err != nil {
		return nil, err
	}
	if s.Scale != nil {
		for i := range s.curves {
			s.curves[i].markOuter()
		}
	}
	s.addDesignNotes()
	if t.HasCounts() && o.Interval != effect.NoInterval {
		for i := range s.curves {
			if err := s.addBand(ctx, i); err != nil {
				return nil, err
			}
		}
	}
	r := s.swept
	r.Data, r.Curve, r.Further, r.Notes = s.Data(), s.curves[0], s.curves[1:], s.study.AllNotes()
	// These are about one point, and not the curve.
	r.Notes = slices.DeleteFunc(r.Notes, func(n table.Note) bool {
		return n.Code == "interval-empty" || n.Code == "case-control" && o.Over == Prevalence
	})
	return r, nil
}

// A sweep is a sensitivity analysis in the making.
type sweep struct {
	*analysis
	SensitivityOptions
	against []*big.Rat // for each question; nil if there is nothing to compare with
	grid    []*big.Rat // where the curves have points
	curves  []Curve
	swept   *SensitivityResult
}

func newSweep(ctx context.Context, t *table.Table, o SensitivityOptions) (*sweep, error) {
	if err := cmp.Or(o.check(), refuseMedian(o.Targets)); err != nil {
		return nil, err
	}
	if len(o.Targets) == 0 && len(o.Queries) == 0 {
		o.Targets = []Target{ACE}
	}
	a, err := newAnalysis(t, Options{Targets: o.Targets, Queries: o.Queries, Contrast: o.Contrast, Assume: o.Assume,
		Margin: o.Margin, Censoring: o.Censoring, Solver: o.Solver, Progress: o.Progress, Interval: o.Interval, Level: o.Level, Seed: o.Seed})
	switch {
	case err != nil:
		return nil, err
	case o.Over == effect.DefierShare && t.Scale.HasSwitching():
		return nil, option.Errorf("‹over› defiers has nothing to vary with ‹switch-time›, since everyone starts on their arm's treatment")
	case o.Over == effect.DefierShare && t.Z.Unordered:
		return nil, needsArmOrder(t, "‹over› defiers")
	case a.assumed().Has(o.Over) || (o.Over == effect.DefierShare && a.assumed().Has(effect.Monotone)):
		return nil, option.Errorf("‹over› %s varies what ‹assume› fixes; leave that assumption out", o.Over)
	}
	if o.Over == effect.MissingGap {
		if err := canVaryMissing(t); err != nil {
			return nil, err
		}
	}
	if o.Over == effect.DirectShare {
		if a.study, err = a.study.Assuming(a.assumed().WithDirectEffect()); err != nil {
			return nil, err
		}
	}
	if err := a.ask(); err != nil {
		return nil, err
	}
	if err := a.refuseUnknownSizes(ctx); err != nil {
		return nil, err
	}
	none := bounds.Number(math.NaN())
	s := &sweep{analysis: a, SensitivityOptions: o,
		swept: &SensitivityResult{Schema: effect.Schema, Over: o.Over, Assumptions: a.assumed().Texts(), FitsFrom: none, Table: a.Table}}
	for i, q := range a.questions {
		c := Curve{Target: q.Target, Contrast: q.Contrast, Treatment: q.Treatment, Query: q.Expr.String(),
			Against: none, SignHoldsFrom: none, SignHoldsUntil: none, IntervalHoldsFrom: none, IntervalHoldsUntil: none}
		against := q.Null()
		c.Margin = o.Margin != nil && (i == 0 || onOneScale(q.Target, a.questions[0].Target))
		if c.Margin {
			against = o.Margin
		} else if against == nil && q.Target != Mean {
			against = zero
		}
		if against != nil {
			c.Against = bounds.Rounded(against)
		}
		s.against, s.curves = append(s.against, against), append(s.curves, c)
	}
	return s, nil
}

// adjusted reports whether the bounds are estimated with covariates, and so are no one program's.
func (s *sweep) adjusted() bool { return len(s.Covariates) > 0 }

func (o SensitivityOptions) check() error {
	switch {
	case !slices.Contains([]string{effect.DefierShare, effect.DirectShare, effect.MissingGap, Prevalence}, o.Over):
		return option.Errorf("‹over› must be %s, %s, %s or %s", effect.DefierShare, effect.DirectShare, effect.MissingGap, Prevalence)
	case slices.Contains(o.Targets, Natural):
		return option.Errorf("only sharp bounds are followed, and the natural bounds are not sharp; ask for ace")
	case o.Points != 0 && (o.Points < 2 || o.Points > maxPoints):
		return option.Errorf("‹points› must be from 2 to %d", maxPoints)
	}
	for _, end := range []*big.Rat{o.From, o.To} {
		switch {
		case end == nil:
		case end.Sign() < 0 || end.Cmp(one) > 0:
			return option.Errorf("‹from› and ‹to› must be shares from 0 to 1")
		case o.Over == Prevalence && end.IsInt():
			return option.Errorf("‹from› and ‹to› must lie strictly between 0 and 1 for a prevalence")
		}
	}
	return nil
}

// evenGrid returns points values, from one to another.
func evenGrid(from, to *big.Rat, points int) ([]*big.Rat, error) {
	if from.Cmp(to) >= 0 {
		return nil, option.Errorf("the grid would run from %v to %v; give a ‹from› that is below ‹to›", lp.Float(from), lp.Float(to))
	}
	step := new(big.Rat).Sub(to, from)
	step.Quo(step, big.NewRat(int64(points-1), 1))
	grid := []*big.Rat{from}
	for len(grid) < points {
		grid = append(grid, new(big.Rat).Add(grid[len(grid)-1], step))
	}
	return grid, nil
}

func pointOf(at *big.Rat, r bounds.Range) Point {
	return Point{At: lp.Float(at), Status: r.Status, Span: r.Span()}
}
