package infer

import (
	"fmt"
	"math"
)

// A Method is a way to make an interval or a test.
type Method string

// The methods for bounds.
const (
	// Default is Likelihood where the coverage study backs it, and otherwise Exact.
	Default Method = ""
	// Likelihood is a profile-likelihood interval, or a likelihood-ratio test,
	// with degrees of freedom that depend on the constraints that bind.
	Likelihood Method = "likelihood"
	// Exact optimises over simultaneous Clopper–Pearson limits. It is valid at
	// any sample size.
	Exact Method = "exact"
)

// The methods of the binary tests and the usual estimates.
const (
	Fisher   Method = "fisher"   // one-sided Fisher tests of the inequalities
	Newcombe Method = "newcombe" // two score intervals, combined
	Fieller  Method = "fieller"  // the ratios that a test does not reject
)

// An Interval is a confidence interval. For bounds, it covers each value between
// the population's bounds with probability Level.
type Interval struct {
	// Method is never Default.
	Method Method
	Level  float64
	// Lower and Upper may be infinite. Both are NaN if the model is rejected.
	Lower, Upper float64
}

// Rejected reports whether the interval is empty, because the [Exact] method
// rejects the model at this level.
func (i Interval) Rejected() bool { return math.IsNaN(i.Lower) }

// Contains reports whether the interval holds a value.
func (i Interval) Contains(value float64) bool { return i.Lower <= value && value <= i.Upper }

// A Reason says why there is no interval or test.
type Reason string

// The reasons.
const (
	TooLarge      Reason = "too-large"     // the table is past the method's size limit
	Probabilities Reason = "probabilities" // the table has no sample size
	Design        Reason = "design"        // the arms are not multinomial samples
)

// An OmittedError reports that an interval or a test is left out. The bounds
// themselves are unaffected.
type OmittedError struct {
	Reason Reason
	detail string
}

func (e *OmittedError) Error() string { return e.detail }

func omitted(reason Reason, format string, args ...any) error {
	return &OmittedError{reason, fmt.Sprintf(format, args...)}
}

// CheckLevel refuses a confidence level that is not strictly between 0 and 1.
func CheckLevel(level float64) error {
	if !(level > 0 && level < 1) {
		return fmt.Errorf("the confidence level %v must lie strictly between 0 and 1, such as 0.95", level)
	}
	return nil
}
