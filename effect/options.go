package effect

import (
	"cmp"
	"strconv"

	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/option"
)

// NoInterval is the method that asks for no intervals and no p-values.
const NoInterval infer.Method = "none"

// DefaultLevel is the confidence level unless another is given.
const DefaultLevel = 0.95

const maxEffort = 1e6

// Options say what a [Study] assumes and reports. The zero value assumes nothing
// beyond the diagram, and gives 95% intervals.
type Options struct {
	// Assume lists assumptions. Each is a named one such as [Monotone], a statement
	// about everyone such as "Y(X=1) <= Y(X=0)", or a limit such as
	// "P(Y(X=1) < Y(X=0)) <= 0.01".
	Assume []string
	// Experiments are further data for a diagram's [Query].
	Experiments []Experiment
	// Effort multiplies the work allowed for a diagram's polynomial program; zero means 1.
	Effort float64

	// Interval is the method, or [NoInterval]. By default it suits the question and data.
	Interval infer.Method
	// Level is the confidence level; zero means [DefaultLevel].
	Level float64
	// Alpha is the level at which a check rejects; zero means 1 − Level.
	Alpha float64
	// Seed fixes the folds of cross-fitting; zero means [infer.DefaultSeed].
	Seed uint64
	// Certificate asks for the proofs that [Verify] rechecks.
	Certificate bool

	// Solver is nil for the default.
	Solver lp.Solver
	// Progress, if set, is told of further pivots, perhaps from several goroutines at once.
	Progress func(pivots int)
}

// withDefaults fills in the defaults, and checks the numbers.
func (o Options) withDefaults() (Options, error) {
	o.Level, o.Seed = cmp.Or(o.Level, DefaultLevel), cmp.Or(o.Seed, infer.DefaultSeed)
	if infer.CheckLevel(o.Level) != nil {
		return o, option.Errorf("‹level› must lie between 0 and 1, such as 0.95")
	}
	if !(o.Effort >= 0 && o.Effort <= maxEffort) {
		return o, option.Errorf("‹effort› must be positive, and at most a million")
	}
	if o.Alpha == 0 { // in decimals, so that 0.95 gives 0.05
		o.Alpha, _ = strconv.ParseFloat(strconv.FormatFloat(1-o.Level, 'g', 12, 64), 64)
	}
	if infer.CheckLevel(o.Alpha) != nil {
		return o, option.Errorf("‹alpha› must lie between 0 and 1, such as 0.05")
	}
	return o, nil
}
