// Package trials simulates trials whose truth is known, to validate the
// analysis and to plan studies.
//
// A [Trial] is a structural model with an assignment, a treatment and an
// outcome. It comes from a model file, a built-in [Scenario], a list of
// response types ([FromTypes]) or [Random]. [Trial.Population] gives its exact
// table, [Trial.Draw] a sample from it, and its model the true value of any query.
package trials
