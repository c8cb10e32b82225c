// Package iv analyses a trial with noncompliance: assignment Z, treatment
// received X and outcome Y, where Z is random and acts on Y only through X.
//
// [Analyze] goes from a table to a [Result] in one call: sharp bounds with their
// intervals, the usual estimates, and the checks of the instrument. [Checks] runs
// the checks alone, and [Verify] rechecks a stored result.
//
// Named targets and assumptions are queries underneath. [Questions] and
// [NewProblem] give them to callers who work with package bounds directly.
package iv
