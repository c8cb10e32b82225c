// Package newton finds a local minimum of a polynomial log-likelihood, plus a multiple
// of a ratio, subject to polynomial equations over a box. It is a primal–dual
// interior-point method with an augmented Lagrangian for the equations.
package newton

import (
	"math"

	"github.com/ivbounds/ivbounds/polynomial/internal/algebra"
)

// A Term is a multiple of a product of features.
type Term struct {
	Coefficient float64
	Factors     []int
}

// A Poly is a polynomial in features.
type Poly []Term

// Round returns a polynomial in floating point.
func Round(p algebra.Poly) Poly {
	var rounded Poly
	for _, m := range p.Monomials() {
		rounded = append(rounded, Term{p[m].Float(), m.Factors()})
	}
	return rounded
}

// Linear reports whether no term is a product.
func (p Poly) Linear() bool {
	for _, t := range p {
		if len(t.Factors) > 1 {
			return false
		}
	}
	return true
}

// A Log is −Weight·log(Poly).
type Log struct {
	Poly
	Weight float64
}

// A Problem is to minimise the sum of the logs, plus Pull·Num/Den.
type Problem struct {
	// Lo and Hi limit the variables. Those in Free may move.
	Lo, Hi []float64
	Free   []int
	// Features are sums of variables.
	Features  [][]int
	Logs      []Log
	Equations []Poly
	Num, Den  Poly
	Pull      float64
}

// A Point is a value of each variable, with the features there.
type Point struct {
	X        []float64
	features []float64
	sums     [][]int
}

// At evaluates the features.
func (p *Problem) At(x []float64) Point {
	point := Point{x, make([]float64, len(p.Features)), p.Features}
	for i, sum := range p.Features {
		for _, j := range sum {
			point.features[i] += x[j]
		}
	}
	return point
}

// product is a term's value without its factors at two positions, either of which may be −1.
func (at Point) product(t Term, skip, skipToo int) float64 {
	value := t.Coefficient
	for k, feature := range t.Factors {
		if k != skip && k != skipToo {
			value *= at.features[feature]
		}
	}
	return value
}

// Value evaluates a polynomial.
func (at Point) Value(p Poly) float64 {
	sum := 0.0
	for _, t := range p {
		sum += at.product(t, -1, -1)
	}
	return sum
}

// AddGradient adds a multiple of a polynomial's gradient to a vector over the variables.
func (at Point) AddGradient(to []float64, p Poly, weight float64) {
	for _, t := range p {
		for k, feature := range t.Factors {
			slope := weight * at.product(t, k, -1)
			for _, j := range at.sums[feature] {
				to[j] += slope
			}
		}
	}
}

// Loss is the sum of the logs, which is +Inf outside their domain.
func (p *Problem) Loss(at Point) float64 {
	sum := 0.0
	for _, l := range p.Logs {
		value := at.Value(l.Poly)
		if value <= 0 {
			return math.Inf(1)
		}
		sum -= l.Weight * math.Log(value)
	}
	return sum
}

// Violation is the largest error in an equation.
func (p *Problem) Violation(at Point) float64 {
	worst := 0.0
	for _, e := range p.Equations {
		worst = max(worst, math.Abs(at.Value(e)))
	}
	return worst
}

// Convex reports whether every local minimum is plainly the least.
func (p *Problem) Convex() bool {
	convex := p.Pull == 0
	for _, l := range p.Logs {
		convex = convex && l.Weight >= 0 && l.Linear()
	}
	for _, e := range p.Equations {
		convex = convex && e.Linear()
	}
	return convex
}

// Parts splits a problem into those that no log, equation or ratio links. In each, its own
// variables are free. The first has the ratio.
func (p *Problem) Parts() []*Problem {
	groups := algebra.NewGroups(len(p.Lo) + 1) // the last stands for the ratio
	link := func(poly Poly, first int) int {
		for _, t := range poly {
			for _, feature := range t.Factors {
				if first < 0 {
					first = p.Features[feature][0]
				}
				groups.Join(p.Features[feature]...)
				groups.Join(first, p.Features[feature][0])
			}
		}
		return first
	}
	ratio := link(p.Den, link(p.Num, len(p.Lo)))
	logs, equations := make([]int, len(p.Logs)), make([]int, len(p.Equations))
	for i, l := range p.Logs {
		logs[i] = link(l.Poly, -1)
	}
	for i, e := range p.Equations {
		equations[i] = link(e, -1)
	}
	var parts []*Problem
	homes := map[int]*Problem{}
	home := func(j int) *Problem {
		j = groups.Find(max(j, 0))
		if homes[j] == nil {
			homes[j] = &Problem{Lo: p.Lo, Hi: p.Hi, Features: p.Features}
			parts = append(parts, homes[j])
		}
		return homes[j]
	}
	home(ratio).Num, home(ratio).Den = p.Num, p.Den
	for _, j := range p.Free {
		home(j).Free = append(home(j).Free, j)
	}
	for i, l := range p.Logs {
		home(logs[i]).Logs = append(home(logs[i]).Logs, l)
	}
	for i, e := range p.Equations {
		home(equations[i]).Equations = append(home(equations[i]).Equations, e)
	}
	return parts
}

// Compact returns a problem with the same logs and equations, and only the variables that
// they use or that are free. It also returns those variables' numbers in p.
func (p *Problem) Compact() (compact *Problem, origins []int) {
	compact = &Problem{}
	variables, features := map[int]int{}, map[int]int{}
	variable := func(j int) int {
		if _, ok := variables[j]; !ok {
			variables[j], origins = len(origins), append(origins, j)
			compact.Lo, compact.Hi = append(compact.Lo, p.Lo[j]), append(compact.Hi, p.Hi[j])
		}
		return variables[j]
	}
	feature := func(i int) int {
		if _, ok := features[i]; !ok {
			features[i], compact.Features = len(features), append(compact.Features, mapped(p.Features[i], variable))
		}
		return features[i]
	}
	poly := func(terms Poly) Poly {
		return mapped(terms, func(t Term) Term { return Term{t.Coefficient, mapped(t.Factors, feature)} })
	}
	compact.Free = mapped(p.Free, variable)
	compact.Logs = mapped(p.Logs, func(l Log) Log { return Log{poly(l.Poly), l.Weight} })
	compact.Equations = mapped(p.Equations, poly)
	return compact, origins
}

func mapped[T any](list []T, f func(T) T) []T {
	result := make([]T, len(list))
	for i, item := range list {
		result[i] = f(item)
	}
	return result
}
