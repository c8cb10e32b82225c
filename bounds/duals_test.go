package bounds_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/table"
)

// overrating is the most by which a type's scores pass its cost, times a sign.
func overrating(m *bounds.Matrix, scores bounds.Scores, sign float64) float64 {
	duals := slices.Concat(scores.Cells, floats.ScaleTo(make([]float64, len(scores.Limits)), -1, scores.Limits))
	var column lp.FloatColumn
	most := math.Inf(-1)
	for _, exact := range m.Columns {
		exact.Round(&column)
		most = max(most, column.Dot(duals)-sign*column.Cost)
	}
	return most
}

// Scores must hold for every type, even on a table far outside the model, and reach the
// exact bound on a table inside it. Each scorer meets many tables and both objectives.
func TestScoresHoldForEveryTypeAndAreOptimal(t *testing.T) {
	random := rand.New(rand.NewPCG(21, 22))
	for _, shape := range []table.Shape{table.Binary, qkm(2, 2, 8), qkm(3, 3, 3), qkm(6, 2, 2)} {
		for _, assumed := range [][]string{nil, {rising("X", "Z", shape.Arms)}, {"P(Y(X=1) < Y(X=0)) <= 0.1"}} {
			for _, text := range []string{averageEffect, "P(Y(X=1) > Y(X=0))"} {
				var scorer *bounds.Scorer
				for round := range 6 {
					counts := make([]int64, shape.Cells())
					for i := range counts {
						// Uptake rises with the arm, and outcomes with the treatment. Odd rounds are wild.
						c := shape.Cell(i)
						counts[i] = int64(20*(1+c.Z*c.X)*(1+c.X*c.Y)) + random.Int64N(int64(3+round%2*3000))
					}
					data, question := fromCounts(t, shape, counts...), parse(t, text)
					program, sign := newProgram(t, data, assumed...), float64(1-round/3*2)
					if scorer == nil {
						flow, err := program.Flow(question, data.Samples()[0].Cells)
						if err != nil {
							t.Fatal(err)
						}
						scorer = flow.NewScorer(true)
					}
					m, err := program.Matrix(question, 5000)
					if err != nil {
						t.Fatal(err)
					}
					shares := make([]float64, len(m.Cells))
					for i := range shares {
						shares[i] = lp.Float(m.RHS[i])
					}
					scores := scorer.Solve(bounds.Objective{Weights: [2]float64{sign, 0}}, shares, shares, nil)
					if excess := overrating(m, scores, sign); excess > 1e-9 {
						t.Fatalf("%v, %v, %s: the scores overrate a column by %v", shape, assumed, text, excess)
					}
					r, err := program.Bound(t.Context(), question)
					lower, upper := r.Floats()
					if want, got := min(sign*lower, sign*upper), floats.Dot(scores.Cells, shares); err != nil || math.Abs(got-want) > 1e-6 {
						t.Errorf("%v, %v, %s: the scores give %v, want %v (%v)", shape, assumed, text, got, want, err)
					}
				}
			}
		}
	}
}

// Scorers that come back to a ratio's tables along their trails must reach what a new one does.
// Some of the tables are outside the model, and the even anchor has many optimal scores.
func TestTrailsDoNotChangeTheOptimum(t *testing.T) {
	random := rand.New(rand.NewPCG(23, 24))
	for _, shape := range []table.Shape{qkm(3, 3, 4), qkm(5, 2, 6), qkm(6, 3, 6)} {
		data := fromCounts(t, shape, slices.Repeat([]int64{1}, shape.Cells())...)
		program, question := newProgram(t, data), parse(t, "E[Y(X=1)] / E[Y(X=0)]")
		newFlow := func() *bounds.Flow {
			flow, err := program.Flow(question, data.Samples()[0].Cells)
			if err != nil {
				t.Fatal(err)
			}
			return flow
		}
		draw := func(spread float64) (shares []float64) {
			for range shape.Cells() {
				shares = append(shares, math.Exp(spread*random.NormFloat64()))
			}
			for arm := range slices.Chunk(shares, shape.Treatments*shape.Outcomes) {
				floats.Scale(1/floats.Sum(arm), arm)
			}
			return shares
		}
		anchor, tables := draw(0), [][]float64{draw(0.2), draw(0.5), draw(1), draw(2.5)}
		flow, trails := newFlow(), make([]bounds.Trail, len(tables))
		scorers := []*bounds.Scorer{flow.NewScorer(false), flow.NewScorer(false)}
		for _, angle := range []float64{0, 1.5, 0.7, 0.71} {
			o := bounds.Objective{Weights: [2]float64{math.Cos(angle), -math.Sin(angle)}}
			for k, shares := range tables {
				got, want := scorers[k%2].Solve(o, shares, anchor, &trails[k]), newFlow().NewScorer(false).Solve(o, shares, anchor, nil)
				if got, want := floats.Dot(got.Cells, shares), floats.Dot(want.Cells, shares); math.Abs(got-want) > 1e-6 {
					t.Errorf("%v, table %d at %v: the scores give %v, want %v", shape, k, angle, got, want)
				}
			}
		}
	}
}

func TestWhichDenominatorsAreObserved(t *testing.T) {
	const effect = "E[Y(X=1) - Y(X=0) | "
	data, noDefiers := fromCounts(t, table.Binary, 40, 30, 9, 8, 7, 6, 20, 50), []string{rising("X", "Z", 2)}
	full := data.Samples()[0].Cells
	for _, c := range []struct {
		question string
		assumed  []string
		partial  []table.Cell
		want     bool
	}{
		{effect + "X = 1]", nil, nil, true},
		{effect + "X = 1]", nil, []table.Cell{{X: 1, Y: table.Missing}}, true},
		{effect + "X = 1]", nil, []table.Cell{{X: table.Missing, Y: 1}}, false},
		{effect + "X(Z=1) > X(Z=0)]", nil, nil, false},
		{effect + "X(Z=1) > X(Z=0)]", noDefiers, nil, true},
		{"E[Y(X=1)] / E[Y(X=0)]", noDefiers, nil, false},
	} {
		flow, err := newProgram(t, data, c.assumed...).Flow(parse(t, c.question), slices.Concat(full, c.partial))
		if err != nil {
			t.Fatal(err)
		}
		if got := flow.ObservesDenominator(); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
