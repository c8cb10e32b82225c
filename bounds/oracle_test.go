package bounds_test

import (
	"context"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// The oracle here shares only the exact solver with the engine. It lists every
// type, has its questions and assumptions as Go functions, and handles ratios
// by the Charnes–Cooper change of variables.

// A person has X(z) for each arm and Y(x) for each treatment.
type person struct{ x, y []int }

type score func(p person, z int) int

func indicator(b bool) int {
	if b {
		return 1
	}
	return 0
}

type question struct {
	text     string
	num, den score
}

type assumption struct {
	text   string
	allows func(person) bool
	// A limit holds the share of those it does not allow to 1/10.
	limit bool
}

func parse(t testing.TB, text string) query.Expr {
	t.Helper()
	e, err := query.Parse(text, nil)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func tuples(length, levels int) [][]int {
	all := [][]int{nil}
	for range length {
		var longer [][]int
		for _, prefix := range all {
			for level := range levels {
				longer = append(longer, append(slices.Clone(prefix), level))
			}
		}
		all = longer
	}
	return all
}

func enumerate(t *testing.T, data *table.Table, q question, assumptions []assumption) bounds.Range {
	t.Helper()
	shape, samples := data.Shape(), data.Samples()
	rows, total := map[table.Cell]int{}, new(big.Rat)
	var rhs []*big.Rat
	for _, s := range samples {
		total.Add(total, s.Total)
		for _, c := range s.Cells {
			rows[c], rhs = len(rhs), append(rhs, new(big.Rat).Quo(data.Weight(c), s.Total))
		}
	}
	limitRow, denRow := len(rhs), len(rhs)+1
	rhs = append(rhs, big.NewRat(1, 10), new(big.Rat))
	one := big.NewRat(1, 1)
	columns := []lp.Column{{Rows: []int{limitRow}, Values: []*big.Rat{one}, Cost: new(big.Rat)}}
	dens := []*big.Rat{new(big.Rat)}
	for stratum := range data.NumStrata() {
		own := slices.DeleteFunc(slices.Clone(samples), func(s table.Sample) bool { return s.Stratum != stratum })
		mean := func(f score, p person) *big.Rat {
			sum := new(big.Rat)
			for _, s := range own {
				sum.Add(sum, new(big.Rat).Mul(s.Total, big.NewRat(int64(f(p, s.Z)), 1)))
			}
			return sum.Quo(sum, total)
		}
		for _, x := range tuples(shape.Arms, shape.Treatments) {
		people:
			for _, y := range tuples(shape.Treatments, shape.Outcomes) {
				p := person{x, y}
				column := lp.Column{Cost: mean(q.num, p)}
				for _, a := range assumptions {
					if !a.allows(p) {
						if !a.limit {
							continue people
						}
						column.Append(limitRow, mean(func(person, int) int { return 1 }, p))
					}
				}
				for _, s := range own {
					for _, c := range s.Cells {
						if c.X != table.Missing && c.Y != table.Missing && c.Admits(x[s.Z], y[x[s.Z]]) {
							column.Append(rows[c], one)
						}
					}
				}
				if columns, dens = append(columns, column), append(dens, new(big.Rat)); q.den != nil {
					dens[len(dens)-1] = mean(q.den, p)
				}
			}
		}
	}
	for _, s := range samples {
		for _, to := range s.Cells {
			for _, from := range s.Cells {
				if (to.X == table.Missing || to.Y == table.Missing) && from.X != table.Missing && from.Y != table.Missing && to.Admits(from.X, from.Y) {
					columns = append(columns, lp.Column{Rows: []int{rows[from], rows[to]}, Values: []*big.Rat{big.NewRat(-1, 1), one}, Cost: new(big.Rat)})
					dens = append(dens, new(big.Rat))
				}
			}
		}
	}
	solve := func() *lp.Solution {
		problem := lp.Problem{RHS: rhs, Source: lp.NewColumns(columns)}
		s, err := lp.Solve(context.Background(), nil, problem, nil)
		if err == nil {
			err = lp.Check(problem, s)
		}
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	lower := solve()
	if lower.Status == lp.Infeasible {
		return bounds.Range{Status: bounds.Incompatible}
	}
	if q.den != nil {
		scale := lp.Column{Cost: new(big.Rat)}
		for row, b := range rhs {
			scale.Append(row, new(big.Rat).Neg(b))
			rhs[row] = new(big.Rat)
		}
		for j, den := range dens {
			columns[j].Append(denRow, den)
		}
		columns, rhs[denRow] = append(columns, scale), one
		if lower = solve(); lower.Status == lp.Infeasible {
			return bounds.Range{Status: bounds.Undefined}
		}
	}
	for j := range columns {
		columns[j].Cost = new(big.Rat).Neg(columns[j].Cost)
	}
	upper := solve().Value
	if upper != nil {
		upper.Neg(upper)
	}
	return bounds.Range{Status: bounds.Sharp, Lower: lower.Value, Upper: upper}
}

// A design says how a random table is drawn.
type design struct {
	shape            table.Shape
	strata, people   int
	monotone, noisy  bool
	missing, samples bool
}

// draw tabulates a few distinct people in every arm, which some population
// fits exactly, usually on a boundary. Noise then adds a few who may not fit.
func (d design) draw(t testing.TB, random *rand.Rand) *table.Table {
	t.Helper()
	var strata table.Variable
	if d.strata > 0 {
		strata = table.Numbered("S", d.strata)
	}
	data, err := table.New(table.Numbered("Z", d.shape.Arms), table.Numbered("X", d.shape.Treatments), table.Numbered("Y", d.shape.Outcomes), strata)
	if err != nil {
		t.Fatal(err)
	}
	add := func(c table.Cell, n int) {
		if d.missing && random.IntN(8) == 0 {
			c.Y = table.Missing
		}
		if d.missing && random.IntN(12) == 0 {
			c.X = table.Missing
		}
		cells := []table.Cell{c}
		if d.samples {
			cells = append(cells, c)
			cells[0].Y, cells[1].X = table.Unmeasured, table.Unmeasured
		}
		for _, c := range cells {
			if err := data.Add(c, int64(n)); err != nil {
				t.Fatal(err)
			}
		}
	}
	levels := func(length, n int) []int {
		list := make([]int, length)
		for i := range list {
			list[i] = random.IntN(n)
		}
		if d.monotone {
			slices.Sort(list)
		}
		return list
	}
	for stratum := range data.NumStrata() {
		sizes := make([]int, d.shape.Arms)
		for z := range sizes {
			sizes[z] = 1 + random.IntN(3)
		}
		if stratum == 1 {
			sizes[random.IntN(len(sizes))] = 0
		}
		for range d.people {
			x, y, n := levels(d.shape.Arms, d.shape.Treatments), levels(d.shape.Treatments, d.shape.Outcomes), 1+random.IntN(50)
			for z := range x {
				add(table.Cell{Stratum: stratum, Z: z, X: x[z], Y: y[x[z]]}, n*sizes[z])
			}
		}
		for z := 0; d.noisy && z < d.shape.Arms; z++ {
			add(table.Cell{Stratum: stratum, Z: z, X: random.IntN(d.shape.Treatments), Y: random.IntN(d.shape.Outcomes)}, random.IntN(60))
		}
	}
	return data
}

func qkm(arms, treatments, outcomes int) table.Shape {
	return table.Shape{Arms: arms, Treatments: treatments, Outcomes: outcomes}
}
