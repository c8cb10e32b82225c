package table

// Stand-ins for a level of X or Y in a [Cell]. [AtLeast] and [Imputed] make further ones for Y.
const (
	// Missing means that the participant's value was not recorded.
	Missing = -1
	// Unmeasured marks two-sample data: one sample has Y unmeasured, the other X.
	Unmeasured = -2
)

// AtLeast stands for an outcome that is known only to be this level or a later
// one, as a censored time is. At the lowest level it is [Missing].
func AtLeast(level int) int { return Missing - 2*level }

// Imputed stands for a missing outcome that [Table.Imputing] has paired with this
// level. Like [Missing], it may truly be any level.
func Imputed(level int) int { return Unmeasured - 2*(level+1) }

// A Cell locates a count by the positions of its levels. With a stand-in for X or
// Y, it is a set of complete cells, any of which may hold its participants.
type Cell struct {
	Stratum int `json:"stratum,omitempty"`
	Z       int `json:"z"`
	X       int `json:"x"`
	Y       int `json:"y"`
}

// Complete reports whether both X and Y are known.
func (c Cell) Complete() bool { return c.X >= 0 && c.Y >= 0 }

// Partial reports whether a value that the cell's sample measures is missing or censored.
func (c Cell) Partial() bool { return c.X == Missing || c.Y == Missing || c.Y < Unmeasured }

// Censored reports whether Y comes from [AtLeast], above the lowest level.
func (c Cell) Censored() bool { return c.Y < Unmeasured && c.Y%2 != 0 }

// ImputedY returns the level of a Y that comes from [Imputed].
func (c Cell) ImputedY() (level int, ok bool) {
	return (Unmeasured-c.Y)/2 - 1, c.Y < Unmeasured && c.Y%2 == 0
}

// Admits reports whether a participant recorded in c may have had treatment x
// and outcome y.
func (c Cell) Admits(x, y int) bool {
	return (c.X < 0 || c.X == x) && (c.Y == y || c.Y < 0 && y >= c.LowestY())
}

// LowestY is the lowest outcome that c admits.
func (c Cell) LowestY() int {
	if c.Censored() {
		return (Missing - c.Y) / 2
	}
	return max(0, c.Y)
}

// Treatments returns the treatments that c admits, from first up to but not including end.
func (c Cell) Treatments(shape Shape) (first, end int) {
	if c.X < 0 {
		return 0, shape.Treatments
	}
	return c.X, c.X + 1
}

// Outcomes is [Cell.Treatments] for the outcome.
func (c Cell) Outcomes(shape Shape) (first, end int) {
	if c.Y < 0 {
		return c.LowestY(), shape.Outcomes
	}
	return c.Y, c.Y + 1
}

// Covers reports whether c is partial, and someone recorded in it may truly be in
// full, a cell of the same sample that is not.
func (c Cell) Covers(full Cell) bool {
	if !c.Partial() || full.Partial() || c.Stratum != full.Stratum || c.Z != full.Z {
		return false
	}
	sameSample := (c.X == Unmeasured) == (full.X == Unmeasured) && (c.Y == Unmeasured) == (full.Y == Unmeasured)
	return sameSample && c.Admits(max(0, full.X), max(0, full.Y))
}
