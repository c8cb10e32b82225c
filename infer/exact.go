package infer

import (
	"context"
	"math"
	"math/big"
	"math/bits"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// The exact method limits the probabilities of a family of events, which the
// table's shape and design fix before any count is seen. The error rate is split
// evenly among them.

// A family of sets of cells is used up to these numbers of events, each of which
// is a row of a program. Past them, the events are the cells' complements.
const (
	maxEventsInStratum = 128
	maxEvents          = 1024
)

// A family is the events of the exact method.
type family struct {
	// sets has a bit for each of an arm's cells, in x, y order. It is nil for the
	// family of the cells' complements.
	sets []uint
	// size is the number of events in all samples.
	size int
}

func (a *Analysis) family() family {
	shape, missing := a.table.Shape(), a.table.HasMissing()
	if sets := cellSets(shape, missing); sets != nil && !a.table.TwoSample() &&
		len(sets)*shape.Arms <= maxEventsInStratum && len(sets)*len(a.samples) <= maxEvents {
		return family{sets, len(sets) * len(a.samples)}
	}
	// Cells with missing values count whether or not anyone is in them.
	recorded := func(level, levels int) int {
		switch {
		case level == table.Unmeasured:
			return 1
		case missing:
			return levels + 1
		}
		return levels
	}
	var f family
	for _, s := range a.samples {
		f.size += recorded(s.Cells[0].X, shape.Treatments) * recorded(s.Cells[0].Y, shape.Outcomes)
	}
	f.size = max(f.size, 2)
	return f
}

// cellSets lists the events "Y is in V(X)" for non-empty sets of outcomes V, which
// are those that the instrument constrains (Song, Guo, Chan and Richardson). With
// missing values they no longer determine the others, so V may then be empty.
// It returns nil if there are plainly too many.
func cellSets(shape table.Shape, missing bool) []uint {
	cells := shape.Treatments * shape.Outcomes
	if cells > bits.Len(maxEventsInStratum) || shape.Outcomes < 2 {
		return nil
	}
	var sets []uint
	for set := uint(1); set < 1<<cells-1; set++ {
		everyTreatment := true
		for x := range shape.Treatments {
			everyTreatment = everyTreatment && set>>(x*shape.Outcomes)&(1<<shape.Outcomes-1) != 0
		}
		if everyTreatment || missing {
			sets = append(sets, set)
		}
	}
	return sets
}

func (a *Analysis) exactInterval(ctx context.Context, question query.Expr, alpha float64) (lower, upper float64, err error) {
	if a.tooTied() {
		loose, err := a.untied()
		if err != nil {
			return 0, 0, err
		}
		return loose.exactInterval(ctx, question, alpha)
	}
	region := a.regions[alpha]
	if region == nil {
		if region, err = a.region(a.family(), alpha); err != nil {
			return 0, 0, err
		}
		a.regions[alpha] = region
	}
	r, err := region.Bound(ctx, question)
	if r.Status == bounds.Undefined {
		return a.wholeRange(ctx, question)
	}
	lower, upper = r.Floats()
	return lower, upper, err
}

// region returns the program over the populations that a family does not reject.
func (a *Analysis) region(f family, alpha float64) (*bounds.Program, error) {
	if f.sets == nil {
		return a.relaxed(a.cellLimits(f, alpha))
	}
	// Limits are rounded up to a shared denominator, a small fraction of a person.
	denominator := int64(1) << min(62, 24+bits.Len64(uint64(a.table.Participants())))
	outcomes := a.table.Shape().Outcomes
	var events []bounds.Event
	for _, s := range a.samples {
		for _, set := range f.sets {
			var event bounds.Event
			for rest := set; rest != 0; rest &= rest - 1 {
				cell := bits.TrailingZeros(rest)
				event.Cells = append(event.Cells, table.Cell{Stratum: s.Stratum, Z: s.Z, X: cell / outcomes, Y: cell % outcomes})
			}
			_, atMost := lowerLimit(a.surelyOutside(s, event.Cells), s.Size, alpha/float64(f.size))
			event.AtMost = big.NewRat(int64(math.Ceil(atMost*float64(denominator))), denominator)
			events = append(events, event)
		}
	}
	return a.program.Within(events)
}

// surelyOutside counts those in a sample who are in none of these cells, whatever
// their missing values are.
func (a *Analysis) surelyOutside(s table.Sample, cells []table.Cell) int64 {
	outside := s.Size
	for _, recorded := range s.Cells {
		for _, c := range cells {
			if recorded.Admits(c.X, c.Y) {
				outside -= a.table.Count(recorded)
				break
			}
		}
	}
	return outside
}

// cellLimits returns the simultaneous lower limits on the cells' probabilities.
// Every family has them, as the limits on the cells' complements.
func (a *Analysis) cellLimits(f family, alpha float64) floor {
	known := map[[2]int64]float64{}
	return func(s table.Sample, c table.Cell) float64 {
		key := [2]int64{a.table.Count(c), s.Size}
		limit, ok := known[key]
		if !ok {
			limit, _ = lowerLimit(key[0], key[1], alpha/float64(f.size))
			known[key] = limit
		}
		return limit
	}
}
