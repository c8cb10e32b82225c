package bounds_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// fewDirectEffects limits the share of people whose outcome depends on their arm.
func fewDirectEffects(shape table.Shape) string {
	var links []string
	for z := 1; z < shape.Arms; z++ {
		for x := range shape.Treatments {
			links = append(links, fmt.Sprintf("Y(Z=%d, X=%d) = Y(Z=%d, X=%[2]d)", z-1, x, z))
		}
	}
	return "P(!(" + strings.Join(links, " && ") + ")) <= 0.1"
}

func fewDefiers(shape table.Shape) string { return "P(!(" + rising("X", "Z", shape.Arms) + ")) <= 0.1" }

// evenProgram has one person in each cell. It allows a direct effect if that is what it limits.
func evenProgram(t *testing.T, shape table.Shape, assumption string) (*bounds.Program, []table.Cell) {
	t.Helper()
	problem := bounds.Problem{Table: fromCounts(t, shape, slices.Repeat([]int64{1}, shape.Cells())...)}
	if assumption != "" {
		problem.Assumptions = append(problem.Assumptions, parse(t, assumption))
	}
	var err error
	if problem.Model, err = response.Instrument(problem.Table, assumption == fewDirectEffects(shape)); err != nil {
		t.Fatal(err)
	}
	program, err := bounds.New(problem)
	if err != nil {
		t.Fatal(err)
	}
	return program, problem.Table.Samples()[0].Cells
}

// Coarse scores must hold for every type, whatever the table. They must lose nothing
// on one in which the outcome says nothing of the arm, given the treatment.
func TestCoarseScoresHoldForEveryType(t *testing.T) {
	const meanOfOne = "E[Y(X=1)]"
	random, four, three := rand.New(rand.NewPCG(25, 26)), qkm(3, 4, 3), qkm(2, 3, 2)
	for _, c := range []struct {
		shape                table.Shape
		assumption, question string
		merged               []int
	}{
		{four, "", averageEffect, []int{2, 3}},
		{four, "", meanOfOne, []int{0, 2, 3}},
		{four, "", "E[Y(X=1) * (X(Z=2) = 3)]", []int{0, 2, 3}},
		{four, "", "E[Y(Z=1)]", nil},
		{four, rising("X", "Z", 3), averageEffect, []int{2, 3}},
		{four, rising("Y", "X", 4), averageEffect, nil},
		{four, "Y(X=2) >= Y(X=1)", meanOfOne, []int{0, 3}},
		{four, fewDefiers(four), averageEffect, []int{2, 3}},
		{four, "E[Y(X=3)] >= 1", averageEffect, []int{2}},
		{three, fewDirectEffects(three), averageEffect, []int{2}},
		{three, fewDirectEffects(three), strings.TrimSuffix(fewDirectEffects(three), " <= 0.1"), nil},
	} {
		program, cells := evenProgram(t, c.shape, c.assumption)
		question := parse(t, c.question)
		coarse, err := program.CoarseFlow(question, cells)
		if err != nil {
			t.Fatal(err)
		}
		fine, err := program.Flow(question, cells)
		if err != nil {
			t.Fatal(err)
		}
		m, err := program.Matrix(question, 10_000)
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(coarse.Merged, c.merged) || c.merged != nil && coarse.Work() >= fine.Work() {
			t.Errorf("%+v: merged %v, for work of %v in place of %v", c, coarse.Merged, coarse.Work(), fine.Work())
		}
		plain, wild := make([]float64, c.shape.Cells()), make([]float64, c.shape.Cells())
		for i := range plain {
			cell := c.shape.Cell(i)
			plain[i], wild[i] = math.Pow(3, float64(cell.Z*cell.X))*float64(1+cell.Y), math.Exp(random.NormFloat64())
		}
		for _, shares := range [][]float64{plain, wild} {
			for arm := range slices.Chunk(shares, len(cells)) {
				floats.Scale(1/floats.Sum(arm), arm)
			}
		}
		for _, sign := range []float64{1, -1} {
			o := bounds.Objective{Weights: [2]float64{sign, 0}}
			got, want := coarse.NewScorer(true).Solve(o, plain, plain, nil), fine.NewScorer(true).Solve(o, plain, plain, nil)
			if got, want := floats.Dot(got.Cells, plain), floats.Dot(want.Cells, plain); math.Abs(got-want) > 1e-6 {
				t.Errorf("%+v: the coarse scores give %v, want %v", c, got, want)
			}
			for _, scores := range []bounds.Scores{got, coarse.NewScorer(true).Solve(o, wild, plain, nil)} {
				if excess := overrating(m, scores, sign); excess > 1e-9 {
					t.Errorf("%+v: the scores overrate a column by %v", c, excess)
				}
			}
		}
	}
}

// There are 2^12 times as many ways to respond to 24 arms as to 12.
func TestAFlowUnderALimitIsNotExponentialInTheArms(t *testing.T) {
	for _, limit := range []func(table.Shape) string{fewDefiers, fewDirectEffects} {
		var work []float64
		for _, shape := range []table.Shape{qkm(12, 2, 2), qkm(24, 2, 2)} {
			program, cells := evenProgram(t, shape, limit(shape))
			flow, err := program.Flow(parse(t, averageEffect), cells)
			if err != nil {
				t.Fatal(err)
			}
			work = append(work, flow.Work())
		}
		if work[1] > 8*work[0] {
			t.Errorf("%s: twice the arms take the work from %v to %v", limit(table.Binary), work[0], work[1])
		}
	}
}
