package effect

import (
	"slices"

	"github.com/ivbounds/ivbounds/table"
)

// Schema is the version of the JSON that reports are written in. It changes
// only if a key is removed or takes another meaning.
const Schema = 1

// Revision is the version of the methods behind intervals and p-values. It changes
// when one of them gives other numbers, so that [Verify] knows which it can recompute.
const Revision = 2

// A Result is the answer to some questions about one study. Its JSON is the report.
type Result struct {
	Schema int `json:"schema"`
	// Group names the sample, if it is one of many.
	Group    *string    `json:"group,omitempty"`
	Revision int        `json:"revision,omitempty"`
	Data     table.Data `json:"data"`
	// Assumptions are those made beyond the diagram, in a standard spelling.
	Assumptions []string `json:"assumptions"`
	// Solver names the linear programming solver, unless it is the default.
	Solver string `json:"solver,omitempty"`
	// Seed is that of cross-fitting, unless it is the default.
	Seed uint64 `json:"seed,omitempty"`
	// Derivation is nil for a trial.
	*Derivation

	Bounds []Entry     `json:"bounds"`
	Checks []Check     `json:"checks"`
	Notes  table.Notes `json:"notes"`
}

// A Derivation says how a diagram's query was answered.
type Derivation struct {
	// Diagram is dagitty text.
	Diagram    string     `json:"diagram"`
	Identified bool       `json:"identified"`
	Formulas   []Equation `json:"formulas,omitempty"`
	// EmptyStrata lists those that the formulas need and that have nobody in them.
	EmptyStrata []string `json:"empty_strata,omitempty"`
	// Program is set if the bounds come from a linear program, and not from the formulas.
	Program *Program `json:"program,omitempty"`
	// Search is set if they come from a polynomial program.
	Search      *Search            `json:"search,omitempty"`
	Experiments []StoredExperiment `json:"experiments,omitempty"`
	// Files is the same as in the result's Data.
	Files []table.File `json:"files"`
}

// An Equation is a formula, written out.
type Equation struct {
	Text  string `json:"text"`
	LaTeX string `json:"latex"`
}

// A Program describes the linear program behind an answer.
type Program struct {
	Inputs []string `json:"inputs"`
	Block  []string `json:"block"`
	// Strata are the further inputs, each joint level of which is a population of its own.
	Strata []string `json:"strata,omitempty"`
	// Relaxed says why the bounds are outer ones. It is empty if they are sharp.
	Relaxed string `json:"relaxed,omitempty"`
	// SetAside lists the measured variables that were treated as latent.
	SetAside []string `json:"set_aside,omitempty"`
	// PValue is that of the program's check, if counts do not fit it exactly.
	PValue *float64 `json:"p_value,omitempty"`
}

// The codes of the notes that a reader of a diagram's answer must not miss.
const (
	DiagramRejected = "diagram-rejected" // the data reject an independence that the diagram implies
	EmptyStratum    = "empty-stratum"    // a formula needs a stratum with nobody in it
)

// Rejected reports whether the data reject a model on which the bounds rest.
func (r *Result) Rejected() bool {
	return slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Assumed && c.Rejected })
}

// Check finds a check by its name, such as [InstrumentCheck].
func (r *Result) Check(name string) (Check, bool) {
	i := slices.IndexFunc(r.Checks, func(c Check) bool { return c.Name == name })
	if i < 0 {
		return Check{}, false
	}
	return r.Checks[i], true
}

// ModelCheck returns the check that speaks for all that the bounds rest on: the last
// that rejects, or else the last. With no such check, it is one that holds.
func (r *Result) ModelCheck() Check {
	strictest := Check{Holds: true, PValue: noValue}
	for _, c := range r.Checks {
		if c.Assumed && (c.Rejected || !strictest.Rejected) {
			strictest = c
		}
	}
	return strictest
}
