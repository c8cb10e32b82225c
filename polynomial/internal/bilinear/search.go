package bilinear

import (
	"cmp"
	"container/heap"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/polynomial/internal/exact"
)

// Options control [Program.Minimise].
type Options struct {
	// Work limits the search. A unit is about one multiplication and addition.
	Work int64
	// Gap is how far below a feasible point a bound may be for its case to be closed.
	Gap float64
	// Abandon, if negative, ends the search once a point is found below it, and a few cases have been examined.
	Abandon float64
	// Prove asks for the steps of the proof.
	Prove bool
	// Progress, if set, is told from time to time how much more work was done.
	Progress func(work int64)
}

// A Result is what a search proved and found.
type Result struct {
	Proof Proof
	// Point is exactly feasible, or nil if none was found.
	Point []exact.Q
	// Cases counts the boxes that were examined.
	Cases int
	Work  int64
	// Stopped is set if the work ran out.
	Stopped bool
}

// A node is a case of the proof.
type node struct {
	box          floatBox
	narrowings   []narrowing
	bound        float64 // +Inf if the case is empty
	duals        []dual
	split        narrowing
	below, above *node
	exactSteps   []Step // replace the duals, if set
	serial       int
}

// A narrowing is a [Step] in floating point.
type narrowing struct {
	rule     Rule
	variable int
	value    float64
	duals    []dual
}

type queue []*node

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q queue) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(q[i].bound, q[j].bound), q[j].serial-q[i].serial) < 0
}
func (q *queue) Push(n any) { *q = append(*q, n.(*node)) }
func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

type search struct {
	*relaxation
	Options
	cases      int
	ratioTries int
	start      floatBox    // the box after its first narrowing
	candidates [][]float64 // points that are feasible but for rounding, each better than the last
	elastic    *tableau    // the linear rows, with two more variables for the error in each product
}

// leastRounding is the least work allowed for making the result exact, after the search.
const leastRounding = 1e8

// Minimise searches until the gap closes or the work is spent.
func (p *Program) Minimise(ctx context.Context, options Options) (Result, error) {
	if !p.propagate(p.box()) {
		return Result{Proof: Proof{Steps: []Step{{Rule: Empty}}}}, nil
	}
	if len(p.Products) == 0 {
		return p.minimiseLinear(ctx, &budget{limit: options.Work})
	}
	s := &search{relaxation: newRelaxation(p, budget{ctx: ctx, limit: options.Work, progress: options.Progress}), Options: options}
	root := &node{box: s.whole.clone(), bound: math.Inf(-1)}
	open := queue{root}
	for len(open) > 0 && (s.cases == 0 || !s.spent() && !s.closed(open[0]) && !s.abandoned()) {
		n := heap.Pop(&open).(*node)
		s.cases++
		if s.examine(n) {
			heap.Push(&open, n.below)
			heap.Push(&open, n.above)
		}
	}
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	s.limit = s.work + max(options.Work/2, leastRounding)
	return s.conclude(ctx, root)
}

func (p *Program) minimiseLinear(ctx context.Context, allowed *budget) (Result, error) {
	result := Result{Cases: 1}
	best, err := p.solveExactly(ctx, p.Objective, p.linearRows(), p.box(), nil, allowed)
	if errors.Is(err, lp.ErrIterationLimit) {
		least, _ := p.lagrangian(p.Objective, nil, p.box(), nil)
		return Result{Proof: Proof{&least, []Step{{Rule: Bound}}}, Stopped: true}, nil
	}
	if err != nil || best.point == nil {
		result.Proof.Steps = []Step{{Rule: Empty, Duals: best.duals}}
		return result, err
	}
	result.Proof = Proof{&best.value, []Step{{Rule: Bound, Duals: best.duals}}}
	if !p.feasible(best.point) {
		best, err = p.solveAboveFloors(ctx, p.linearRows(), p.box(), nil, allowed)
	}
	result.Point = best.point
	return result, err
}

func (s *search) abandoned() bool { return s.Abandon < 0 && s.cutoff < s.Abandon && s.cases >= 4 }

func (s *search) closed(n *node) bool { return n.bound >= s.cutoff-s.Gap }

// relax bounds a case by its relaxation, which it leaves loaded.
func (s *search) relax(n *node) {
	if !s.propagateFloats(n.box) {
		n.bound, n.duals = math.Inf(1), nil
		return
	}
	s.load(n.box)
	bound, duals := s.minimise(s.objective, false)
	if bound > n.bound {
		n.bound, n.duals = bound, duals
	}
}

// examine bounds a case, narrows it while that pays, and reports whether it was split.
func (s *search) examine(n *node) bool {
	const maxRounds, enoughShrinking = 30, 0.75
	for round, shrinking := 0, 0.0; ; round++ {
		s.relax(n)
		if s.closed(n) {
			return false
		}
		x := slices.Clone(s.point())
		suspects := s.suspects(n, x)
		if s.cases == 1 && round <= 1 {
			s.start, suspects = n.box.clone(), s.factors
		}
		if s.cases == 1 && round <= 2 || round == 0 && s.due() || s.residual(x) < 1e-7 {
			s.descend(x, n.box)
			if s.closed(n) {
				return false
			}
			s.load(n.box)
		}
		if s.closeRatio(n, x) {
			return false
		}
		if round == maxRounds || shrinking > enoughShrinking || s.spent() {
			return s.branch(n, x, suspects)
		}
		shrinking = s.narrow(n, suspects)
		if s.closed(n) {
			return false
		}
	}
}

// due says when to look for a better feasible point: often at first.
func (s *search) due() bool { return s.cases < 8 || s.cases%8 == 0 && s.cases < 128 || s.cases%32 == 0 }

// suspects lists the factors of the products that are most to blame for a weak bound.
func (s *search) suspects(n *node, x []float64) []int {
	const most = 8
	weights, blame := make([]float64, len(s.Products)), make([]float64, len(x))
	for _, d := range n.duals {
		if d.row >= len(s.rows) && d.row < s.cutoffRow() {
			weights[(d.row-len(s.rows))/4] += d.weight
		}
	}
	for k, p := range slices.Backward(s.Products) {
		fault := (weights[k] + 1e-3) * math.Abs(x[p.Z]-x[p.A]*x[p.B])
		for _, j := range [...]int{p.A, p.B} {
			if s.cases > 1 && s.start.width(j) > 0 {
				blame[j] += fault * math.Sqrt(n.box.width(j)/s.start.width(j))
			} else {
				blame[j] += fault
			}
		}
	}
	suspects := slices.DeleteFunc(slices.Clone(s.factors), func(j int) bool { return blame[j] < 1e-16 || n.box.width(j) < 1e-10 })
	slices.SortStableFunc(suspects, func(i, j int) int { return cmp.Compare(blame[j], blame[i]) })
	return suspects[:min(len(suspects), most)]
}

// narrow minimises and maximises some variables over the loaded relaxation, below
// the cutoff. It returns the mean share of their widths that is left.
func (s *search) narrow(n *node, variables []int) float64 {
	left, count := 0.0, 0.0
	reached := make([][2]bool, len(s.Variables)) // ends that a solution has shown cannot move
	for _, j := range variables {
		before := n.box.width(j)
		if before < 1e-10 || s.spent() {
			continue
		}
		for side, sign := range [...]float64{1, -1} {
			if reached[j][side] {
				continue
			}
			least, duals := s.minimise(floatRow{terms: []floatTerm{{j, sign}}}, true)
			if math.IsInf(least, 1) {
				n.bound, n.duals = least, duals
				return 0
			}
			for _, k := range variables {
				near := 1e-3 * n.box.width(k)
				reached[k][0] = reached[k][0] || s.point()[k] <= n.box.lo[k]+near
				reached[k][1] = reached[k][1] || s.point()[k] >= n.box.hi[k]-near
			}
			step := narrowing{Raise, j, least, duals}
			switch {
			case side == 0 && least > n.box.lo[j]+1e-3*before:
				n.box.lo[j] = least
			case side == 1 && -least < n.box.hi[j]-1e-3*before:
				n.box.hi[j], step.rule, step.value = -least, Lower, -least
			default:
				continue
			}
			if s.Prove {
				n.narrowings = append(n.narrowings, step)
			}
		}
		left, count = left+n.box.width(j)/before, count+1
	}
	if count == 0 {
		return 1
	}
	return left / count
}

// branch tries splitting on the first few suspects, and keeps the split that raises the bound most.
func (s *search) branch(n *node, x []float64, suspects []int) bool {
	const tried = 4
	best := -1.0
	reach := min(s.cutoff-n.bound, 1+math.Abs(n.bound))
	for rank, j := range suspects[:min(len(suspects), tried)] {
		if s.spent() {
			break
		}
		middle := n.box.lo[j] + n.box.width(j)/2
		at := middle + (n.box.clamp(j, x[j])-middle)*0.6
		below := &node{box: n.box.clone(), bound: n.bound, duals: n.duals, serial: 2 * s.cases}
		above := &node{box: n.box.clone(), bound: n.bound, duals: n.duals, serial: 2*s.cases + 1}
		below.box.hi[j], above.box.lo[j] = at, at
		score := 1 / (1 + 0.1*float64(rank))
		for _, child := range [...]*node{below, above} {
			s.relax(child)
			score *= min(child.bound-n.bound, reach) + 0.02*reach
		}
		if score > best {
			best, n.split, n.below, n.above = score, narrowing{rule: Split, variable: j, value: at}, below, above
		}
	}
	if n.below == nil {
		return false
	}
	n.box, n.duals = floatBox{}, nil
	return true
}

// leaves lists the cases that were not split.
func (n *node) leaves(list []*node) []*node {
	if n.below == nil {
		return append(list, n)
	}
	return n.above.leaves(n.below.leaves(list))
}

// conclude makes the best point exact, and writes the proof.
func (s *search) conclude(ctx context.Context, root *node) (Result, error) {
	const tried = 4
	result := Result{Cases: s.cases}
	for k := len(s.candidates) - 1; k >= max(0, len(s.candidates)-tried) && result.Point == nil; k-- {
		var err error
		if result.Point, err = s.exactPoint(ctx, s.candidates[k]); err != nil {
			return Result{}, err
		}
	}
	leaves := root.leaves(nil)
	least := s.cutoff
	for _, n := range leaves {
		least = min(least, n.bound)
	}
	if !math.IsInf(least, 1) {
		result.Proof.Bound = new(exact.FromFloat(max(least, -math.MaxFloat64)))
	}
	if result.Point != nil {
		value := s.Objective.Value(result.Point)
		met, err := s.meetExactly(ctx, leaves, result.Point, value)
		if err != nil && !errors.Is(err, lp.ErrIterationLimit) {
			return Result{}, err
		}
		if met {
			result.Proof.Bound = &value
		}
	}
	if s.Prove {
		result.Proof.Steps = root.steps(nil)
	}
	result.Work, result.Stopped = s.work, s.work >= s.Work
	return result, nil
}

func (n *node) steps(steps []Step) []Step {
	for _, step := range n.narrowings {
		steps = append(steps, Step{step.rule, step.variable, exact.FromFloat(step.value), exactDuals(step.duals)})
	}
	switch {
	case n.below != nil:
		steps = append(steps, Step{Rule: Split, Variable: n.split.variable, Value: exact.FromFloat(n.split.value)})
		return n.above.steps(n.below.steps(steps))
	case n.exactSteps != nil:
		return append(steps, n.exactSteps...)
	case math.IsInf(n.bound, 1):
		return append(steps, Step{Rule: Empty, Duals: exactDuals(n.duals)})
	}
	return append(steps, Step{Rule: Bound, Duals: exactDuals(n.duals)})
}
