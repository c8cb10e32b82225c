package table

import (
	"fmt"
	"slices"
)

// Columns finds each name among some variables.
func Columns(variables []Variable, names []string) ([]int, error) {
	columns := make([]int, len(names))
	for i, name := range names {
		columns[i] = slices.IndexFunc(variables, func(v Variable) bool { return v.Name == name })
		if columns[i] < 0 {
			return nil, fmt.Errorf("the data have no column for %s; add one, or mark it latent in the diagram", name)
		}
	}
	return columns, nil
}
