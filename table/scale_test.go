package table_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ivbounds/ivbounds/table"
)

func fromRecords(r *table.Records) (*table.Table, error) {
	var design table.Design
	if r.Weight != nil {
		design.Weight = "w"
	}
	return table.FromRecords(table.Numbered("Z", 2), table.Numbered("X", 2), table.Variable{Name: "Y"}, table.Variable{}, design, r)
}

func mustTable(t *testing.T, r *table.Records) *table.Table {
	t.Helper()
	made, err := fromRecords(r)
	if err != nil {
		t.Fatal(err)
	}
	return made
}

// tiedTrial has one arm, in which events and censoring share most of their times.
func tiedTrial(horizon float64) *table.Records {
	times := []float64{1, 1, 2, 2, 2, 3, 3, 4, 5, 5, 5, 6, 6, 8, 8, 8, 9, 10}
	f := &table.FollowUp{Time: times, Horizon: horizon}
	for _, status := range "101100111001010101" {
		f.Event = append(f.Event, status == '1')
	}
	return &table.Records{Z: make([]int32, len(times)), X: make([]int32, len(times)), FollowUp: f}
}

// meanRange returns the least and greatest mean of a score in the first arm.
func meanRange(t *table.Table, score func(table.Knot) float64) (least, most float64) {
	sample, knots := t.Samples()[0], t.Scale.Knots
	total, _ := sample.Total.Float64()
	for _, c := range sample.Cells {
		weight, _ := t.Weight(c).Float64()
		first, end := c.Outcomes(t.Shape())
		least, most = least+weight/total*score(knots[first]), most+weight/total*score(knots[end-1])
	}
	return least, most
}

func value(k table.Knot) float64 { return k.Value }

func reaches(horizon float64) func(table.Knot) float64 {
	return func(k table.Knot) float64 {
		if k == (table.Knot{Value: horizon, Side: table.JustAbove}) {
			return 1
		}
		return 0
	}
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.12g, want %.12g", what, got, want)
	}
}

// The figures are those of survfit in R's survival package, with Greenwood's standard errors.
func TestKaplanMeierEqualsRsOnTiedData(t *testing.T) {
	for _, want := range []struct{ horizon, survival, survivalError, mean, meanError float64 }{
		{5, 0.624125874125874, 0.122952515073908, 4.227127039627040, 0.313885441878521},
		{7.5, 0.534965034965035, 0.133867820487554, 5.653700466200466, 0.570699305496178},
		{8, 0.320979020979021, 0.142085952383895, 5.921182983682983, 0.628433002024984},
	} {
		trial := mustTable(t, tiedTrial(want.horizon))
		check := func(what string, restricted bool, score func(table.Knot) float64, mean, standardError float64) {
			least, most := meanRange(trial, score)
			near(t, what+" in the table", least, mean, 1e-10)
			near(t, what+" in the table", most, mean, 1e-10)
			pseudo, err := trial.PseudoValues(table.Comparison{Group: func(table.Cell) int { return 0 }, RestrictedMean: restricted})
			if err != nil {
				t.Fatal(err)
			}
			values := pseudo.Records.Measurement.Values
			sum, squares, n := 0.0, 0.0, float64(len(values))
			for _, v := range values {
				sum, squares = sum+v, squares+(v-mean)*(v-mean)
			}
			near(t, what, sum/n, mean, 1e-12)
			near(t, what+"'s standard error", math.Sqrt(squares)/n, standardError, 1e-12)
		}
		check("survival", false, reaches(want.horizon), want.survival, want.survivalError)
		check("the restricted mean", true, value, want.mean, want.meanError)
	}

	weighted := tiedTrial(8)
	weighted.Weight = []float64{1, 2, 1, 3, 1, 1, 2, 1, 1, 2, 1, 1, 3, 1, 2, 1, 1, 1}
	survival, _ := meanRange(mustTable(t, weighted), reaches(8))
	mean, _ := meanRange(mustTable(t, weighted), value)
	near(t, "weighted survival", survival, 0.367149758454106, 1e-10)
	near(t, "the weighted restricted mean", mean, 5.834262356001487, 1e-10)
}

func TestSwitchingEqualsRsAalenJohansen(t *testing.T) {
	r := tiedTrial(7.5)
	r.FollowUp.Switch = slices.Repeat([]float64{math.Inf(1)}, r.Len())
	for i, at := range map[int]float64{2: 1, 5: 2, 8: 3, 9: 5, 13: 5, 16: 8} {
		r.FollowUp.Switch[i] = at
	}
	least, most := meanRange(mustTable(t, r), reaches(7.5))
	near(t, "survival if every switcher has the event", least, 0.374485596707819, 1e-10)
	near(t, "survival if none does", most, 1-0.318106995884774, 1e-10)
}

func TestAnyCensoringKeepsWhatIsKnown(t *testing.T) {
	trial, err := mustTable(t, tiedTrial(7.5)).Rescaled(table.AnyCensoring)
	if err != nil {
		t.Fatal(err)
	}
	least, most := meanRange(trial, reaches(7.5))
	near(t, "the least survival", least, 5.0/18, 1e-10)
	near(t, "the greatest survival", most, 11.0/18, 1e-10)
	least, most = meanRange(trial, value)
	near(t, "the least restricted mean", least, (45+5*7.5)/18, 1e-10)
	near(t, "the greatest restricted mean", most, (23+11*7.5)/18, 1e-10)
}

func randomFollowUp(random *rand.Rand, n int) *table.Records {
	r := &table.Records{FollowUp: &table.FollowUp{Horizon: 12}}
	for i := range n {
		event, censoring := math.Round(10*random.ExpFloat64()), math.Round(15*random.ExpFloat64())
		switched := math.Round(30 * random.ExpFloat64())
		if i < 2 {
			event, censoring = 20, 20
		}
		if switched > min(event, censoring) {
			switched = math.Inf(1)
		}
		f := r.FollowUp
		f.Time, f.Event, f.Switch = append(f.Time, min(event, censoring)), append(f.Event, event <= censoring), append(f.Switch, switched)
		if i > 1 && random.IntN(20) == 0 {
			f.Time[i] = math.NaN()
		}
		r.Z, r.X = append(r.Z, int32(i%2)), append(r.X, int32(random.IntN(3)-1))
		r.Weight = append(r.Weight, 0.5+random.Float64())
	}
	return r
}

func cellShares(t *table.Table) map[table.Cell]float64 {
	shares := map[table.Cell]float64{}
	for _, sample := range t.Samples() {
		for _, c := range sample.Cells {
			weight := t.Weight(c)
			shares[c], _ = weight.Quo(weight, sample.Total).Float64()
		}
	}
	return shares
}

// checkVectors compares each record's vector with the change in the table when its weight grows.
func checkVectors(t *testing.T, r *table.Records, build func(*table.Records) *table.Table) {
	t.Helper()
	const nudge = 1e-4
	trial := build(r)
	before := cellShares(trial)
	var cells []table.Cell
	for c := range trial.Cells() {
		if c.Z = 0; !slices.Contains(cells, c) {
			cells = append(cells, c)
		}
	}
	vectors, dual := trial.Vectors(cells), make([]float64, len(cells))
	for k := range dual {
		dual[k] = math.Sin(float64(k))
	}
	var armWeight [2]float64
	rows := make([]int32, r.Len())
	for i, weight := range r.Weight {
		armWeight[r.Z[i]] += weight
		rows[i] = int32(i)
	}
	for i := range r.Len() {
		nudged := r.Subset(rows)
		nudged.Weight[i] += nudge
		after, vector, score := cellShares(build(nudged)), make([]float64, len(cells)), []float64{0}
		vectors.Tally(rows[i:i+1], []float64{1}, vector)
		vectors.Score(rows[i:i+1], dual, score)
		near(t, "a score", score[0], floats.Dot(dual, vector), 1e-10)
		for k, c := range cells {
			c.Z = int(r.Z[i])
			near(t, "an entry of a vector", vector[k], before[c]+(after[c]-before[c])*armWeight[c.Z]/nudge, 2e-3)
		}
	}
}

func TestVectorsAreTheTablesDerivatives(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var knots []table.Knot
	for at := range 12 {
		knots = append(knots, table.Knot{Value: float64(at)})
	}
	knots = append(knots, table.Knot{Value: 4, Side: table.JustAbove}, table.Knot{Value: 7, Side: table.JustBelow})
	for _, censoring := range []table.Censoring{table.IndependentCensoring, table.AnyCensoring} {
		r := randomFollowUp(random, 90)
		for i := 0; i < r.Len(); i += 3 {
			r.FollowUp.Time[i] += 0.25
		}
		checkVectors(t, r, func(r *table.Records) *table.Table {
			trial, err := mustTable(t, r).Rescaled(censoring, knots...)
			if err != nil {
				t.Fatal(err)
			}
			return trial
		})
	}
}

func TestImputedVectorsAreTheTablesDerivatives(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 12))
	r := new(table.Records)
	for i := range 60 {
		r.Z, r.X, r.Y = append(r.Z, int32(i%2)), append(r.X, int32(random.IntN(3)-1)), append(r.Y, int32(random.IntN(4)-1))
		r.Weight = append(r.Weight, 0.5+random.Float64())
	}
	checkVectors(t, r, func(r *table.Records) *table.Table {
		trial, err := table.FromRecords(table.Numbered("Z", 2), table.Numbered("X", 2), table.Numbered("Y", 3), table.Variable{}, table.Design{Weight: "w"}, r)
		if err == nil {
			trial, err = trial.Imputing()
		}
		if err != nil {
			t.Fatal(err)
		}
		return trial
	})
}

func randomMeasurement(random *rand.Rand, n int) *table.Records {
	r := &table.Records{Measurement: &table.Measurement{Lowest: -5, Highest: 100}}
	for i := range n {
		z := int32(i % 2)
		x := []int32{0, 1, z, z}[random.IntN(4)]
		y := min(100, math.Round(200*random.ExpFloat64())/10*float64(random.IntN(3)))
		r.Z, r.X, r.Measurement.Values = append(r.Z, z), append(r.X, x), append(r.Measurement.Values, y)
	}
	return r
}

func TestKnotsKeepMeansAndCuts(t *testing.T) {
	r := randomMeasurement(rand.New(rand.NewPCG(3, 4)), 600)
	cut := table.Knot{Value: 20}
	trial, err := mustTable(t, r).Rescaled("", cut, table.Knot{Value: 20, Side: table.JustAbove}, table.Knot{Value: 500})
	if err != nil {
		t.Fatal(err)
	}
	var sum, above float64
	for i := 0; i < r.Len(); i += 2 {
		if sum += r.Measurement.Values[i]; r.Measurement.Values[i] > 20 {
			above++
		}
	}
	mean, _ := meanRange(trial, value)
	share, _ := meanRange(trial, func(k table.Knot) float64 { return float64(max(0, k.Compare(cut))) })
	near(t, "the mean", mean, sum/300, 1e-9)
	near(t, "the share above the cut", share, above/300, 1e-10)
	if last := trial.Y.Levels[len(trial.Y.Levels)-1]; last != "100" || trial.Participants() != 600 {
		t.Errorf("the scale ends at %s with %d participants", last, trial.Participants())
	}
}

func TestKnotsLeaveNoReversalToChance(t *testing.T) {
	random, reversed, knots := rand.New(rand.NewPCG(5, 6)), 0, 0
	const trials = 100
	for range trials {
		trial := mustTable(t, randomMeasurement(random, 400))
		shares := cellShares(trial)
		knots += len(trial.Y.Levels)
		for c, share := range shares {
			if c.Z != c.X && share > shares[table.Cell{Z: c.X, X: c.X, Y: c.Y}]+1e-9 {
				reversed++
			}
		}
	}
	if reversed > 3 || knots < 4*trials {
		t.Errorf("%d trials with no defiers kept %d reversals among %d knots", trials, reversed, knots)
	}
}

func TestBadOutcomesAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(*table.Records){
		"record 3: the time -1 is negative": func(r *table.Records) { r.FollowUp.Time[2] = -1 },
		"past all follow-up in arm 0":       func(r *table.Records) { r.FollowUp.Horizon = 11 },
		"must be above zero":                func(r *table.Records) { r.FollowUp.Horizon = 0 },
		"record 1: the switch at 2":         func(r *table.Records) { r.FollowUp.Switch = slices.Repeat([]float64{2}, r.Len()) },
		"one outcome":                       func(r *table.Records) { r.Y = r.Z },
		"record 18: the outcome 10": func(r *table.Records) {
			r.Measurement, r.FollowUp = &table.Measurement{Values: r.FollowUp.Time, Highest: 9}, nil
		},
	} {
		r := tiedTrial(8)
		spoil(r)
		if _, err := fromRecords(r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// spread returns the mean of the first arm's scores, and its standard error.
func spread(t *table.Table, score func(table.Cell) float64) (mean, standardError float64) {
	var cells []table.Cell
	var dual, people []float64
	var rows []int32
	for _, c := range t.Samples()[0].Cells {
		cells, dual = append(cells, c), append(dual, score(c))
	}
	for i, z := range t.Records.Z {
		if z == 0 {
			rows, people = append(rows, int32(i)), append(people, float64(t.Records.People(i)))
		}
	}
	scores := make([]float64, len(rows))
	t.Vectors(cells).Score(rows, dual, scores)
	mean, sd := stat.PopMeanStdDev(scores, people)
	return mean, sd / math.Sqrt(floats.Sum(people))
}

func TestMergingRecordsKeepsMeansAndStandardErrors(t *testing.T) {
	random := rand.New(rand.NewPCG(17, 18))
	const n = 120_000
	followed, measured := randomFollowUp(random, n), randomMeasurement(random, n)
	followed.Weight = nil
	clear(followed.X)
	for i := range n {
		followed.FollowUp.Time[i] += random.Float64()
		followed.FollowUp.Switch[i] *= random.Float64()/2 + 0.5
		measured.Measurement.Values[i] *= random.Float64()
	}
	pseudoValues := func(r *table.Records) *table.Table {
		pseudo, err := mustTable(t, r).PseudoValues(table.Comparison{Group: func(c table.Cell) int { return c.Z }, RestrictedMean: true})
		if err != nil {
			t.Fatal(err)
		}
		return pseudo
	}
	weighted := &table.Records{Z: followed.Z, X: followed.X, FollowUp: followed.FollowUp, Units: table.Units{Weight: slices.Repeat([]float64{1}, n)}}
	for name, pair := range map[string][2]*table.Table{
		"a measurement": {mustTable(t, measured), mustTable(t, measured).Condensed()},
		"a time":        {mustTable(t, followed), mustTable(t, followed).Condensed()},
		"pseudo-values": {pseudoValues(weighted), pseudoValues(followed)},
	} {
		var means, errors [2]float64
		for i, trial := range pair {
			means[i], errors[i] = spread(trial, func(c table.Cell) float64 {
				if c.Y == table.Missing && trial.Records.Measurement != nil {
					return 0
				}
				return trial.Scale.Knots[c.LowestY()].Value
			})
		}
		near(t, "the mean of "+name, means[1], means[0], errors[0]/20)
		near(t, "the standard error of "+name, errors[1], errors[0], errors[0]/1000)
		if merged := pair[1].Records.Len(); merged > n/4 {
			t.Errorf("%s still has %d records", name, merged)
		}
	}
}

func TestStoredCellsCountThoseWithoutWeight(t *testing.T) {
	r := &table.Records{Z: []int32{0, 0, 1}, X: []int32{0, table.Missing, 1}, Y: []int32{0, 1, 1}, Units: table.Units{Weight: []float64{1, 0, 1}}}
	made, err := table.FromRecords(table.Numbered("Z", 2), table.Numbered("X", 2), table.Numbered("Y", 2), table.Variable{}, table.Design{Weight: "w"}, r)
	if err != nil {
		t.Fatal(err)
	}
	stored := made.Data()
	restored, err := stored.Table()
	if err != nil {
		t.Fatal(err)
	}
	if restored.Participants() != 3 || stored.Missing != 1 {
		t.Errorf("%d participants, %d with a missing value", restored.Participants(), stored.Missing)
	}
}
