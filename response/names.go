package response

// A Compliance is how a person's binary treatment responds to two arms.
type Compliance int

// The four compliance types.
const (
	NeverTaker  Compliance = iota // untreated in both arms
	Complier                      // treated only when assigned to be
	Defier                        // treated only when assigned not to be
	AlwaysTaker                   // treated in both arms
)

// String returns the type's usual name.
func (c Compliance) String() string {
	return [...]string{"never-taker", "complier", "defier", "always-taker"}[c]
}

// Takes returns the treatment, 0 or 1, taken in arm 0 or 1.
func (c Compliance) Takes(arm int) int { return int(c) >> (1 - arm) & 1 }

// An Effect is how a person's binary outcome responds to two treatments. The
// names take the higher outcome to be the good one.
type Effect int

// The four effect types.
const (
	NeverResponding  Effect = iota // outcome 0 under both treatments
	Helped                         // outcome 1 only when treated
	Hurt                           // outcome 1 only when untreated
	AlwaysResponding               // outcome 1 under both treatments
)

// String returns the type's usual name.
func (e Effect) String() string {
	return [...]string{"never responding", "helped", "hurt", "always responding"}[e]
}

// Binary names one of the 16 types of a 2x2x2 trial. It returns false for a
// type of any other length or with other levels.
func (t Type) Binary() (Compliance, Effect, bool) {
	if len(t) != 4 || (t[0]|t[1]|t[2]|t[3])&^1 != 0 {
		return 0, 0, false
	}
	return Compliance(2*t[0] + t[1]), Effect(2*t[2] + t[3]), true
}
