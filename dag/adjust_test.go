package dag_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ivbounds/ivbounds/dag"
)

func TestFigure4Adjustment(t *testing.T) {
	a := must(figure("back-door").Adjustment(effectOf("X", "Y", "")))
	sets, _ := a.List(10)
	if got, want := canonical(sets), []string{"W1 Z3", "W2 Z3", "Z1 Z3", "Z2 Z3"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if v := must(a.Check(words("Z1 Z2 Z3"))); !v.Sufficient || v.Minimal {
		t.Errorf("got %+v", v)
	}
	if v := must(a.Check(words("Z3"))); v.Sufficient || v.Path.String() != "X <- W1 <- Z1 -> Z3 <- Z2 -> W2 -> Y" {
		t.Errorf("got %+v", v)
	}
}

func TestSetsAreTheMinimalBackDoorSets(t *testing.T) {
	forRandomDiagrams(t, 600, func(g *dag.Graph, v []string, _ *rand.Rand) {
		o := oracle(g.Edges())
		backDoors := slices.DeleteFunc(o.paths(v[:1], v[1:2]), func(p dag.Path) bool { return p.Links[0] == dag.Forward })
		want := minimalSets(v[2:], func(s []string) bool { return !meets(s, o.descendants(v[:1])) && o.blocks(backDoors, s) })
		a := must(g.Adjustment(effectOf(v[0], v[1], "")))
		if got := canonical(slices.Collect(a.Sets())); !slices.Equal(got, want) || (a.Unblockable() == nil) != (want != nil) {
			t.Errorf("%s on %s: got %q and path %v, want %q", v[0], v[1], got, a.Unblockable(), want)
		}
	})
}

func TestAdjustmentForSeveralTreatments(t *testing.T) {
	forRandomDiagrams(t, 500, func(g *dag.Graph, v []string, r *rand.Rand) {
		o, k := oracle(g.Edges()), 1+r.IntN(2)
		x, y, given, rest := v[:k], v[k:k+1], v[k+1:3], v[3:]
		paths := o.paths(x, y)
		var forbidden []string
		for _, p := range paths {
			if directed(p) {
				forbidden = append(forbidden, o.descendants(p.Variables[1:], x...)...)
			}
		}
		paths = slices.DeleteFunc(paths, directed)
		valid := func(s []string) bool {
			s = slices.Concat(s, given)
			return !meets(s, forbidden) && o.blocks(paths, s)
		}
		a, want := must(g.Adjustment(dag.Effect{Treatments: x, Outcomes: y, Given: given})), minimalSets(rest, valid)
		if got := canonical(slices.Collect(a.Sets())); !slices.Equal(got, want) {
			t.Errorf("%v on %v given %v: got %q, want %q", x, y, given, got, want)
		}
		costs, least := map[string]float64{}, math.Inf(1)
		for _, name := range rest {
			costs[name] = float64(r.IntN(5)) / 4
		}
		for _, s := range subsets(rest) {
			if got := must(a.Check(s)); got.Sufficient != valid(s) || got.Minimal != slices.Contains(want, canonical([][]string{s})[0]) {
				t.Errorf("%v on %v given %v: verdict %+v", x, y, given, got)
			}
			total := 0.0
			for _, name := range s {
				total += costs[name]
			}
			if valid(s) {
				least = min(least, total)
			}
		}
		if best := must(a.Cheapest(costs)); (best == nil) != (want == nil) ||
			best != nil && (best.Cost != least || !slices.Contains(want, canonical([][]string{best.Set})[0])) {
			t.Errorf("%v on %v at %v: cheapest is %v, want cost %v", x, y, costs, best, least)
		}
	})
}

func TestExponentiallyManySets(t *testing.T) {
	paths := func(n int) *dag.Adjustment {
		text := "X -> Y"
		for i := range n {
			text += fmt.Sprintf(" X <- a%d <- b%[1]d -> c%[1]d -> Y", i)
		}
		return must(parse(text).Adjustment(effectOf("X", "Y", "")))
	}
	if sets, complete := paths(5).List(243); !complete || len(slices.Compact(canonical(sets))) != 243 {
		t.Errorf("got %d sets of 3^5", len(sets))
	}
	if sets, complete := paths(60).List(100); complete || len(sets) != 100 {
		t.Errorf("got %d sets, complete %v", len(sets), complete)
	}
}

func TestALatentVariableWithAPriceIsACandidate(t *testing.T) {
	a := must(figure("noncompliance").Adjustment(effectOf("X", "Y", "")))
	if best := must(a.Cheapest(nil)); best != nil {
		t.Errorf("got %v", best)
	}
	if best := must(a.Cheapest(map[string]float64{"U": 3, "V": 5})); fmt.Sprint(*best) != "{[U] 3}" {
		t.Errorf("got %v", best)
	}
}

func TestInstrumentsAgreeWithTheDefinition(t *testing.T) {
	conditional := 0
	forRandomDiagrams(t, 800, func(g *dag.Graph, v []string, _ *rand.Rand) {
		o := oracle(g.Edges())
		cut := oracle(slices.DeleteFunc(g.Edges(), func(e dag.Edge) bool { return !e.Bidirected && e.From == v[0] }))
		allowed := slices.DeleteFunc(slices.Clone(v), func(name string) bool { return slices.Contains(o.descendants(v[:2]), name) })
		found := must(g.Instruments(v[0], v[1]))
		for i, z := range allowed {
			toX, toY := o.paths([]string{z}, v[:1]), cut.paths([]string{z}, v[1:2])
			valid := func(given []string) bool { return !o.blocks(toX, given) && cut.blocks(toY, given) }
			ancestors := slices.DeleteFunc(slices.Concat(allowed[:i], allowed[i+1:]), func(name string) bool {
				return !meets(cut.descendants([]string{name}), []string{z, v[1]})
			})
			at := slices.IndexFunc(found, func(in dag.Instrument) bool { return in.Name == z })
			if want := slices.ContainsFunc(subsets(ancestors), valid); (at >= 0) != want {
				t.Errorf("%s on %s: got %v, but that %s is an instrument is %v", v[0], v[1], found, z, want)
			} else if want && (!valid(found[at].Given) || !subset(found[at].Given, allowed) || valid(nil) != (len(found[at].Given) == 0)) {
				t.Errorf("%s on %s: %v is wrong", v[0], v[1], found[at])
			} else if want && !valid(nil) {
				conditional++
			}
		}
	})
	if conditional < 50 {
		t.Errorf("only %d instruments were conditional", conditional)
	}
}

func TestInstrumentsHaveEveryMinimalConditioningSet(t *testing.T) {
	several := 0
	forRandomDiagrams(t, 2000, func(g *dag.Graph, v []string, r *rand.Rand) {
		o := oracle(g.Edges())
		cut := oracle(slices.DeleteFunc(g.Edges(), func(e dag.Edge) bool { return !e.Bidirected && e.From == v[0] }))
		allowed := slices.DeleteFunc(slices.Clone(v), func(name string) bool { return slices.Contains(o.descendants(v[:2]), name) })
		var selected []string
		if len(allowed) > 0 && r.IntN(2) == 0 {
			selected, allowed = allowed[:1], allowed[1:]
			nodes := g.Nodes()
			nodes[slices.IndexFunc(nodes, func(n dag.Node) bool { return n.Name == selected[0] })].Selected = true
			g = must(dag.New(nodes, g.Edges()))
		}
		found := must(g.InstrumentSets(effectOf(v[0], v[1], ""), 1000))
		for i, z := range allowed {
			toX, toY := o.paths([]string{z}, v[:1]), cut.paths([]string{z}, v[1:2])
			ancestors := slices.DeleteFunc(slices.Concat(allowed[:i], allowed[i+1:]), func(name string) bool {
				return !meets(cut.descendants([]string{name}), append([]string{z, v[1]}, selected...))
			})
			want := minimalSets(ancestors, func(given []string) bool {
				given = slices.Concat(given, selected)
				return !o.blocks(toX, given) && cut.blocks(toY, given)
			})
			var got [][]string
			for _, instrument := range found.List {
				if instrument.Name == z {
					got = append(got, instrument.Given)
				}
			}
			if !slices.Equal(canonical(got), want) {
				t.Errorf("%s for %s on %s, with %v selected: got %q, want %q", z, v[0], v[1], selected, got, want)
			}
			if len(want) > 1 {
				several++
			}
		}
	})
	if several < 5 {
		t.Errorf("only %d instruments had several sets", several)
	}
}

func TestALimitOnSetsKeepsEveryInstrument(t *testing.T) {
	g, e := parse("A -> B -> Z -> X -> Y; A -> Y"), effectOf("X", "Y", "")
	for limit, want := range map[int]string{1: "[{B [A]} {Z [A]}] false", 3: "[{B [A]} {Z [A]} {Z [B]}] true"} {
		found := must(g.InstrumentSets(e, limit))
		if got := fmt.Sprint(found.List, found.Complete); got != want {
			t.Errorf("with a limit of %d, got %s, want %s", limit, got, want)
		}
	}
}
