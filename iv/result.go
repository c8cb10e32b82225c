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
	// Targets, Queries and Contrast say what to bound, as in [Ask].
	Targets  []Target
	Queries  []string
	Contrast []string
	// Margin, if set, takes the place of no effect in the verdict on the first
	// question, and on others that are measured on its scale.
	Margin *big.Rat
	// Ladder asks for the first target's bounds under each standard set of assumptions.
	Ladder bool
	// Censoring is what is assumed of a time to an event. If it is empty it is the table's,
	// which is independent censoring unless the table was rescaled.
	Censoring table.Censoring
	// Curves asks for the bounds on the distributions of a measurement or a time to an event.
	Curves bool

	// The rest are as in [effect.Options].
	Assume      []string
	Interval    infer.Method
	Level       float64
	Alpha       float64
	Seed        uint64
	Certificate bool
	Solver      lp.Solver
	Progress    func(pivots int)
}

func (o Options) ask() Ask { return Ask{Targets: o.Targets, Queries: o.Queries, Contrast: o.Contrast} }

func (o Options) ofStudy() effect.Options {
	return effect.Options{Assume: o.Assume, Interval: o.Interval, Level: o.Level, Alpha: o.Alpha, Seed: o.Seed,
		Certificate: o.Certificate, Solver: o.Solver, Progress: o.Progress}
}

// A Result is the analysis of one trial. Its JSON is what [Verify] reads back.
type Result struct {
	effect.Result
	Margin    *float64   `json:"margin,omitempty"`
	Estimates []Estimate `json:"estimates"`
	// Uptake has, for the arms of each ITT estimate, the difference in the share who took the higher treatment.
	Uptake []Estimate `json:"uptake,omitempty"`
	// Conflicts say what the data contradict, if no population fits.
	Conflicts []Conflict `json:"conflicts,omitempty"`
	// Compliance has, for two ordered arms and two treatments, the range of each
	// compliance type's share. The entries' targets are the types' names.
	Compliance []effect.Entry `json:"compliance,omitempty"`
	Ladder     []Rung         `json:"ladder,omitempty"`
	Strata     []Stratum      `json:"strata,omitempty"`
	// Outcomes describes a measurement or a time to an event, and Curves is there if it was asked for.
	Outcomes []table.OutcomeSummary `json:"outcomes,omitempty"`
	Curves   []OutcomeCurve         `json:"curves,omitempty"`
	// AnyCensoring is there if the bounds take anyone's censoring to be independent.
	AnyCensoring *AnyCensoring `json:"any_censoring,omitempty"`

	// Table is the table analysed. After decoding JSON, get it from [table.Data.Table].
	Table *table.Table `json:"-"`
}

// Bound finds the first entry for a target, such as [ACE].
func (r *Result) Bound(target Target) (effect.Entry, bool) {
	return first(r.Bounds, func(e effect.Entry) bool { return e.Target == string(target) })
}

// Estimate finds the first of the usual estimates with a name, such as [ITT].
func (r *Result) Estimate(name string) (Estimate, bool) {
	return first(r.Estimates, func(e Estimate) bool { return e.Name == name })
}

func first[T any](list []T, wanted func(T) bool) (item T, found bool) {
	i := slices.IndexFunc(list, wanted)
	if i < 0 {
		return item, false
	}
	return list[i], true
}

// An Estimate is one of the usual point estimates, shown for comparison.
type Estimate struct {
	// Name is ITT, AsTreated, PerProtocol, Wald or Uptake.
	Name string `json:"name"`
	// Target is RMST if it compares restricted mean times, and is otherwise empty.
	Target Target `json:"target,omitempty"`
	// Contrast and Arms have the labels of the treatments and arms that it compares, if any.
	Contrast []string      `json:"contrast,omitempty"`
	Arms     []string      `json:"arms,omitempty"`
	Value    bounds.Number `json:"value"`
	// Participants is the number of people that it uses.
	Participants int64 `json:"participants"`
	// CompleteCases is set if it leaves out someone for a missing value, and so assumes
	// that they are like the rest.
	CompleteCases bool            `json:"complete_cases,omitempty"`
	Interval      *infer.Interval `json:"interval,omitempty"`
	// PValue is two-sided, by the method Test. Only a difference between arms has one.
	PValue *float64     `json:"p_value,omitempty"`
	Test   infer.Method `json:"test,omitempty"`
}
