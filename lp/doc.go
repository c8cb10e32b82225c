// Package lp solves linear programs exactly:
//
//	minimise c·x  subject to  A x = b,  x ≥ 0,
//
// where the columns of A come from a [Source] and may be far too many to write
// out. A [Solver] searches for the best basis in floating point. [Solve] then
// recomputes that basis in rational arithmetic, and pivots on exactly if it is
// not yet optimal, so rounding can cost time but never change an answer.
// [Check] confirms a solution with no solver at all.
//
// The basis is recomputed by Dixon's lifting from a sparse factorisation modulo a prime,
// and every column is priced exactly. The native search is a revised primal simplex with
// an explicit inverse. That costs memory, 8 bytes times the square of the rows, but makes
// steepest-edge weights cheap for newly generated columns.
//
// # Large programs
//
// A [Composite] is written out, and solved by an interior-point method in 5 to 40 steps,
// however degenerate it is. The search works on a sample of the columns, and admits others as
// its duals ask for them; those of a [Reserve] are not even written until then.
// It stops once it is clear which variables are positive in some optimum. Those have
// room to move, so most are fixed at rounded values, and a sparse basis of the rest is
// solved for exactly. The duals are found in the same way. The answer stands only if
// both are feasible and have the same value, in rational arithmetic.
package lp
