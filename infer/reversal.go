package infer

import "math"

// reverses reports whether some outcomes are commoner with a treatment in one arm than in another that
// takes it more, by more than chance.
func (s *sampling) reverses(f *fold, c *class, source int, shares []float64, x int) bool {
	uptakes, errors := make([]float64, s.table.Shape().Arms), make([]float64, s.table.Shape().Arms)
	for z := range uptakes {
		errors[z] = s.fitError(f, c, source, z)
		for i, share := range s.inArm(shares, z) {
			uptakes[z] += share * indicator(s.cells[i].X == x)
		}
	}
	const byChance, critical = 0.7, 2 // standard errors
	for less := range uptakes {
		for more := range uptakes {
			if less == more || uptakes[less] > uptakes[more] {
				continue
			}
			// The excess is summed over the cells, less what chance would give each.
			excess, variance := 0.0, 0.0
			for i, cell := range s.cells {
				own, other := s.inArm(shares, less)[i], s.inArm(shares, more)[i]
				if cell.X == x && own > other {
					cellVariance := own*errors[less]*errors[less] + other*errors[more]*errors[more]
					excess, variance = excess+own-other-byChance*math.Sqrt(cellVariance), variance+cellVariance
				}
			}
			if excess > critical*math.Sqrt(variance) {
				return true
			}
		}
	}
	return false
}
