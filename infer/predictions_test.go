package infer

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ivbounds/ivbounds/table"
)

// agedTrial has weights, and a measurement that rises with age. Its first stratum lacks the last arm if there are others.
func agedTrial(arms, strata int) *table.Table {
	rng := rand.New(rand.NewPCG(34, 1))
	r := &table.Records{Measurement: &table.Measurement{Highest: 100}, Units: table.Units{Covariates: []table.Covariate{{Name: "age"}}}}
	for range 3000 {
		age, z, stratum := rng.NormFloat64(), rng.Int32N(int32(arms)), rng.IntN(strata)
		if strata > 1 && stratum == 0 {
			z %= int32(arms - 1)
		}
		r.Z, r.X, r.Stratum = append(r.Z, z), append(r.X, z*min(1, rng.Int32N(4))), append(r.Stratum, int32(stratum))
		r.Weight, r.Covariates[0].Values = append(r.Weight, 1+rng.Float64()), append(r.Covariates[0].Values, age)
		r.Measurement.Values = append(r.Measurement.Values, 50+50*math.Erf(age/2+rng.NormFloat64()/4))
	}
	return must(table.FromRecords(table.Numbered("Z", arms), table.Numbered("X", arms), table.Variable{Name: "Y"},
		table.Numbered("S", strata), table.Design{Weight: "weight"}, r))
}

func cutAtForty(t *table.Table) *table.Table {
	const value = 40
	return must(t.Rescaled("", table.Knot{Value: value}, table.Knot{Value: value, Side: table.JustAbove}))
}

func TestBorrowedPredictionsAreAsGoodAsATablesOwn(t *testing.T) {
	whole, question := agedTrial(2, 1), parse("P(Y(X=1) <= 40) - P(Y(X=0) <= 40)")
	own, borrower := analyse(cutAtForty(whole)), analyse(cutAtForty(whole))
	borrower.JoinSeries(NewPredictions(whole, DefaultSeed))
	want := must(own.crossFitted(t.Context(), question, 0.95, true))
	got := must(borrower.crossFitted(t.Context(), question, 0.95, true))
	excess := func(c crossFitAnswer) float64 { return c.limits().upper - c.estimate.upper }
	if !near(excess(got)/excess(want), 1, 0.05) || !near(got.estimate.upper, want.estimate.upper, 0.2*excess(want)) {
		t.Errorf("got %v within %v, want %v within %v", got.estimate, got.limits(), want.estimate, want.limits())
	}
}

// A fold must train on the same people as its lender, and learn nothing from the others' outcomes.
func TestBorrowedPredictionsSeeNobodyWhoIsHeldOut(t *testing.T) {
	whole := agedTrial(2, 1)
	cut, p := cutAtForty(whole), NewPredictions(whole, 7)
	s := must(p.design(cut))
	firstFold := func(s *sampling) fold {
		return must(p.deal(t.Context(), newTrainer(s, newMarkovFit(s, analyse(cut).program.Problem().Model))))[0]
	}
	before := firstFold(s)
	if !floats.EqualApprox(before.trained, p.folds[0].trained, 1e-9) {
		t.Fatalf("the fold has %v people, and its lender %v", before.trained, p.folds[0].trained)
	}
	r, measurement := s.records, *s.records.Measurement
	measurement.Values = slices.Clone(measurement.Values)
	must(s.deal(t.Context(), 1, p.seed, func(k int, people []float64) fold {
		for row, record := range s.record {
			if k == 0 && people[row] == 0 {
				measurement.Values[record] = 100 - measurement.Values[record]
			}
		}
		return fold{}
	}))
	other := *cut
	other.Records = &table.Records{Stratum: r.Stratum, Z: r.Z, X: r.X, Units: r.Units, Measurement: &measurement}
	after := firstFold(s.onKnots(&other))
	if !slices.Equal(before.fits, after.fits) || slices.Equal(before.heldOuts, after.heldOuts) {
		t.Error("altering the people held out must change their tables, and not the fits")
	}
}

func TestManyClassesShareFewLeaders(t *testing.T) {
	f := must(analyse(cutAtForty(agedTrial(3, 10))).dealt(t.Context())).folds[0]
	leaders := 0
	for i, c := range f.classes {
		leader := f.classes[c.leader]
		if leader.leader != c.leader || !slices.Equal(leader.stratum.absent, c.stratum.absent) {
			t.Fatalf("class %d lacks %v, and follows one that lacks %v and follows %d", i, c.stratum.absent, leader.stratum.absent, leader.leader)
		}
		leaders += int(indicator(c.leader == i))
	}
	if 2*leaders > len(f.classes) {
		t.Errorf("%d of %d classes lead", leaders, len(f.classes))
	}
}
