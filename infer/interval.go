package infer

import (
	"errors"
	"fmt"
	"math"

	"github.com/ivbounds/ivbounds/bounds"
)

// A Method is a way to make an interval or a test.
type Method string

// The methods for bounds.
const (
	// Default is the shortest that the coverage study backs: see [Analysis.DefaultMethod].
	Default Method = ""
	// Likelihood is a profile-likelihood interval, or a likelihood-ratio test,
	// with degrees of freedom that depend on the constraints that bind.
	Likelihood Method = "likelihood"
	// Exact optimises over simultaneous Clopper–Pearson limits. It is valid at
	// any sample size.
	Exact Method = "exact"
	// CrossFit chooses a dual solution on one part of the trial and averages its scores
	// over the rest. It alone allows for clusters, weights, covariates and error in the
	// shares of strata and arms.
	CrossFit Method = "crossfit"
)

// The methods of the binary tests and the usual estimates.
const (
	Fisher       Method = "fisher"       // one-sided Fisher tests of the inequalities
	Inequalities Method = "inequalities" // the worst of many inequalities, with standard errors that follow the design
	Newcombe     Method = "newcombe"     // two score intervals, combined
	Fieller      Method = "fieller"      // the ratios that a test does not reject
	Robust       Method = "robust"       // standard errors that follow the design, as those of CrossFit do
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

// Rejected reports whether the interval is empty, because the method
// rejects the model at this level.
func (i Interval) Rejected() bool { return math.IsNaN(i.Lower) }

// Contains reports whether the interval holds a value.
func (i Interval) Contains(value float64) bool { return i.Lower <= value && value <= i.Upper }

// Holding returns the interval widened to hold some bounds, if they exist. An empty one stays empty.
func (i Interval) Holding(s bounds.Span) Interval {
	if s.Lower.Exists() && !i.Rejected() {
		i.Lower, i.Upper = min(i.Lower, float64(s.Lower)), max(i.Upper, float64(s.Upper))
	}
	return i
}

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

func isOmitted(err error) bool {
	_, ok := errors.AsType[*OmittedError](err)
	return ok
}

// A DesignError refuses data from which no honest interval can be made: too few
// clusters, or covariates that all but determine the arm.
type DesignError struct{ detail string }

func (e *DesignError) Error() string { return e.detail }

// CheckLevel refuses a confidence level that is not strictly between 0 and 1.
func CheckLevel(level float64) error {
	if !(level > 0 && level < 1) {
		return fmt.Errorf("the confidence level %v must lie strictly between 0 and 1, such as 0.95", level)
	}
	return nil
}
