// Package effect answers a causal query from a diagram and data.
//
// [Query] gives an identified query its estimate and formula. Any other gets
// bounds from the linear program over the diagram's response types: sharp ones
// if the diagram is inputs feeding one block with a shared latent cause, and
// otherwise outer ones, from the nearest diagram of that kind. With counts,
// either comes with a confidence interval.
//
// An [Entry] is one answer as reports store it, and a [Bounder] makes entries
// from any program.
package effect
