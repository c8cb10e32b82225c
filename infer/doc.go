// Package infer accounts for sampling error in bounds: it gives confidence
// intervals for any question that a [bounds.Program] answers, tests the program's
// model, and finds the bounds at the best fit when the data contradict it. It also
// gives the usual estimates of a trial with their intervals.
//
// Each arm, in each stratum and each sample, is one multinomial of fixed size.
// A question that weights arms or strata by their shares is therefore about a
// population with the shares that were observed.
package infer
