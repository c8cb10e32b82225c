package bounds

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// Scores are a [Dual] in floating point that holds for every allowed type, whether
// or not the data leave it possible. So their product with any table is a lower
// bound on the objective, with the limits' multipliers, in any population behind it.
type Scores struct {
	// Cells has a score for each position in a table.
	Cells []float64
	// Limits has each limit's multiplier.
	Limits []float64
}

// A Scorer finds the optimal [Scores] of one table after another. It is quickest
// if each is like the last. It is not safe for concurrent use.
type Scorer struct {
	*Flow
	matrix   *flowMatrix
	resolver *lp.Resolver
	// withLimits is set if the limits are rows, whose multipliers are to be found.
	withLimits bool

	objective      Objective
	weights, spare []float64 // of an arc's values
	scale          float64   // what the resolver's costs were divided by
	arcCosts       []float64
	costs          []float64 // of the columns: arcs, then moves and slacks
	cheapestArcs   []int32   // the arc whose cost each column has
	charged        []float64 // the arcs' costs with the limits' multipliers
	shares, anchor []float64 // on the program's own cells
	rhs, duals     []float64
	distances      []float64
	scores         Scores
	known          map[uint64]Scores // for each basis met under this objective
	saved          map[*Trail]lp.Bookmark
}

// NewScorer returns a scorer. If withLimits is set, it finds the limits' multipliers,
// and its objectives must have neither Limits nor Arms.
func (f *Flow) NewScorer(withLimits bool) *Scorer {
	m := &f.matrices[0]
	if withLimits && f.HasLimits() {
		m = &f.matrices[1]
	}
	if m.Sparse == nil {
		*m = f.newMatrix(withLimits)
	}
	return &Scorer{
		Flow: f, resolver: lp.NewResolver(m.Sparse), withLimits: withLimits, matrix: m,
		known: map[uint64]Scores{}, saved: map[*Trail]lp.Bookmark{},
		costs: make([]float64, m.Columns()), cheapestArcs: make([]int32, m.arcColumns),
		arcCosts: make([]float64, len(f.arcs)), charged: make([]float64, len(f.arcs)),
		rhs: make([]float64, m.Rows()), duals: make([]float64, m.Rows()), distances: make([]float64, f.junctions),
	}
}

// A flowMatrix has a row for each cell, junction and limit, and then those for imputed cells.
type flowMatrix struct {
	*lp.Sparse
	// Arcs that differ only in cost share a column, since only the cheapest can matter.
	columnOf   []int32
	arcColumns int
	// imputedRows has the row that limits the moves of each arm and treatment.
	imputedRows map[int]int
	lastScorer  *Scorer
}

func (f *Flow) newMatrix(withLimits bool) flowMatrix {
	firstJunction := len(f.interior)
	rows := firstJunction + f.junctions
	columns := make([]lp.FloatColumn, 0, len(f.arcs))
	var c lp.FloatColumn
	add := func(row int, value float64) { c.Rows, c.Values = append(c.Rows, row), append(c.Values, value) }
	columnOf, run := make([]int32, len(f.arcs)), 0
	for j, arc := range f.arcs {
		c.Rows, c.Values = c.Rows[len(c.Rows):], c.Values[len(c.Values):]
		if needed := len(arc.Cells) + 2 + len(f.limits); cap(c.Rows) < needed {
			c.Rows, c.Values = make([]int, 0, 16*needed), make([]float64, 0, 16*needed)
		}
		for _, cell := range arc.Cells {
			add(int(cell), 1)
		}
		if arc.To != response.Terminal {
			add(firstJunction+arc.To, 1)
		}
		if arc.From != response.Terminal {
			add(firstJunction+arc.From, -1)
		}
		for k := 0; withLimits && k < len(f.limits); k++ {
			add(rows+k, f.excess(arc, k))
		}
		// Arcs with the same ends and cells come in a run.
		if j > 0 && !slices.Equal(c.Rows, columns[run].Rows) {
			run = len(columns)
		}
		same := slices.IndexFunc(columns[run:], func(other lp.FloatColumn) bool { return slices.Equal(c.Values, other.Values) })
		if same < 0 {
			same, columns = len(columns)-run, append(columns, c)
		}
		columnOf[j] = int32(run + same)
	}
	arcColumns := len(columns)
	addRow := func(slack bool) {
		if slack {
			columns = append(columns, lp.FloatColumn{Rows: []int{rows}, Values: []float64{1}})
		}
		rows++
	}
	for k := 0; withLimits && k < len(f.limits); k++ {
		addRow(!f.limits[k].Equality)
	}
	for position, share := range f.interior {
		if f.covering && share > 0 {
			columns = append(columns, lp.FloatColumn{Rows: []int{position}, Values: []float64{-1}})
		}
	}
	imputedRows := map[int]int{}
	for _, partial := range f.partial {
		for _, full := range f.covered[partial] {
			move := lp.FloatColumn{Rows: []int{full, partial}, Values: []float64{-1, 1}}
			if group, excess, ok := f.moveExcess(full, partial); ok {
				if imputedRows[group] == 0 {
					imputedRows[group] = rows
					addRow(true)
				}
				move.Rows, move.Values = append(move.Rows, imputedRows[group]), append(move.Values, excess)
			}
			columns = append(columns, move)
		}
	}
	return flowMatrix{Sparse: lp.NewSparse(rows, columns), columnOf: columnOf, arcColumns: arcColumns, imputedRows: imputedRows}
}

// excess is what an arc adds to the excess over a limit, with the whole table's arms.
func (f *Flow) excess(arc response.Arc, limit int) float64 {
	sum := 0.0
	for k := firstLimit + limit; k < len(arc.Values); k += f.quantities {
		sum += arc.Values[k]
	}
	return sum
}

// moveExcess is [Program.moveExcess] for positions in a table. It numbers the groups too.
func (f *Flow) moveExcess(full, partial int) (group int, excess float64, limited bool) {
	from, to := f.cells[full%len(f.cells)], f.cells[partial%len(f.cells)]
	imputed, limited := to.ImputedY()
	excess = -f.missingWithin
	if from.Y != imputed {
		excess++
	}
	return full/len(f.cells)*f.shape.Treatments + from.X, excess, limited && f.missingWithin >= 0
}

// A Trail is what scorers have learnt of one table and its anchor. Those of any
// question may share it, if they are of one program, have the same [Flow.Merged], and none is [Program.Covering].
type Trail struct {
	// misses counts the mixtures that are outside the model, without the limits and with them.
	misses [2]uint8
}

// mixtures lead from a table, at 0, to its anchor, at 1, and on to the middle of the model.
var mixtures = [...]float64{0, 1. / 8, 1. / 4, 1. / 2, 1, 1 + 1./8, 1 + 1./4, 1 + 1./2, 2}

// upToAnchor is the number of them that are the same for every question.
const upToAnchor = 5

// Solve returns the optimal scores of a table. If that is outside the model, it is
// moved by steps towards anchor, and failing that towards the middle of the model.
// The trail may be nil. The scores are valid whatever happens, and must not be modified.
func (s *Scorer) Solve(o Objective, shares, anchor []float64, trail *Trail) Scores {
	start := s.start(o, trail)
	if start != nil {
		s.resolver.Resume(start)
	}
	s.setObjective(o, start != nil)
	pivots := s.resolver.Pivots()
	s.shares, s.anchor = s.merge(s.shares, shares), s.merge(s.anchor, anchor)
	s.approach(s.shares, s.anchor, trail)
	// A ratio comes back to each table with many objectives, and a basis takes a few pivots' time to resume.
	worthSaving := s.saved[trail] != nil || s.resolver.Pivots()-pivots > 8+len(s.rhs)/8
	if s.Ratio && trail != nil && worthSaving && !s.resolver.Broken() {
		s.saved[trail] = s.resolver.Save(s.saved[trail])
	}
	basis := s.resolver.Signature()
	scores, ok := s.known[basis]
	if !ok {
		scores = s.score()
		scores.Cells = s.unmerge(scores.Cells)
		// Many bases share their duals, and callers are quicker if they can tell.
		if s.scores.Cells != nil && floats.Distance(scores.Cells, s.scores.Cells, 1) < 1e-13*s.scale && slices.Equal(scores.Limits, s.scores.Limits) {
			scores = s.scores
		}
		s.known[basis] = scores
	}
	s.scores = scores
	return s.scores
}

// start returns a better basis to start from than the last one, or nil. A scorer's
// first is best taken from another that has just had the same objective.
func (s *Scorer) start(o Objective, trail *Trail) lp.Bookmark {
	last := s.matrix.lastScorer
	s.matrix.lastScorer = s
	if s.weights == nil && last != nil && !last.resolver.Broken() && slices.Equal(last.weights, s.weigh(nil, o)) {
		return last.resolver.Save(nil)
	}
	return s.saved[trail]
}

// approach solves the mixtures in turn, until one is in the model.
func (s *Scorer) approach(shares, anchor []float64, trail *Trail) {
	// What is in an unreachable cell is spread as the question's own network would.
	if trail == nil || len(s.unreachable) > 0 {
		trail = new(Trail)
	}
	misses := &trail.misses[0]
	if s.withLimits {
		misses = &trail.misses[1]
	}
	for _, mix := range mixtures[*misses:] {
		solved := s.solveMixture(shares, anchor, mix)
		if s.resolver.Broken() {
			s.restart()
			solved = s.solveMixture(shares, anchor, mix)
		}
		if solved || s.resolver.Broken() {
			return
		}
		*misses = min(*misses+1, upToAnchor)
	}
}

func (s *Scorer) setObjective(o Objective, resumed bool) {
	s.objective, s.spare = o, s.weigh(s.spare[:0], o)
	changed := !slices.Equal(s.spare, s.weights)
	if changed {
		s.weights, s.spare = s.spare, s.weights
		clear(s.known)
		s.priceColumns()
	}
	if (changed || resumed) && !s.resolver.Reprice(s.costs) {
		s.restart()
	}
}

func (s *Scorer) priceColumns() {
	s.price(s.arcCosts, s.weights)
	s.scale = cmp.Or(max(floats.Max(s.arcCosts), -floats.Min(s.arcCosts)), 1)
	floats.Scale(1/s.scale, s.arcCosts)
	for column := range s.cheapestArcs {
		s.costs[column] = math.Inf(1)
	}
	for j, column := range s.matrix.columnOf {
		if cost := s.arcCosts[j]; cost < s.costs[column] {
			s.costs[column], s.cheapestArcs[column] = cost, int32(j)
		}
	}
}

func (s *Scorer) restart() {
	// With no scores, the junctions' distances make every arc's reduced cost at least zero.
	clear(s.duals)
	cells, junctions := s.duals[:len(s.interior)], s.duals[len(s.interior):][:s.junctions]
	s.shift(cells, s.cheapest(s.arcCosts, cells, s.distances))
	s.cheapest(s.arcCosts, cells, junctions)
	s.resolver.Restart(s.costs, s.duals)
}

// shift adds a constant to every type's total score, by way of the first sample.
func (s *Scorer) shift(scores []float64, by float64) {
	for i, c := range s.cells {
		if sameSample(c, s.cells[0]) {
			scores[i] += by
		}
	}
}

func sameSample(a, b table.Cell) bool { return (a.X == table.Unmeasured) == (b.X == table.Unmeasured) }

// solveMixture reports whether one of the mixtures is in the model.
func (s *Scorer) solveMixture(shares, anchor []float64, mix float64) bool {
	from, to := shares, anchor
	if mix > 1 {
		from, to, mix = anchor, s.interior, mix-1
	}
	copy(s.rhs, from)
	for i := 0; mix > 0 && i < len(from); i++ {
		s.rhs[i] += mix * (to[i] - from[i])
	}
	s.dropUnreachable()
	return s.resolver.Solve(s.rhs)
}

// dropUnreachable spreads what is in cells that no type reaches over the others.
func (s *Scorer) dropUnreachable() {
	for _, position := range s.unreachable {
		first, lost := position-position%len(s.cells), s.rhs[position]
		s.rhs[position] = 0
		for i, c := range s.cells {
			if sameSample(c, s.cells[position-first]) {
				s.rhs[first+i] += lost * s.interior[first+i]
			}
		}
	}
}

// score reads the resolver's duals, and makes them feasible whatever its rounding
// errors: it finds the type that they overrate most, and shifts them by that much.
func (s *Scorer) score() Scores {
	s.resolver.Duals(s.duals)
	scores := Scores{Cells: floats.ScaleTo(make([]float64, len(s.interior)), s.scale, s.duals[:len(s.interior)]), Limits: s.objective.Limits}
	floats.ScaleTo(s.charged, s.scale, s.arcCosts)
	for k := 0; s.withLimits && k < len(s.limits); k++ {
		multiplier := -s.scale * s.duals[len(s.interior)+s.junctions+k]
		if !s.limits[k].Equality {
			multiplier = max(0, multiplier)
		}
		scores.Limits = append(scores.Limits, multiplier)
		for j, arc := range s.arcs {
			s.charged[j] += multiplier * s.excess(arc, k)
		}
	}
	s.shift(scores.Cells, s.cheapest(s.charged, scores.Cells, s.distances))
	for _, partial := range s.partial {
		scores.Cells[partial] = math.Inf(1)
		for _, full := range s.covered[partial] {
			score := scores.Cells[full]
			if group, excess, ok := s.moveExcess(full, partial); ok {
				score += excess * max(0, -s.scale*s.duals[s.matrix.imputedRows[group]])
			}
			scores.Cells[partial] = min(scores.Cells[partial], score)
		}
	}
	// Nobody should be in the other cells. Whoever is gets their sample's lowest score.
	for _, position := range s.unreachable {
		first := position - position%len(s.cells)
		scores.Cells[position] = math.Inf(1)
		for i, c := range s.cells {
			if sameSample(c, s.cells[position-first]) && s.interior[first+i] > 0 {
				scores.Cells[position] = min(scores.Cells[position], scores.Cells[first+i])
			}
		}
	}
	return scores
}

// Slopes says how the product of the last solve's scores with a table depends on the arms' shares,
// if [Flow.UsesArms] is set. It sets own[z] to the rate of change with arm z's share of
// this stratum, and overall[z] to that with its share of the whole table.
func (s *Scorer) Slopes(shares, own, overall []float64) {
	clear(own)
	clear(overall)
	s.merge(s.rhs, shares)
	s.dropUnreachable()
	o := s.objective
	o.Limits, o.Arms = s.scores.Limits, nil
	s.spare = s.weigh(s.spare[:0], o)
	weights := s.spare[:s.quantities]
	s.resolver.Point(s.rhs, func(column int, flow float64) {
		if column >= len(s.cheapestArcs) {
			return
		}
		j := s.cheapestArcs[column]
		for z := range own {
			if s.arms[z] == 0 {
				continue
			}
			own[z] += flow * floats.Dot(weights, s.arcs[j].Values[z*s.quantities:][:s.quantities]) / s.arms[z]
			if s.rescaled != nil && s.rescaled[z] != nil {
				overall[z] += flow * floats.Dot(weights, s.rescaled[z][j]) / s.arms[z]
			}
		}
	})
}

// ObservesDenominator reports whether the denominator is a sum of a table's shares, as the share
// treated is, whatever the arms' shares. Its scores are then exact, and so is any multiple of them.
func (f *Flow) ObservesDenominator() bool {
	if len(f.unreachable) > 0 {
		return false
	}
	o, s := Objective{Weights: [2]float64{0, 1}}, f.NewScorer(false)
	for z := range f.shape.Arms {
		o.Arms = append(o.Arms, math.Exp(float64(z)/float64(f.shape.Arms))) // so that no arms cancel
	}
	s.setObjective(o, false)
	s.approach(f.interior, f.interior, nil)
	scores := s.score().Cells
	rounding := 1e-11 * s.scale
	for _, partial := range f.partial {
		if slices.ContainsFunc(f.covered[partial], func(full int) bool { return math.Abs(scores[full]-scores[partial]) > rounding }) {
			return false
		}
	}
	// The scores overrate no type, so they are exact if they underrate none.
	floats.Scale(-1, s.charged)
	return f.cheapest(s.charged, floats.ScaleTo(make([]float64, len(scores)), -1, scores), s.distances) >= -rounding
}
