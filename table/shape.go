package table

import (
	"fmt"
	"strconv"
	"strings"
)

// MaxCells is the most cells that a table may have, over all its strata.
const MaxCells = 1 << 20

// A Shape is the number of levels of Z, X and Y, written QxKxM.
type Shape struct {
	Arms, Treatments, Outcomes int
}

// Binary is the shape 2x2x2.
var Binary = Shape{2, 2, 2}

// ParseShape reads a shape such as "3x2x2".
func ParseShape(text string) (Shape, error) {
	parts := strings.Split(strings.ToLower(strings.ReplaceAll(text, "×", "x")), "x")
	var sizes []int
	for _, part := range parts {
		if n, err := strconv.Atoi(strings.TrimSpace(part)); err == nil && n >= 2 {
			sizes = append(sizes, n)
		}
	}
	if len(parts) != 3 || len(sizes) != 3 {
		return Shape{}, fmt.Errorf("%q is not a shape: write arms x treatments x outcome levels, each at least 2, such as 3x2x2", text)
	}
	shape := Shape{sizes[0], sizes[1], sizes[2]}
	return shape, shape.check(1)
}

// String writes the shape as QxKxM.
func (s Shape) String() string {
	return fmt.Sprintf("%dx%dx%d", s.Arms, s.Treatments, s.Outcomes)
}

// Cells is the number of combinations of arm, treatment and outcome.
func (s Shape) Cells() int { return s.Arms * s.Treatments * s.Outcomes }

// Cell returns the cell at a position in z, x, y order, with y fastest.
func (s Shape) Cell(position int) Cell {
	return Cell{Z: position / s.Outcomes / s.Treatments, X: position / s.Outcomes % s.Treatments, Y: position % s.Outcomes}
}

func (s Shape) check(strata int) error {
	if s.Arms < 1 || s.Treatments < 1 || s.Outcomes < 1 {
		return fmt.Errorf("a %v table has a variable with no levels", s)
	}
	if float64(strata)*float64(s.Arms)*float64(s.Treatments)*float64(s.Outcomes) > MaxCells {
		return fmt.Errorf("a %v table is past the limit of %d cells over all strata: %s", s, MaxCells, MergeAdvice)
	}
	return nil
}

// MergeAdvice tells the user how to bring a table under a size limit.
const MergeAdvice = "merge outcome levels or arms (merging treatments would add an assumption)"
