package lp

import (
	"fmt"
	"strings"
)

// SolverNames lists the names that [SolverNamed] knows, the default first.
func SolverNames() []string { return []string{"native", "gonum", "clp"} }

// SolverNamed returns the solver with this name. For "clp" in a build without
// it, the error says how to get one.
func SolverNamed(name string) (Solver, error) {
	switch name {
	case "native":
		return Simplex{}, nil
	case "gonum":
		return Gonum{}, nil
	case "clp":
		return newCLP()
	}
	return nil, fmt.Errorf("there is no solver named %q: choose from %s", name, strings.Join(SolverNames(), ", "))
}
