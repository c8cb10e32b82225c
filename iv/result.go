package iv

import (
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/table"
)

// Options say what to analyse and how. The zero value gives the default report.
type Options struct {
	Ask
	// Assume lists the assumptions, as for [NewProblem]. By default there are none.
	Assume []string
	// Margin, if set, takes the place of no effect in the verdict on the first
	// question, and on others that are measured on its scale.
	Margin *big.Rat
	// Ladder asks for the first target's bounds under each standard set of assumptions.
	Ladder bool

	// EntryOptions choose the intervals and certificates. With [effect.NoInterval]
	// there are no p-values either.
	effect.EntryOptions
	// Alpha is the level at which a check rejects; zero means 1 − Level.
	Alpha float64

	// Solver is nil for the default.
	Solver lp.Solver
	// Progress, if set, is told of further pivots, perhaps from several goroutines at once.
	Progress func(pivots int)
}

// A Result is the analysis of one table. Its JSON is what [Verify] reads back.
type Result struct {
	Schema int `json:"schema"`
	// Group names the table, if it is one of many.
	Group *string `json:"group,omitempty"`
	Data  Data    `json:"data"`
	// Assumptions are those made beyond the instrument, in a standard spelling.
	Assumptions []string `json:"assumptions"`
	Margin      *float64 `json:"margin,omitempty"`

	Bounds    []Bound    `json:"bounds"`
	Estimates []Estimate `json:"estimates"`
	Checks    []Check    `json:"checks"`
	// Conflicts say what the data contradict, if no population fits.
	Conflicts []Conflict `json:"conflicts,omitempty"`
	// Compliance has, for two ordered arms and two treatments, the range of each
	// compliance type's share. The entries' targets are the types' names.
	Compliance []effect.Entry `json:"compliance,omitempty"`
	Ladder     []Rung         `json:"ladder,omitempty"`
	Strata     []Stratum      `json:"strata,omitempty"`
	Notes      []effect.Note  `json:"notes"`

	// Table is the table analysed. After decoding JSON, get it from [Data.Table].
	Table *table.Table `json:"-"`
}

// A Bound is the answer to one [Question].
type Bound struct {
	effect.Entry
	// Verdict is there if the target has a value for no effect, or a margin.
	Verdict *Verdict `json:"verdict,omitempty"`
	// Binding has the terms of the formulas of [Derive] that give the two ends. It is
	// there for the first question, if it has formulas and the table has at most
	// 12 cells, no strata and no missing values.
	Binding *Binding `json:"binding,omitempty"`
}

// A Binding names the term of a formula that attains each end.
type Binding struct {
	Lower string `json:"lower"`
	Upper string `json:"upper"`
}

// An Estimate is one of the usual point estimates, shown for comparison.
type Estimate struct {
	// Name is ITT, AsTreated, PerProtocol or Wald.
	Name string `json:"name"`
	// Contrast and Arms have the labels of the treatments and arms that it compares, if any.
	Contrast []string      `json:"contrast,omitempty"`
	Arms     []string      `json:"arms,omitempty"`
	Value    effect.Number `json:"value"`
	// Participants is the number of people that it uses.
	Participants int64            `json:"participants"`
	Interval     *effect.Interval `json:"interval,omitempty"`
}

// A Check asks whether any population fits the data under one model.
type Check struct {
	// Name is InstrumentCheck, MonotonicityCheck or AssumptionsCheck.
	Name string `json:"name"`
	// Assumed is set if the bounds rest on this model.
	Assumed bool `json:"assumed"`
	// Holds is set if some population reproduces the table exactly.
	Holds bool `json:"holds"`
	// PValue allows for sampling error, by the test that Method names. It may have no value.
	PValue effect.Number `json:"p_value"`
	Method infer.Method  `json:"method,omitempty"`
	// Rejected is set if PValue is at most Alpha, or has no value and Holds is not set.
	Alpha    float64 `json:"alpha"`
	Rejected bool    `json:"rejected"`
	// Inequalities are the classic implications of the model, met or not.
	Inequalities []Inequality `json:"inequalities,omitempty"`
	// Violated has at least one inequality unless the check holds.
	Violated []Inequality `json:"violated"`
	// Certificate proves Holds, as the lower bound on the constant 0, or its opposite.
	Certificate *bounds.Certificate `json:"certificate,omitempty"`
}

// Rejected reports whether the data reject a model on which the bounds rest.
func (r *Result) Rejected() bool {
	return slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Assumed && c.Rejected })
}

// ModelCheck returns the check of everything that the bounds rest on, taken together.
func (r *Result) ModelCheck() Check {
	var strictest Check
	for _, c := range r.Checks {
		if c.Assumed {
			strictest = c
		}
	}
	return strictest
}
