// Package scm evaluates structural causal models (Pearl 2003, sections 3.1 to 3.3).
//
// A model gives each variable a mechanism: a function of other variables and,
// if it is drawn from a distribution, of a noise term of its own. A unit is one
// value for every noise term, and it keeps them in every counterfactual world.
// Variables that share a latent cause have dependent errors.
//
// Read a model with [Parse] or build one with [New]. [Model.Evaluate] answers a
// query, [Model.Distribution] gives an exact joint distribution, [Model.Sample]
// draws units, and [Model.Do] makes a submodel.
//
// All of these work on one network, which holds a copy of a variable for each
// world in which its inputs differ, and only the variables that the question
// depends on. The copies share their noise. Conditioning on evidence in the
// network is therefore abduction, action and prediction in one step.
package scm
