package dag_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/query"
)

// A family is a smooth family of models for a diagram. Variables have three
// levels, since two allow identities that more do not. Each has a binary latent
// cause of its own and some bits for each bidirected edge. Given those, its responses
// to different values of its parents are independent.
type family struct {
	g       *dag.Graph
	names   []string
	latents int
	causes  [][]int
	// offset is where each variable's chances start among the parameters, after those of the latents.
	offset     []int
	parameters int
}

func familyOf(g *dag.Graph, bits int) family {
	f := family{g: g}
	for v, node := range g.Nodes() {
		f.names = append(f.names, node.Name)
		f.causes = append(f.causes, []int{v})
	}
	f.latents = len(f.names)
	for _, e := range g.Edges() {
		for bit := 0; e.Bidirected && bit < bits; bit++ {
			for _, end := range []string{e.From, e.To} {
				v := slices.Index(f.names, end)
				f.causes[v] = append(f.causes[v], f.latents)
			}
			f.latents++
		}
	}
	f.parameters = f.latents
	for v, name := range f.names {
		f.offset = append(f.offset, f.parameters)
		size := 2 << len(f.causes[v])
		for range g.Parents(name) {
			size *= 3
		}
		f.parameters += size
	}
	return f
}

// A draw is a variable with its parents' values, numbered in base three.
type draw struct{ v, parents int }

// histories lists the ways in which the draws can come out so that every term has its value.
func (f family) histories(terms []dag.Term) []map[draw]int {
	var found []map[draw]int
	drawn := map[draw]int{}
	var read func(name string, do []query.Setting, then func(int))
	read = func(name string, do []query.Setting, then func(int)) {
		if i := slices.IndexFunc(do, func(s query.Setting) bool { return s.Name == name }); i >= 0 {
			if nested, ok := do[i].Value.(query.Var); ok {
				read(name, nested.Do, then)
			} else {
				then(must(strconv.Atoi(do[i].Value.String())))
			}
			return
		}
		var parents func(left []string, code int)
		parents = func(left []string, code int) {
			if len(left) > 0 {
				read(left[0], do, func(level int) { parents(left[1:], 3*code+level) })
				return
			}
			d := draw{slices.Index(f.names, name), code}
			if level, ok := drawn[d]; ok {
				then(level)
				return
			}
			for level := range 3 {
				drawn[d] = level
				then(level)
			}
			delete(drawn, d)
		}
		parents(f.g.Parents(name), 0)
	}
	var each func(left []dag.Term)
	each = func(left []dag.Term) {
		if len(left) == 0 {
			found = append(found, maps.Clone(drawn))
			return
		}
		read(left[0].Name, left[0].Do, func(level int) {
			if strconv.Itoa(level) == left[0].Value.String() {
				each(left[1:])
			}
		})
	}
	each(terms)
	return found
}

// probability returns that of some terms at the parameters x, with its gradient.
func (f family) probability(terms []dag.Term, x []float64) (float64, *mat.VecDense) {
	total, gradient := 0.0, make([]float64, len(x))
	type slope struct {
		parameter int
		ofLog     float64
	}
	var slopes []slope
	for _, history := range f.histories(terms) {
		for u := range 1 << f.latents {
			p := 1.0
			slopes = slopes[:0]
			choose := func(i int, yes bool) {
				chance, sign := x[i], 1.0
				if !yes {
					chance, sign = 1-chance, -1
				}
				p *= chance
				slopes = append(slopes, slope{i, sign / chance})
			}
			for i := range f.latents {
				choose(i, u>>i&1 == 1)
			}
			for d, level := range history {
				row := d.parents
				for _, cause := range f.causes[d.v] {
					row = 2*row + u>>cause&1
				}
				choose(f.offset[d.v]+2*row, level == 0)
				if level > 0 {
					choose(f.offset[d.v]+2*row+1, level == 1)
				}
			}
			total += p
			for _, s := range slopes {
				gradient[s.parameter] += p * s.ofLog
			}
		}
	}
	return total, mat.NewVecDense(len(x), gradient)
}

// slope returns the gradient of the logarithm of a conditional probability.
func (f family) slope(c dag.Counterfactual, x []float64) *mat.VecDense {
	above, up := f.probability(slices.Concat(c.Of, c.Given), x)
	below, down := f.probability(c.Given, x)
	up.ScaleVec(1/above, up)
	up.AddScaledVec(up, -1/below, down)
	return up
}

// unseen returns what removes from a gradient the part that the data's gradients span.
func (f family) unseen(x []float64) func(*mat.VecDense) float64 {
	cells := [][]dag.Term{nil}
	for _, name := range f.g.Observed() {
		var longer [][]dag.Term
		for _, cell := range cells {
			for _, level := range words("0 1 2") {
				longer = append(longer, append(slices.Clone(cell), must(f.g.ParseTerm(name+"="+level))))
			}
		}
		cells = longer
	}
	var selected []dag.Term
	for _, name := range f.g.Selected() {
		selected = append(selected, must(f.g.ParseTerm(name+"=1")))
	}
	var basis []*mat.VecDense
	residual := func(v *mat.VecDense) float64 {
		for _, b := range slices.Concat(basis, basis) { // twice, against rounding
			v.AddScaledVec(v, -mat.Dot(v, b), b)
		}
		return v.Norm(2)
	}
	for _, cell := range cells {
		v := f.slope(dag.Counterfactual{Of: cell, Given: selected}, x)
		if length := residual(v); length > 1e-9 {
			v.ScaleVec(1/length, v)
			basis = append(basis, v)
		}
	}
	return residual
}

// movement returns a test, at random parameters, of whether a probability can change while the data do not.
func movement(r *rand.Rand, g *dag.Graph, bits int) func(dag.Counterfactual) bool {
	f := familyOf(g, bits)
	x := make([]float64, f.parameters)
	for i := range x {
		x[i] = 0.1 + 0.8*r.Float64()
	}
	unseen := f.unseen(x)
	return func(c dag.Counterfactual) bool { return unseen(f.slope(c, x)) > 1e-8 }
}

// A probability is not identifiable if the parameters can move so as to change
// it and not the data. So each obstruction must come with such a direction.
func TestObstructedCounterfactualsAreNotIdentifiable(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	counts := map[dag.ObstructionKind]int{}
	undecided, missed := 0, 0
	for i := range 40 * *scale {
		g := smallDiagram(r, 3+r.IntN(2), i%3 == 2)
		moves := movement(r, g, 1)
		for range 12 {
			c := randomCounterfactual(r, g, true)
			found, err := g.IdentifyCounterfactual(c)
			if err != nil || found.Formula != nil && found.Formula.Zero {
				continue
			}
			moved := moves(c)
			// Latent causes with few levels can be recovered from the data, so try more before giving up.
			for bits := 2; !moved && found.Formula == nil && !found.Undecided && bits <= 3; bits++ {
				moved = movement(r, g, bits)(c)
			}
			switch {
			case found.Undecided:
				undecided++
				if !moved {
					missed++
				}
			case moved != (found.Formula == nil):
				t.Fatalf("%v: got %v and %+v, but that it can move is %v, in %v", c, found.Formula, found.Obstruction, moved, g)
			case moved:
				counts[found.Obstruction.Kind]++
			}
		}
	}
	t.Log(counts, "proved;", missed, "of", undecided, "undecided may be identifiable")
	if counts[dag.Conflict] < 20 || counts[dag.Hedge] < 3 {
		t.Error("too few were checked")
	}
}
