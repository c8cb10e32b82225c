// Package infer accounts for sampling error in bounds: it gives confidence
// intervals for any question that a [bounds.Program] answers, tests the program's
// model, and finds the bounds at the best fit when the data contradict it. It also
// gives the usual estimates of a trial with their intervals.
//
// The [Likelihood] and [Exact] methods take each arm, in each stratum and each sample,
// to be one multinomial of fixed size. [CrossFit] follows the table's design: its
// clusters, weights and covariates, and the error in its strata's and arms' shares.
package infer
