package table

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math/big"
	"slices"
)

// Data is a [Table] or a [Joint] as a report stores it.
type Data struct {
	// Participants counts those analysed, Missing those of them who lack a value,
	// and Excluded those left out before the table was made. All are 0 for probabilities.
	Participants int64 `json:"participants"`
	Excluded     int64 `json:"excluded"`
	Missing      int64 `json:"missing"`
	// Files says where the data came from.
	Files []File `json:"files,omitempty"`

	// A Table has Z, X, Y and perhaps Strata. A Joint has Variables.
	Z         Variable   `json:"z,omitzero"`
	X         Variable   `json:"x,omitzero"`
	Y         Variable   `json:"y,omitzero"`
	Strata    *Variable  `json:"strata,omitempty"`
	Variables []Variable `json:"variables,omitempty"`

	// Prevalence is set for case-control data.
	Prevalence *big.Rat `json:"prevalence,omitempty"`
	// Design is there if it says anything.
	Design *Design `json:"design,omitempty"`
	// Records counts the records behind the cells, if there were any. They are not stored.
	Records int `json:"records,omitempty"`
	// Cells is nil for a Table of over [MaxListedCells]. Its JSON still has them all.
	Cells []DataCount `json:"cells,omitempty"`

	unlisted *Table
}

// MaxListedCells is the largest [Table], over all strata, whose [Data] has its Cells in memory.
const MaxListedCells = 1 << 14

// MarshalJSON writes the data with all their cells.
func (d Data) MarshalJSON() ([]byte, error) {
	type fields Data
	d.Cells = slices.Collect(d.AllCells())
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // that is for the caller's encoder to choose
	err := encoder.Encode(fields(d))
	return text.Bytes(), err
}

// AllCells yields the cells, whether or not they are in memory.
func (d Data) AllCells() iter.Seq[DataCount] {
	if d.unlisted != nil {
		return d.unlisted.dataCounts
	}
	return slices.Values(d.Cells)
}

// WithCells returns the data with other cells.
func (d Data) WithCells(cells ...DataCount) Data {
	d.Cells, d.unlisted = cells, nil
	return d
}

// A Place names a cell by its labels. X or Y is nil if it is missing or unmeasured.
type Place struct {
	Stratum *string `json:"stratum,omitempty"`
	Z       string  `json:"z"`
	X       *string `json:"x"`
	Y       *string `json:"y"`
	// OrLater is set if the outcome is censored: it is Y or a later level.
	OrLater bool `json:"or_later,omitempty"`
	// Imputed is set if the outcome is missing, and was paired with Y by [Table.Imputing].
	Imputed bool `json:"imputed,omitempty"`
	// Unmeasured is "x" or "y" in two-sample data.
	Unmeasured string `json:"unmeasured,omitempty"`
}

// A DataCount is one cell of some [Data].
type DataCount struct {
	// Place locates a Table's cell. Levels locates a Joint's, with nil for a missing value.
	*Place
	Levels []*string `json:"levels,omitempty"`
	// N counts the cell's participants.
	N *int64 `json:"n,omitempty"`
	// P is its probability: a rounded number in a Table, and a fraction in a Joint.
	P any `json:"p,omitempty"`
	// Exact is its probability, or its participants' total weight if that is not N.
	Exact *big.Rat `json:"exact,omitempty"`
}

// Data returns the table as a report stores it.
func (t *Table) Data() Data {
	account := t.Account.OrEmpty()
	d := Data{Participants: t.Participants(), Excluded: account.Excluded, Files: account.Files,
		Z: t.Z, X: t.X, Y: t.Y, Prevalence: t.prevalence, Design: t.stored()}
	if len(t.Strata.Levels) > 0 {
		d.Strata = &t.Strata
	}
	if t.Records != nil {
		d.Records = t.Records.Len()
	}
	for c := range t.Cells() {
		if c.X == Missing || c.Y == Missing {
			d.Missing += t.Count(c)
		}
	}
	if cells := t.NumStrata() * t.Shape().Cells(); cells > MaxListedCells {
		d.unlisted = t
	} else {
		d.Cells = slices.AppendSeq(make([]DataCount, 0, cells), t.dataCounts)
	}
	return d
}

func (t *Table) dataCounts(yield func(DataCount) bool) {
	for c := range t.Cells() {
		count := DataCount{Place: new(t.Place(c))}
		switch {
		case !t.counted:
			count.Exact = t.Weight(c)
			count.P, _ = count.Exact.Float64()
		case t.Tallied() || t.prevalence != nil:
			count.N = new(t.Count(c))
		default:
			count.N, count.Exact = new(t.Count(c)), t.Weight(c)
		}
		if !yield(count) {
			return
		}
	}
}

// OrEmpty returns the account, or an empty one for data that were built by hand.
func (a *Account) OrEmpty() Account {
	if a == nil {
		return Account{}
	}
	return *a
}

func (d Data) account() *Account {
	return &Account{Participants: d.Participants, Excluded: d.Excluded, Missing: d.Missing, Files: d.Files}
}

// stored is nil for a design that the rest of a [Data] implies.
func (d *Design) stored() *Design {
	if !d.WithinArms && d.Cluster == "" && d.Weight == "" && len(d.Covariates) == 0 && d.Scale == nil {
		return nil
	}
	return &Design{WithinArms: d.WithinArms, Cluster: d.Cluster, Weight: d.Weight, Covariates: d.Covariates, Clusters: d.Clusters, Scale: d.Scale}
}

// Place names a cell by its labels.
func (t *Table) Place(c Cell) Place {
	p := Place{Stratum: t.Strata.label(c.Stratum), Z: t.Z.Levels[c.Z], X: t.X.label(c.X), Y: t.Y.label(c.Y)}
	switch {
	case c.X == Unmeasured:
		p.Unmeasured = "x"
	case c.Y == Unmeasured:
		p.Unmeasured = "y"
	}
	if c.Censored() {
		p.Y, p.OrLater = t.Y.label(c.LowestY()), true
	}
	if y, ok := c.ImputedY(); ok {
		p.Y, p.Imputed = t.Y.label(y), true
	}
	return p
}

// label is nil for a position that is not a level.
func (v Variable) label(level int) *string {
	if level < 0 || level >= len(v.Levels) {
		return nil
	}
	return &v.Levels[level]
}

// A Locator finds the cell that a [Place] names.
type Locator func(Place) (Cell, error)

// Locator returns the inverse of [Table.Place].
func (t *Table) Locator() (Locator, error) {
	var indices [4]map[string]int
	for i, v := range []Variable{t.Strata, t.Z, t.X, t.Y} {
		indices[i] = make(map[string]int, len(v.Levels))
		for level, label := range v.Levels {
			indices[i][label] = level
		}
		if len(indices[i]) != len(v.Levels) {
			return nil, fmt.Errorf("two levels of %s have the same label", v.Name)
		}
	}
	strata, z, x, y := indices[0], indices[1], indices[2], indices[3]
	return func(p Place) (c Cell, err error) {
		find := func(index map[string]int, label *string, unmeasured bool) int {
			switch {
			case unmeasured && label == nil:
				return Unmeasured
			case label == nil:
				return Missing
			}
			level, ok := index[*label]
			if !ok || unmeasured {
				err = fmt.Errorf("%q is not a level of its variable", *label)
			}
			return level
		}
		c = Cell{Z: find(z, &p.Z, false), X: find(x, p.X, p.Unmeasured == "x"), Y: find(y, p.Y, p.Unmeasured == "y")}
		if p.Stratum != nil || len(strata) > 0 {
			c.Stratum = find(strata, p.Stratum, false)
		}
		if p.OrLater {
			c.Y = AtLeast(max(0, c.Y))
		}
		if p.Imputed {
			c.Y = Imputed(max(0, c.Y))
		}
		if err == nil && (c.Stratum < 0 || c.LowestY() >= max(1, len(t.Y.Levels)) || c.Censored() && c.LowestY() == len(t.Y.Levels)-1) {
			err = errors.New("it is not a cell of the table")
		}
		return c, err
	}, nil
}

// Table rebuilds the table that d describes, without any records.
func (d Data) Table() (*Table, error) {
	var strata Variable
	if d.Strata != nil {
		strata = *d.Strata
	}
	for _, v := range []Variable{d.Z, d.X, d.Y} {
		if slices.Contains(v.Points, nil) {
			return nil, fmt.Errorf("a level of %s has no score", v.Name)
		}
	}
	t, err := New(d.Z, d.X, d.Y, strata)
	if err != nil {
		return nil, err
	}
	if d.Design != nil {
		t.Design = *d.Design
	}
	if err := t.Scale.check(t.Y); err != nil {
		return nil, err
	}
	locate, err := t.Locator()
	if err != nil {
		return nil, err
	}
	var weights []*big.Rat
	for i, count := range slices.Collect(d.AllCells()) {
		c, err := t.restore(locate, count)
		if err != nil {
			return nil, fmt.Errorf("cell %d: %w", i+1, err)
		}
		if count.N != nil && count.Exact != nil {
			if weights == nil {
				weights = make([]*big.Rat, t.storage())
			}
			weights[t.index(c)] = count.Exact
		}
	}
	if weights != nil {
		t.weights, t.estimated = weights, t.Scale != nil || !t.Weighted()
	}
	t.Account = d.account()
	if d.Prevalence != nil {
		return t.WithPrevalence(d.Prevalence)
	}
	return t, nil
}

func (t *Table) restore(locate Locator, count DataCount) (Cell, error) {
	if count.Place == nil {
		return Cell{}, errors.New("it has no arm")
	}
	c, err := locate(*count.Place)
	switch {
	case err != nil:
		return c, err
	case count.Exact != nil && count.Exact.Sign() < 0:
		return c, errors.New("its weight is negative")
	case count.N != nil:
		return c, t.Add(c, *count.N)
	case count.Exact != nil:
		return c, t.AddProbability(c, count.Exact)
	}
	return c, errors.New("it has neither a count nor an exact probability")
}
