package bounds

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A fit is a population over some profiles, in floating point, that is scaled
// until it nearly gives the table. Unlike a vertex of the program, it spreads
// people over every route that is open, and so leaves room to move them.
type fit struct {
	*support
	shares []float64 // of each profile
	arms   []fittedArm
	// misfit is the most by which any cell is off, as a share of the cell.
	misfit float64
	newton *newton
}

type fittedArm struct {
	*arm
	*roadMap
	splits []float64 // each route's share of its profile
	totals []float64 // each cell's share of everyone
	means  []float64 // of something about cells, for each profile
}

// newFit sends the profiles down their routes in proportion to the cells that those reach.
func (s *pooledSearch) newFit(u *support, shares []float64) *fit {
	f := &fit{support: u, shares: shares, arms: make([]fittedArm, len(s.arms))}
	floats.Scale(1/floats.Sum(shares), shares)
	for i := range f.arms {
		a := &f.arms[i]
		*a = fittedArm{&s.arms[i], u.roads[i], make([]float64, len(u.roads[i].routes)), make([]float64, len(s.arms[i].Cells)), make([]float64, len(shares))}
		for k, r := range a.routes {
			a.splits[k] = a.targets[r.cell]
		}
	}
	f.normalise()
	f.newton = newNewton(f, s.shape)
	return f
}

func (a *fittedArm) splitsOf(profile int) []float64 {
	return a.splits[a.first[profile]:a.first[profile+1]]
}

// average sets each profile's mean, over its routes, of a number for each cell.
func (a *fittedArm) average(values []float64) {
	means, splits := a.means, a.splits[:len(a.routes)]
	clear(means)
	for k, r := range a.routes {
		means[r.profile] += splits[k] * values[r.cell]
	}
}

// spread adds to each cell a number for each profile, times the profile's split.
func (a *fittedArm) spread(into, values []float64) {
	splits := a.splits[:len(a.routes)]
	for k, r := range a.routes {
		into[r.cell] += splits[k] * values[r.profile]
	}
}

// normalise makes each profile's splits add up to 1, and empties a profile that has none in some arm.
func (f *fit) normalise() {
	for i := range f.arms {
		a := &f.arms[i]
		ones := slices.Repeat([]float64{1}, a.cells)
		a.average(ones)
		for profile, sum := range a.means {
			if sum == 0 {
				f.shares[profile] = 0
			}
		}
		a.resplit(ones)
	}
}

// fill sets the totals.
func (a *fittedArm) fill(shares []float64) {
	clear(a.totals)
	a.spread(a.totals, shares)
}

// vanishing is the share that counts as nobody. Arithmetic on far smaller ones is slow.
const vanishing = 1e-80

// scale multiplies the people on each route by a factor for its cell.
func (a *fittedArm) scale(factors, shares []float64) {
	a.average(factors)
	floats.Mul(shares, a.means)
	a.resplit(factors)
}

// resplit multiplies each split by its cell's factor, over their average.
func (a *fittedArm) resplit(factors []float64) {
	inverses, splits := a.means, a.splits[:len(a.routes)]
	for profile, mean := range a.means {
		inverses[profile] = 1 / (mean + vanishing*vanishing)
	}
	for k, r := range a.routes {
		split := splits[k] * factors[r.cell] * inverses[r.profile]
		if split < vanishing {
			split = 0
		}
		splits[k] = split
	}
}

// sweep is a round of iterative proportional fitting: it scales each arm in turn to its cells.
func (f *fit) sweep() {
	for i := range f.arms {
		a := &f.arms[i]
		a.fill(f.shares)
		factors := a.totals
		for cell, total := range factors {
			if total > 0 {
				factors[cell] = min(a.targets[cell]/total, 1/vanishing)
			}
		}
		a.scale(factors, f.shares)
	}
	for profile, share := range f.shares {
		if share < vanishing {
			f.shares[profile] = 0
		}
	}
}

// measure sets the totals and the misfit, and reports whether every cell has some people.
func (f *fit) measure() (reached bool) {
	f.misfit, reached = 0, true
	for i := range f.arms {
		a := &f.arms[i]
		a.fill(f.shares)
		for cell, target := range a.targets {
			if target > 0 {
				f.misfit = max(f.misfit, math.Abs(a.totals[cell]/target-1))
				reached = reached && a.totals[cell] > 0
			}
		}
	}
	return reached
}

// converge scales the fit until its misfit is within a tolerance, and reports
// whether that happened before it stopped coming closer. If not, the fit is left
// at its closest.
func (f *fit) converge(ctx context.Context, tolerance float64) bool {
	const mostStalls = 3
	var closest snapshot
	leastMisfit, leastSize := math.Inf(1), math.Inf(1)
	for stalls := 0; stalls < mostStalls && ctx.Err() == nil; {
		f.sweep()
		reached := f.measure()
		if f.misfit <= tolerance || !reached {
			return reached
		}
		if f.misfit < min(leastMisfit, nearly) {
			closest, leastMisfit = f.snapshot(closest), f.misfit
		}
		stalls++
		if size := f.newton.step(); size < 0.7*leastSize {
			leastSize, stalls = size, 0
		}
	}
	if closest != nil {
		f.restore(closest)
	}
	f.measure()
	return false
}

// nearly is the greatest misfit of a fit that may still be made exact.
const nearly = 0.005

// A snapshot is a copy of a fit's shares, and then of each arm's splits.
type snapshot [][]float64

// snapshot reuses the memory of an earlier one, which may be nil.
func (f *fit) snapshot(into snapshot) snapshot {
	if into == nil {
		into = make(snapshot, 1+len(f.arms))
	}
	into[0] = append(into[0][:0], f.shares...)
	for i, a := range f.arms {
		into[1+i] = append(into[1+i][:0], a.splits...)
	}
	return into
}

func (f *fit) restore(from snapshot) {
	copy(f.shares, from[0])
	for i, a := range f.arms {
		copy(a.splits, from[1+i])
	}
}
