package query

import "slices"

// Under returns the variable as it is read inside do(settings). The settings
// reach nested variables too: under do(Z=1), Y(M(X=0)) is Y(Z=1, M(Z=1, X=0)).
// Where both set one variable, its own setting comes last and wins.
func (v Var) Under(settings []Setting) Var {
	own := slices.Clone(v.Do)
	for i, setting := range own {
		if nested, ok := setting.Value.(Var); ok {
			own[i].Value = nested.Under(settings)
		}
	}
	return Var{Name: v.Name, Do: slices.Concat(settings, own)}
}
