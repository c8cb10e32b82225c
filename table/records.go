package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"sync"

	"github.com/ivbounds/ivbounds/internal/columnar"
)

// Records hold a trial one participant at a time, in columns of equal length. They
// serve where a table's cells lose something: clusters, weights, covariates, a
// measured outcome or a time to an event. An optional column is nil if it is absent.
type Records struct {
	// Stratum, Z, X and Y have positions among the levels, and X and Y may be
	// [Missing]. Stratum is optional. Y is nil if Measurement or FollowUp is set.
	Stratum, Z, X, Y []int32
	Units
	Measurement *Measurement
	FollowUp    *FollowUp

	indexOnce sync.Once
	byStratum [][]int32
	cache     outcomeCache
}

// Units say how the participants of some records were sampled. Every column is optional.
type Units struct {
	// Count is how many like participants a record stands for; without it, one.
	Count []int64
	// Cluster numbers the units that were randomised or sampled, from 0 with no gaps.
	// They are numbered in the order of their labels, so the order of rows does not matter.
	Cluster []int32
	// Weight has sampling weights, on any scale. None is negative.
	Weight     []float64
	Covariates []Covariate
}

// A Covariate is something known of each participant at baseline.
type Covariate struct {
	Name string
	// Values are numbers or, if there are Levels, positions among them. A missing one is NaN.
	Values []float64
	Levels []string
}

// A Measurement is an outcome on a numeric scale with known ends.
type Measurement struct {
	// Values lie from Lowest to Highest. A missing one is NaN.
	Values          []float64
	Lowest, Highest float64
}

// A FollowUp is the time to an event, which may be censored.
type FollowUp struct {
	// Time is that of the event if Event is set, and otherwise of censoring. A missing one is NaN.
	Time  []float64
	Event []bool
	// Switch is optional. It has when each participant left their arm's treatment,
	// or +Inf if they never did. X is then the treatment that the arm assigns.
	Switch []float64
	// Horizon is the time at which the outcome is judged.
	Horizon float64
}

// Len is the number of records.
func (r *Records) Len() int { return len(r.Z) }

// Cell returns where record i falls. Its Y is [Missing] unless the outcome is categorical.
func (r *Records) Cell(i int) Cell {
	c := Cell{Z: int(r.Z[i]), X: int(r.X[i]), Y: Missing}
	if r.Stratum != nil {
		c.Stratum = int(r.Stratum[i])
	}
	if r.Y != nil {
		c.Y = int(r.Y[i])
	}
	return c
}

// People is the number of participants in record i.
func (u *Units) People(i int) int64 {
	if u.Count == nil {
		return 1
	}
	return u.Count[i]
}

// FromRecords returns the table of some records, which it keeps. The design names
// their clusters, weights and covariates. For a measurement or a time to an event,
// y needs no levels: they are the knots of the table's [Scale], and censoring is
// taken to be independent. The records must not change afterwards.
func FromRecords(z, x, y, strata Variable, design Design, r *Records) (*Table, error) {
	if err := r.check(design); err != nil {
		return nil, err
	}
	if r.Y == nil {
		return fromMeasured(z, x, y, strata, design, r)
	}
	t, err := countRecords(z, x, y, strata, design, r)
	if err != nil {
		return nil, err
	}
	if r.Weight != nil {
		t.weights = r.TotalWeights(t.storage(), func(i int) int { return t.index(r.Cell(i)) })
	}
	return t, nil
}

// countRecords makes a table that keeps the records, and counts each in its cell.
func countRecords(z, x, y, strata Variable, design Design, r *Records) (*Table, error) {
	t, err := New(z, x, y, strata)
	if err != nil {
		return nil, err
	}
	t.Design, t.Records = r.describe(design), r
	for i := range r.Len() {
		if err := t.Add(r.Cell(i), r.People(i)); err != nil {
			return nil, fmt.Errorf("record %d: %w", i+1, err)
		}
	}
	return t, nil
}

// fromMeasured is [FromRecords] for a measurement or a time to an event.
func fromMeasured(z, x, y, strata Variable, design Design, r *Records) (*Table, error) {
	// Counting everyone first checks their strata, arms and treatments.
	y.Levels = []string{"any"}
	t, err := countRecords(z, x, y, strata, design, r)
	if err != nil {
		return nil, err
	}
	switch {
	case t.twoSample:
		err = errors.New("a measurement or a time to an event cannot come from two samples")
	case r.Measurement != nil:
		err = r.Measurement.check()
	default:
		err = cmp.Or(r.FollowUp.check(), r.checkHorizon(z))
	}
	if err != nil {
		return nil, err
	}
	return t.onKnots(IndependentCensoring, nil)
}

// describe returns the design of a table that is still empty.
func (u *Units) describe(names Design) Design {
	d := Design{Cluster: names.Cluster, Weight: names.Weight}
	if len(u.Cluster) > 0 {
		d.Clusters = int(slices.Max(u.Cluster)) + 1
	}
	for _, c := range u.Covariates {
		d.Covariates = append(d.Covariates, c.Name)
	}
	return d
}

func (r *Records) check(design Design) error {
	n := r.Len()
	optional := []int{len(r.Stratum), len(r.Y), len(r.Count), len(r.Cluster), len(r.Weight)}
	required := []int{len(r.X)}
	for _, c := range r.Covariates {
		required = append(required, len(c.Values))
	}
	if m := r.Measurement; m != nil {
		required = append(required, len(m.Values))
	}
	if f := r.FollowUp; f != nil {
		required, optional = append(required, len(f.Time), len(f.Event)), append(optional, len(f.Switch))
	}
	outcomes := 0
	for _, present := range []bool{r.Y != nil, r.Measurement != nil, r.FollowUp != nil} {
		if present {
			outcomes++
		}
	}
	differs := func(length int) bool { return length != n }
	switch {
	case n == 0:
		return errors.New("there are no records")
	case outcomes != 1:
		return errors.New("the records need one outcome: categories, a measurement or a time to an event")
	case slices.ContainsFunc(required, differs), slices.ContainsFunc(optional, func(length int) bool { return length > 0 && differs(length) }):
		return errors.New("the records' columns differ in length")
	case (design.Cluster == "") != (r.Cluster == nil), (design.Weight == "") != (r.Weight == nil):
		return errors.New("the design must name the clusters and weights that the records have, and no others")
	case slices.ContainsFunc(r.Cluster, func(cluster int32) bool { return cluster < 0 || int(cluster) >= n }):
		return errors.New("clusters must be numbered from 0, with no gaps")
	case slices.ContainsFunc(r.Weight, func(w float64) bool { return !(w >= 0) || math.IsInf(w, 0) }):
		return errors.New("a weight is negative, missing or infinite")
	}
	return nil
}

// TotalWeights adds up the participants' weights in some bins, exactly, and so in
// any order of records. Each weight is first rounded to the twelfth digit of the
// largest. A bin that no record falls in is nil.
func (u *Units) TotalWeights(bins int, binOf func(record int) int) []*big.Rat {
	totals := make([]*big.Rat, bins)
	largest := slices.Max(u.Weight)
	if largest == 0 {
		return totals
	}
	const digits = 12
	leading := int(math.Floor(math.Log10(largest)))
	var term, people big.Int
	for i, weight := range u.Weight {
		bin := binOf(i)
		if totals[bin] == nil {
			totals[bin] = new(big.Rat)
		}
		term.SetInt64(int64(math.Round(weight / math.Pow10(max(leading, -300)) * math.Pow10(digits-1))))
		term.Mul(&term, people.SetInt64(u.People(i)))
		sum := totals[bin].Num()
		sum.Add(sum, &term)
	}
	unit, _ := new(big.Rat).SetString(fmt.Sprintf("1e%d", max(leading, -300)-digits+1))
	for _, total := range totals {
		if total != nil {
			total.Mul(total, unit)
		}
	}
	return totals
}

// inStratum returns the records of one stratum, as those of an unstratified trial.
func (r *Records) inStratum(stratum int) *Records {
	if r.Stratum == nil {
		return r
	}
	r.indexOnce.Do(func() {
		r.byStratum = make([][]int32, slices.Max(r.Stratum)+1)
		for i, s := range r.Stratum {
			r.byStratum[s] = append(r.byStratum[s], int32(i))
		}
	})
	var rows []int32
	if stratum < len(r.byStratum) {
		rows = r.byStratum[stratum]
	}
	part := r.Subset(rows)
	part.Stratum = nil
	return part
}

// Subset returns a copy of some of the records, with their clusters numbered afresh.
func (r *Records) Subset(rows []int32) *Records {
	part := &Records{Stratum: columnar.Pick(r.Stratum, rows), Z: columnar.Pick(r.Z, rows), X: columnar.Pick(r.X, rows), Y: columnar.Pick(r.Y, rows)}
	part.Count, part.Cluster, part.Weight = columnar.Pick(r.Count, rows), columnar.Pick(r.Cluster, rows), columnar.Pick(r.Weight, rows)
	present := slices.Compact(slices.Sorted(slices.Values(part.Cluster)))
	for i, cluster := range part.Cluster {
		position, _ := slices.BinarySearch(present, cluster)
		part.Cluster[i] = int32(position)
	}
	for _, c := range r.Covariates {
		part.Covariates = append(part.Covariates, Covariate{c.Name, columnar.Pick(c.Values, rows), c.Levels})
	}
	if m := r.Measurement; m != nil {
		part.Measurement = &Measurement{columnar.Pick(m.Values, rows), m.Lowest, m.Highest}
	}
	if f := r.FollowUp; f != nil {
		part.FollowUp = &FollowUp{columnar.Pick(f.Time, rows), columnar.Pick(f.Event, rows), columnar.Pick(f.Switch, rows), f.Horizon}
	}
	return part
}
