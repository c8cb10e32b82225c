package bounds

import (
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// A trial is a question about one stratum of a plain trial, taken apart so that
// its arms share only a law of profiles. Given that law, each arm is a transport
// from the profiles to its cells.
type trial struct {
	program    *Program
	part       *part
	shape      table.Shape
	arms       []arm  // one for each sample
	banned     []bool // each complete cell
	occupied   int
	fullest    []place // the cell in which each treatment and outcome is most common
	quantities []response.Quantity
	separation *response.Separation
}

// A place is a cell of a sample, with its share.
type place struct {
	sample, cell int
	share        float64
}

type arm struct {
	sample
	targets []float64 // the cells' shares, rounded
	// recorded lists, for each treatment and outcome, the occupied cells in which it may be recorded.
	recorded [][]int32
}

func (a *arm) isOccupied(cell int) bool { return a.shares.Num[cell].Sign() != 0 }

// newTrial returns nil unless most of a part's arms can be treated one at a time.
func (p *Program) newTrial(part *part, question response.Ratio) *trial {
	if p.region != nil || len(p.space.Limits()) > 0 || p.problem.MissingWithin != nil || p.problem.Table.TwoSample() || !p.problem.Model.IsInstrument() {
		return nil
	}
	t := &trial{program: p, part: part, shape: p.problem.Model.Shape(), quantities: p.quantities(question, part.strata[0])}
	t.separation, t.banned = p.space.Separate(t.quantities...), make([]bool, t.shape.Cells())
	if tied := len(t.separation.Slots) - t.shape.Treatments; tied > t.shape.Arms/2 {
		return nil
	}
	t.fullest = make([]place, t.shape.Treatments*t.shape.Outcomes)
	for _, s := range part.samples {
		t.addArm(s)
	}
	return t
}

func (t *trial) addArm(s sample) {
	inArm := t.shape.Treatments * t.shape.Outcomes
	a := arm{s, make([]float64, len(s.Cells)), make([][]int32, inArm)}
	first := make([]int32, inArm) // most lists need no other memory
	for complete := range a.recorded {
		a.recorded[complete] = first[complete : complete : complete+1]
	}
	for i, c := range s.Cells {
		if a.isOccupied(i) {
			a.targets[i] = s.shares.Float(i)
			admitted(t.shape, c, func(cell int) { a.recorded[cell%inArm] = append(a.recorded[cell%inArm], int32(i)) })
			t.occupied++
		}
		if c.Partial() {
			continue
		}
		if fullest := &t.fullest[c.X*t.shape.Outcomes+c.Y]; a.targets[i] > fullest.share {
			*fullest = place{len(t.arms), i, a.targets[i]}
		}
	}
	for complete, cells := range a.recorded {
		t.banned[s.Z*inArm+complete] = len(cells) == 0
	}
	t.arms = append(t.arms, a)
}

// slots is the length of a type.
func (t *trial) slots() int { return t.shape.Arms + t.shape.Treatments }

// A route is a way for people of a profile to be recorded in an arm: by taking
// a treatment that puts them in one of the sample's occupied cells.
type route struct{ profile, treatment, cell int32 }

// A roadMap lists an arm's routes by profile.
type roadMap struct {
	routes []route
	first  []int32 // profile p's routes are routes[first[p]:first[p+1]]
	cells  int
}

// roadMaps returns some profiles' routes in each sample.
func (t *trial) roadMaps(profiles []response.Type) []*roadMap {
	maps := make([]*roadMap, len(t.arms))
	var plain *roadMap // shared by the arms that are free, and in which every cell is complete and occupied
	for i, a := range t.arms {
		isPlain := t.separation.Free[a.Z] && !slices.Contains(a.targets, 0) && !slices.ContainsFunc(a.Cells, table.Cell.Partial)
		if maps[i] = plain; plain == nil || !isPlain {
			maps[i] = a.roadMap(t.shape, profiles)
		}
		if isPlain {
			plain = maps[i]
		}
	}
	return maps
}

func (a *arm) roadMap(shape table.Shape, profiles []response.Type) *roadMap {
	roads := &roadMap{make([]route, 0, len(profiles)*shape.Treatments), make([]int32, 1, len(profiles)+1), len(a.Cells)}
	for j, t := range profiles {
		for x, y := range t[shape.Arms:] {
			if taken := t[a.Z]; taken != response.Free && int(taken) != x {
				continue
			}
			for _, cell := range a.recorded[x*shape.Outcomes+int(y)] {
				roads.routes = append(roads.routes, route{int32(j), int32(x), cell})
			}
		}
		roads.first = append(roads.first, int32(len(roads.routes)))
	}
	return roads
}

// population writes out a law of profiles, given the share of everyone on each route of each sample.
func (t *trial) population(profiles []response.Type, law lp.Vector, routed func(i int) (*roadMap, lp.Vector)) *Population {
	w := new(Population)
	for j, profile := range profiles {
		w.Groups = append(w.Groups, Group{t.arms[0].Stratum, law.At(j), response.Mixture{Type: slices.Clone(profile)}})
	}
	var taking []big.Int
	unsampled := slices.Clone(t.separation.Free)
	for i, a := range t.arms {
		unsampled[a.Z] = false
		roads, flows := routed(i)
		taking = zeros(taking, len(profiles)*t.shape.Treatments, flows.Den.BitLen())
		for k, r := range roads.routes {
			sum := &taking[int(r.profile)*t.shape.Treatments+int(r.treatment)]
			sum.Add(sum, &flows.Num[k])
			if seen := a.Cells[r.cell]; seen.Partial() && flows.Num[k].Sign() != 0 {
				truth := seen
				truth.X, truth.Y = int(r.treatment), int(profiles[r.profile][t.shape.Arms+int(r.treatment)])
				w.Unrecorded = append(w.Unrecorded, Move{truth, seen, flows.At(k)})
			}
		}
		for j := range w.Groups {
			w.Groups[j].divide(a.Z, taking[j*t.shape.Treatments:][:t.shape.Treatments])
		}
	}
	w.Groups = slices.DeleteFunc(w.Groups, func(g Group) bool { return g.Share.Sign() == 0 })
	for z, empty := range unsampled {
		for j := 0; empty && j < len(w.Groups); j++ {
			w.Groups[j].Type[z] = 0 // nobody is in this arm, so any treatment will do
		}
	}
	return w
}

// divide records how many of a group take each treatment in an arm.
func (g *Group) divide(z int, taking []big.Int) {
	var everyone big.Int
	for x := range taking {
		everyone.Add(&everyone, &taking[x])
	}
	split := make([]*big.Rat, len(taking))
	for x := range taking {
		if taking[x].Cmp(&everyone) == 0 {
			g.Type[z] = int32(x)
			return
		}
		split[x] = new(big.Rat).SetFrac(&taking[x], &everyone)
	}
	g.Splits = append(g.Splits, split)
}
