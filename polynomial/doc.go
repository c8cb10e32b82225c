// Package polynomial bounds any query on any discrete causal diagram.
//
// Each district of the diagram, a set of variables that latent causes join, has
// its own law of response types. The data and the query are polynomials in those
// laws. [Solve] first reduces them: it substitutes what the data determine, and
// inverts the mechanisms of selection, nonresponse and misclassification. If
// products are left it branches and bounds. Each bound comes with a proof, and with
// a witness where one is found: a population that fits the data exactly.
// [Verify] rechecks both in rational arithmetic, with no solver.
//
// A sample seldom meets a diagram's equalities. [BestFit] finds the nearest
// data that do, and [Profile] follows the query away from them.
//
// # Method
//
// Each district's law is kept as a junction tree, so that only responses which some
// event joins are listed together.
//
//  1. Reduce. Tian's factors make complete data linear in each district, and whatever
//     they determine is substituted. Selection, nonresponse and misclassification pass
//     the data through a small matrix, which is inverted.
//  2. Split what is left into parts that share no unknown. A part without products is
//     one exact linear program.
//  3. Branch on McCormick's relaxation of the others, narrowing the box at each case.
//     This uses a small dense simplex in floating point. Any duals give a valid bound on
//     a box, so rounding can weaken a bound but not falsify it.
//  4. Find a witness. Successive linear programs reach a local optimum. Its factors are
//     fixed at fractions, one by one, until an exact linear program can finish it, and it
//     is checked in the original polynomials.
//
// The best fit and the profile likelihood come from an interior-point method on the same
// polynomials.
package polynomial
