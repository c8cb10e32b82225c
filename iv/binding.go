package iv

import "github.com/ivbounds/ivbounds/effect"

func (a *analysis) binding(effect.Entry) *Binding { return nil }
