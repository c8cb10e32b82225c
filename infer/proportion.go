package infer

// LowerLimit returns the one-sided Clopper–Pearson limit for a proportion, at
// an error rate alpha of at most one half.
func LowerLimit(successes, trials int64, alpha float64) float64 {
	limit, _ := lowerLimit(successes, trials, alpha)
	return limit
}

// UpperLimit is the counterpart of [LowerLimit].
func UpperLimit(successes, trials int64, alpha float64) float64 {
	_, limit := lowerLimit(trials-successes, trials, alpha)
	return limit
}
