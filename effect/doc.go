// Package effect answers causal questions from a diagram, assumptions and a sample.
//
// A [Study] holds those three, and [Study.Analyze] takes questions to a [Result]:
// bounds, intervals and the checks of what they rest on. [NewTrial] makes the study
// of a table under the instrument diagram, and [Query] does the same for one question
// about any diagram. A diagram that is a trial gets the answers of a trial.
//
// A question goes to the first way of solving that takes it. One is the linear
// program over response types. Another is the formula of an identified query.
// [Verify] rechecks a result, whichever gave it.
package effect
