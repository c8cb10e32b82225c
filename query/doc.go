// Package query reads and writes causal questions and assumptions: probabilities,
// expectations, conditioning, interventions and counterfactuals.
//
//	P(Y(X=1)=1) - P(Y(X=0)=1)       E[Y | do(X=1)] / E[Y | do(X=0)]
//	P(Y(X=0)=0 | X=1, Y=1)          E[Y(X=1, M(X=0))] - E[Y(X=0)]
//	Y(X=1) <= Y(X=0)                P(Y(X=1) < Y(X=0)) <= 0.01
//
// From loosest to tightest, the operators are ||, &&, the comparisons, + and -,
// * and /, and the prefixes - and !. Cov(A, B) and Var(A) expand to expectations.
// A name in `backticks` is always a variable. One in "quotes" is a level of the
// variable beside it if that has such a level, and otherwise a variable.
//
// The package gives syntax only; models and data give the values.
package query
