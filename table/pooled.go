package table

import "math/big"

// Pooled returns the table with all its arms as one.
func (t *Table) Pooled() (*Table, error) {
	all := Variable{Name: t.Z.Name, Levels: []string{"all"}}
	pooled, err := New(all, t.X, t.Y, t.Strata)
	if err != nil {
		return nil, err
	}
	pooled.Design, pooled.participants = t.Design, t.participants
	if t.counts != nil {
		pooled.counts = make([]int64, pooled.storage())
	}
	if t.weights != nil {
		pooled.weights = make([]*big.Rat, pooled.storage())
	}
	for c := range t.Cells() {
		to := Cell{Stratum: c.Stratum, X: c.X, Y: c.Y}
		if t.counts != nil {
			pooled.counts[pooled.index(to)] += t.Count(c)
		}
		if t.weights != nil {
			sum := pooled.Weight(to)
			pooled.weights[pooled.index(to)] = sum.Add(sum, t.Weight(c))
		}
	}
	if r := t.Records; r != nil {
		pooled.Records = &Records{Stratum: r.Stratum, Z: make([]int32, r.Len()), X: r.X, Y: r.Y, Units: r.Units,
			Measurement: r.Measurement, FollowUp: r.FollowUp}
	}
	return pooled, nil
}
