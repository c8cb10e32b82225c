// Package infer accounts for sampling error in bounds: it gives confidence
// intervals for any question that a [bounds.Program] answers, tests the program's
// model, and finds the bounds at the best fit when the data contradict it. It also
// gives the usual estimates of a trial with their intervals.
//
// The [Likelihood] and [Exact] methods take each arm, in each stratum and each sample,
// to be one multinomial of fixed size. [CrossFit] follows the table's design: its
// clusters, weights and covariates, and the error in its strata's and arms' shares.
//
// # Cross-fitting
//
// A [bounds.Flow] writes a question's network as the arcs of one small program, which a
// simplex method solves for table after table in floating point. Nothing rests on that
// solver: a shortest path then shifts its duals until they hold for every type. The
// records are sorted into a canonical order and dealt into folds, and each is asked only
// for a tally and a score. So categories, measurements and censored times share one
// method, and the usual estimates share its variance.
package infer
