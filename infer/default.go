package infer

import "github.com/ivbounds/ivbounds/query"

// DefaultMethod returns the method that [Default] stands for.
func (a *Analysis) DefaultMethod(question query.Expr) Method {
	if a.checkEnumerable() != nil {
		return Exact
	}
	return Likelihood
}
