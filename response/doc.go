// Package response describes people by their response types: how each
// variable would respond, in that person, to every setting of its parents.
//
// In a trial a type says which treatment the person takes in each arm and which
// outcome they have under each treatment. A [Model] numbers these responses, a
// [Space] holds the types that some assumptions allow and turns questions into
// functions of a type, and a [Network] finds the best type among billions
// without listing them.
//
// # Searching the types
//
// A [Network] is a graph whose paths are the types, so the best column for any duals
// is a shortest path. The question and the assumptions are carried along as symbolic
// terms, and paths with the same future share a node. For Q arms, K treatments and M
// outcome levels, it is built in whichever order is smaller:
//
//   - Outcomes first, then each arm: M^K·Q·K edges. This suits many arms, and any diagram.
//   - Each treatment, with the set of arms used so far: Q·K·M·2^(Q−1) edges. This suits
//     many treatments or outcome levels.
//   - The same without defiers, where arms go in order: 3·Q·K·M edges, for every shape.
//
// A limit on defiers or direct effects joins two networks: one of those who keep the
// rule, and one of everyone, all counted as exceptions. Overcounting is harmless, since
// a limit's price is never negative.
//
// # Writing them out
//
// A [Grammar] is the types as a linear program of modest size. It comes in the same three orders:
//
//   - A rule for each profile, in which the treatment in each arm is left as a choice. If
//     the profiles are many, a [Reserve] finds those that a program needs.
//   - A rule for each treatment, outcome and set of arms, with a junction for each set.
//     Outcomes that must be in order form a ladder, which spares a rule for each pair.
//   - Without defiers, the network's runs of edges.
package response
