package infer

// defaultMethod picks the method for a linear question or a ratio.
func (a *Analysis) defaultMethod(linear bool) Method {
	if a.checkEnumerable() != nil {
		return Exact
	}
	return Likelihood
}
