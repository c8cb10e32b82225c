package effect_test

import (
	"math/rand/v2"
	"testing"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/effect"
)

func TestCounterfactualsThatAreIdentifiedGivenTheirCondition(t *testing.T) {
	r := rand.New(rand.NewPCG(11, 12))
	for _, c := range []struct {
		g     *dag.Graph
		query string
	}{
		// The condition has no formula, but cancels.
		{diagram("X -> {M Y}; M -> Y; W -> Z -> Y; W <-> Z"), "E[Y(X=1, M(X=0), W=1) | Z(W=1)=1]"},
		// Only the stratum that was treated as the query says has a formula.
		{diagram("Z -> X -> Y; Z <-> X <-> Y; Y [levels=3]"), "E[Y(X=1) | X=1]"},
		{diagram("Z -> X -> Y; Z <-> X <-> Y"), "P(Y(X=1)=1, X=1 | Z=1)"},
		{diagram("X -> Y; W -> Y; X <-> Y"), "E[Y(X=1, W=0) + Y(X=1, W=1) | X=1]"},
		// Figure 9 of Shpitser and Pearl (2008).
		{diagram("X -> W -> Y; D -> Z -> Y; X <-> Y"), "P(Y(X=0)=1 | X=1, Z(D=1)=1, D=1)"},
		// An outer intervention reaches a nested variable.
		{diagram("Z -> M; X -> M -> Y; X -> Y"), "E[Y(X=1, M(X=0)) | do(Z=1)]"},
	} {
		a := checkTruth(t, c.g, randomPopulation(r, c.g, false), c.query)
		if !a.Identified || !isPoint(a) {
			t.Errorf("%s is not a point: %+v", c.query, a.Bounds[0])
		}
	}
}

func TestRandomConditionalCounterfactualsAreEstimatedExactly(t *testing.T) {
	r := rand.New(rand.NewPCG(13, 14))
	identified := 0
	for range 40 {
		g := randomDiagram(r, 5, 2)
		p := randomPopulation(r, g, false)
		for _, pattern := range []string{"E[D(A=1) | A=1, C=0]", "P(D(B=0)=1, B=0 | C(A=1)=1)", "E[D(A=1) * C | A=1, G>0]", "P(C(B=1)=0 | B=1, C>=0)", "E[D(A=0, B(A=1)) | A=1]"} {
			text := randomQuery(r, 5, pattern)
			if must(effect.Formulas(g, p.data.Variables, text)) == nil || p.truth(text) == nil {
				continue
			}
			identified++
			if a := checkTruth(t, g, p, text); !isPoint(a) {
				t.Errorf("%s is not a point in %v: %+v", text, g, a.Bounds[0])
			}
		}
	}
	if identified < 50 {
		t.Errorf("only %d were identified", identified)
	}
}
