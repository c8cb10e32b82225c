// Package bounds finds the least and greatest value that a causal question can
// take in any population that reproduces a table (Balke and Pearl 1997).
//
// A population is a distribution over response types. The table's cells and the
// question are linear in it, so the bounds are a pair of linear programs. They
// are solved exactly, and each end has a [Certificate]: a population that attains
// it, and an inequality, true of every type, that no population can pass.
// Data that no population reproduces are a finding, with a certificate of their
// own, and not an error.
//
// # What each feature does to the program
//
//   - A statement about everyone removes types. A limit on a probability adds a row.
//   - An empty cell removes its row, and the types that would be in it.
//   - A missing X or Y adds columns that move people from the cells where they may be to
//     the one where they were recorded.
//   - The assumption missing<=e pairs the missing outcomes with levels in the recorded
//     proportions, and adds a row that limits the moves to other levels.
//   - A measurement or a time changes nothing: package table shares it between knots,
//     and a censored time is missing among the later ones.
//   - Two samples keep the rows of the two margins only.
//   - Strata are one program each. A limit ties them into one. If that would be very
//     large, a single limit gets a price in place of its row.
//   - A direct effect, or a diagram, changes which responses a type lists.
//   - A ratio N/D is bounded by Dinkelbach's method: minimise N − tD, and move t to the
//     optimum's ratio until the minimum is 0. A D that the table gives just divides.
//     The compact form moves t within a single search.
//
// # Forms
//
// Each question gets one of five forms, and all give the same kind of certificate. A
// profile is a joint value of the potential outcomes. A law of profiles fits an arm if it
// can be transported to the arm's cells.
//
//   - Types has a row for each occupied cell, and generates its columns for the simplex
//     method. It serves small tables, and is the last resort.
//   - Compact has the rules of a [response.Grammar] as its columns, and is solved by an
//     interior-point method. It serves every model, design and question on a larger table.
//   - Profiles has a row for each profile, and each failed transport is a cut (Hall's
//     theorem). It serves many arms and few profiles.
//   - Pooled proves the natural bounds sharp, or gives way to the compact form. It serves
//     five or more arms with most cells occupied, and questions about the outcomes alone.
//   - Stratified has one stratum's rows. Strata differ only in the right-hand side, so
//     each basis is remembered, as in [Batch]. It serves many small strata.
//
// With several arms very many populations attain a bound, so a vertex is costly to reach
// and not needed. The compact and pooled forms both find one in the middle, keep most of
// it in whole units, and solve exactly for the rest. The pooled form has four steps:
//
//  1. A relaxation matches only the cells on which the natural bounds rest, and the total
//     of each arm's others: its pool. Its duals prove a bound.
//  2. A population spread over the relaxation's cheapest types is scaled to the table by
//     Newton's method.
//  3. Most of it is kept. The relaxation places the rest exactly.
//  4. An exact maximum flow moves people between the cells of each pool. If it succeeds,
//     the bound is attained. If not, the pool is split, and steps 3 and 4 are tried again.
//
// The two ends of a large program run on two cores, and neither depends on the other's timing.
package bounds
