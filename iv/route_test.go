package iv_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/table"
)

// Each list has spellings of one question.
var spellings = [][]string{
	{"E[Y(X=1)] - E[Y(X=0)]", "E[Y(X=1) - Y(X=0)]", "E[Y | do(X=1)] - E[Y | do(X=0)]", "-(E[Y(X=0)] - E[Y(X=1)])"},
	{"E[Y(Z=1)] - E[Y(Z=0)]", "E[Y(X(Z=1)) - Y(X(Z=0))]"},
	{"E[Y(X=1) - Y(X=0) | X=1]", "E[Y | X=1] - E[Y(X=0) | X=1]"},
	{"E[Y(X=1)] / E[Y(X=0)]", "E[2 * Y(X=1)] / E[Y(X=0) + Y(X=0)]"},
	{"E[Y | X=1] - E[Y | X=0]", "-E[Y | X=0] + E[Y | X=1]"},
	{"E[X]", "P(X=1)"},
}

// randomTrial returns one set of counts as a table, and as a diagram with its joint distribution.
func randomTrial(t *testing.T, random *rand.Rand, shape table.Shape, strata int) (*table.Table, *dag.Graph, *table.Joint) {
	t.Helper()
	z, x, y := table.Numbered("Z", shape.Arms), table.Numbered("X", shape.Treatments), table.Numbered("Y", shape.Outcomes)
	joint, text := &table.Joint{Variables: []table.Variable{z, x, y}}, "Z -> X -> Y; X <-> Y"
	var s table.Variable
	if strata > 1 {
		s = table.Numbered("S", strata)
		joint.Variables, text = append(joint.Variables, s), text+"; S -> {Z X Y}"
	}
	data, err := table.New(z, x, y, s)
	if err != nil {
		t.Fatal(err)
	}
	for i := range shape.Cells() * strata {
		c := shape.Cell(i / strata)
		c.Stratum = i % strata
		n := 1 + random.Int64N(60)
		if err := data.Add(c, n); err != nil {
			t.Fatal(err)
		}
		levels := []int{c.Z, c.X, c.Y, c.Stratum}
		joint.Rows = append(joint.Rows, table.JointRow{Levels: levels[:len(joint.Variables)], Weight: data.Weight(c)})
		joint.Participants += n
	}
	g, err := dag.Parse("trial", []byte("dag {"+text+"}"))
	if err != nil {
		t.Fatal(err)
	}
	return data, g, joint
}

func sameAnswer(a, b effect.Entry) bool {
	near := func(a, b float64) bool {
		return a == b || math.IsNaN(a) && math.IsNaN(b) || math.Abs(a-b) <= 1e-6*max(1, math.Abs(a))
	}
	return a.Status == b.Status && a.Lower.Matches(b.Lower) && a.Upper.Matches(b.Upper) && a.Interval.Method == b.Interval.Method &&
		near(a.Interval.Lower, b.Interval.Lower) && near(a.Interval.Upper, b.Interval.Upper)
}

func TestSpellingsAndDiagramsGiveOneAnswer(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(21, 22))
	for i := range 8 {
		shape := []table.Shape{table.Binary, shapeOf(3, 2, 2), shapeOf(2, 2, 3), table.Binary}[i%4]
		assume := [][]string{nil, nil, {effect.Monotone}}[i%3]
		data, g, joint := randomTrial(t, random, shape, []int{1, 1, 3}[i/3])
		for _, texts := range spellings {
			trial := analyzed(t, data, iv.Options{Queries: texts, Assume: assume})
			diagram, err := effect.Query(t.Context(), g, joint, texts[i%len(texts)], effect.Options{Assume: assume})
			if err != nil {
				t.Fatal(err)
			}
			want := trial.Bounds[0]
			for _, got := range append(trial.Bounds[1:], diagram.Bounds[0]) {
				if !sameAnswer(got, want) {
					t.Errorf("trial %d: %s is %v in %v, but %s is %v in %v", i, got.Query, got.Span, got.Interval, want.Query, want.Span, want.Interval)
				}
			}
			got, _ := json.Marshal(diagram.ModelCheck())
			if want, _ := json.Marshal(trial.ModelCheck()); string(got) != string(want) {
				t.Errorf("trial %d: the diagram's check is %s, and the trial's %s", i, got, want)
			}
		}
	}
}

func TestARejectedModelGivesNoVerdict(t *testing.T) {
	// The instrument alone fits these counts, and the natural bounds rest on no more.
	r := analyzed(t, counted(t, table.Binary, []int64{100, 100, 400, 400, 400, 400, 100, 100}), iv.Options{Assume: []string{effect.Monotone}})
	ace, _ := r.Bound(iv.ACE)
	natural, _ := r.Bound(iv.Natural)
	if !r.Rejected() || ace.Verdict != nil || natural.Verdict == nil {
		t.Errorf("rejected is %v, with the verdicts %v and %v", r.Rejected(), ace.Verdict, natural.Verdict)
	}
	for _, e := range analyzed(t, counted(t, table.Binary, brokenCounts), iv.Options{}).Bounds {
		if e.Verdict != nil {
			t.Errorf("%s has the verdict %v", e.Target, e.Verdict)
		}
	}
}

func TestOnlyEstimatesThatDropPeopleAreCompleteCases(t *testing.T) {
	for cell, wantITT := range map[table.Cell]bool{{Z: 1, X: 1, Y: table.Missing}: true, {Z: 1, X: table.Missing, Y: 1}: false} {
		data := counted(t, table.Binary, lipidCounts)
		if err := data.Add(cell, 5); err != nil {
			t.Fatal(err)
		}
		r := analyzed(t, data, asking(iv.ACE))
		itt, _ := r.Estimate(iv.ITT)
		wald, _ := r.Estimate(iv.Wald)
		if itt.CompleteCases != wantITT || !wald.CompleteCases {
			t.Errorf("with %+v: got %+v and %+v", cell, itt, wald)
		}
	}
}
