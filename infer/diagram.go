package infer

import (
	"context"
	"errors"
	"math"
	"math/big"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/polynomial"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// Multinomial returns an [OmittedError] unless all the data of a diagram are counts of independent people.
func Multinomial(samples ...*table.Joint) error {
	switch {
	case slices.ContainsFunc(samples, func(j *table.Joint) bool { return j.Participants == 0 }):
		return omitted(Probabilities, "probabilities carry no sample size, so there are no intervals or p-values; give counts to get them")
	case slices.ContainsFunc(samples, func(j *table.Joint) bool { return j.Design.Cluster != "" || j.Design.Weighted() }):
		return omitted(Design, "with clusters or weights, this diagram has no test of fit and no interval of its own")
	}
	return nil
}

// DiagramFit is [polynomial.BestFit], with an [OmittedError] where there is no fit.
func DiagramFit(ctx context.Context, p polynomial.Problem) (*polynomial.Fit, error) {
	fit, err := polynomial.BestFit(ctx, p)
	return fit, omittedFrom(err, "best fit")
}

// NoFit is the reason when no population that meets the assumptions could give the data at all.
const NoFit Reason = "no-fit"

func omittedFrom(err error, what string) error {
	switch {
	case errors.Is(err, polynomial.ErrTooLarge):
		return omitted(TooLarge, "there is no %s, since %v", what, err)
	case errors.Is(err, polynomial.ErrNoFit):
		return omitted(NoFit, "there is no %s, since %v", what, err)
	}
	return err
}

// DiagramTest is the likelihood-ratio test of a diagram and its assumptions. Its degrees
// of freedom count the constraints that hold the fit (Cox and Shi, 2023). A thin cell
// adds more than 1 to the deviance on average, which Williams's (1976) factor allows for.
func DiagramTest(fit *polynomial.Fit) Test {
	const mostExcess = 1.0 / 6 // that of a cell which expects about one participant
	excess := 0.0
	for _, expected := range fit.Expected {
		excess += mostExcess / max(1, expected)
	}
	freedom := float64(max(1, fit.Freedom))
	factor := 1 + min(excess/freedom, 2*mostExcess)
	return Test{Method: Likelihood, PValue: distuv.ChiSquared{K: freedom}.Survival(fit.Deviance / factor)}
}

// DiagramInterval is the profile-likelihood interval for a question on any diagram. The
// result is that of the counts or, if no population fits them, of their best fit.
// Each end has the degrees of freedom of the constraints that hold it (Cox and Shi, 2023).
func DiagramInterval(ctx context.Context, p polynomial.Problem, question query.Expr, r *polynomial.Result, method Method, level float64) (Interval, error) {
	if method != Default && method != Likelihood {
		return Interval{}, omitted(Design, "this diagram has no %s interval, only the likelihood one", method)
	}
	if r.Status != polynomial.Sharp && r.Status != polynomial.Outer {
		return Interval{}, omitted(NoFit, "there is no interval, since the query has no value at the best fit")
	}
	limit := func(constraints int) float64 { return distuv.ChiSquared{K: float64(constraints)}.Quantile(level) }
	lower, upper, err := polynomial.Profile(ctx, p, question, r, limit)
	if err != nil {
		return Interval{}, omittedFrom(err, "interval")
	}
	// The search is local, so it only measures how far sampling moves a witness. An unfinished bound moves as far.
	extend := func(reached float64, bound, inner *big.Rat, sign float64) float64 {
		if bound == nil {
			return math.Inf(int(sign))
		}
		furthest := max(sign*reached, sign*lp.Float(bound))
		if inner != nil && !r.Relaxed {
			furthest = max(furthest, sign*(lp.Float(bound)+reached-lp.Float(inner)))
		}
		return sign * furthest
	}
	lower, upper = extend(lower, r.Lower, r.InnerLower, -1), extend(upper, r.Upper, r.InnerUpper, 1)
	least, greatest := r.Extent()
	return Interval{Method: Likelihood, Level: level, Lower: max(lower, least), Upper: min(upper, greatest)}, nil
}
