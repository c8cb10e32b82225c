package iv

import (
	"errors"
	"fmt"
	"math/big"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/table"
)

// Data is a table as a report stores it.
type Data struct {
	// Participants counts those analysed, Missing those of them who lack X or Y,
	// and Excluded those left out before the table was made. All are 0 for probabilities.
	Participants int64 `json:"participants"`
	Excluded     int64 `json:"excluded"`
	Missing      int64 `json:"missing"`
	// Files is the caller's account of where the table came from. Nothing here reads it.
	Files any `json:"files,omitempty"`

	Z      table.Variable  `json:"z"`
	X      table.Variable  `json:"x"`
	Y      table.Variable  `json:"y"`
	Strata *table.Variable `json:"strata,omitempty"`
	// Prevalence is set for case-control data.
	Prevalence *big.Rat `json:"prevalence,omitempty"`
	Cells      []Count  `json:"cells"`
}

// A Place names a cell by its labels. X or Y is nil if it is missing or unmeasured.
type Place struct {
	Stratum *string `json:"stratum,omitempty"`
	Z       string  `json:"z"`
	X       *string `json:"x"`
	Y       *string `json:"y"`
	// Unmeasured is "x" or "y" in two-sample data.
	Unmeasured string `json:"unmeasured,omitempty"`
}

// A Count is a cell with its participants N, or else its probability P, which is Exact rounded.
type Count struct {
	Place
	N     *int64   `json:"n,omitempty"`
	P     *float64 `json:"p,omitempty"`
	Exact *big.Rat `json:"exact,omitempty"`
}

func dataOf(t *table.Table) Data {
	d := Data{Participants: t.Participants(), Z: t.Z, X: t.X, Y: t.Y, Prevalence: t.Prevalence()}
	if len(t.Strata.Levels) > 0 {
		d.Strata = &t.Strata
	}
	for c := range t.Cells() {
		count := Count{Place: placeOf(t, c)}
		if t.HasCounts() {
			count.N = new(t.Count(c))
		} else {
			count.Exact = t.Weight(c)
			count.P = new(lp.Float(count.Exact))
		}
		if c.X == table.Missing || c.Y == table.Missing {
			d.Missing += t.Count(c)
		}
		d.Cells = append(d.Cells, count)
	}
	return d
}

func placeOf(t *table.Table, c table.Cell) Place {
	label := func(v table.Variable, level int) *string {
		if level < 0 || level >= len(v.Levels) {
			return nil
		}
		return &v.Levels[level]
	}
	p := Place{Stratum: label(t.Strata, c.Stratum), Z: t.Z.Levels[c.Z], X: label(t.X, c.X), Y: label(t.Y, c.Y)}
	if c.X == table.Unmeasured {
		p.Unmeasured = "x"
	} else if c.Y == table.Unmeasured {
		p.Unmeasured = "y"
	}
	return p
}

// A locator finds the cells of a table by their labels.
type locator struct{ strata, z, x, y map[string]int }

func newLocator(t *table.Table) (locator, error) {
	var err error
	index := func(v table.Variable) map[string]int {
		positions := make(map[string]int, len(v.Levels))
		for i, label := range v.Levels {
			positions[label] = i
		}
		if len(positions) != len(v.Levels) {
			err = fmt.Errorf("two levels of %s have the same label", v.Name)
		}
		return positions
	}
	l := locator{index(t.Strata), index(t.Z), index(t.X), index(t.Y)}
	return l, err
}

func (l locator) cell(p Place) (c table.Cell, err error) {
	find := func(positions map[string]int, label *string, unmeasured bool) int {
		switch {
		case unmeasured && label == nil:
			return table.Unmeasured
		case label == nil:
			return table.Missing
		}
		level, ok := positions[*label]
		if !ok || unmeasured {
			err = fmt.Errorf("%q is not a level of its variable", *label)
		}
		return level
	}
	c = table.Cell{Z: find(l.z, &p.Z, false), X: find(l.x, p.X, p.Unmeasured == "x"), Y: find(l.y, p.Y, p.Unmeasured == "y")}
	if p.Stratum != nil || len(l.strata) > 0 {
		c.Stratum = find(l.strata, p.Stratum, false)
	}
	return c, err
}

// Table rebuilds the table that d describes.
func (d Data) Table() (*table.Table, error) {
	var strata table.Variable
	if d.Strata != nil {
		strata = *d.Strata
	}
	t, err := table.New(d.Z, d.X, d.Y, strata)
	if err != nil {
		return nil, err
	}
	l, err := newLocator(t)
	if err != nil {
		return nil, err
	}
	for i, count := range d.Cells {
		c, err := l.cell(count.Place)
		switch {
		case err != nil:
		case count.N != nil:
			err = t.Add(c, *count.N)
		case count.Exact != nil:
			err = t.AddProbability(c, count.Exact)
		default:
			err = errors.New("it has neither a count nor an exact probability")
		}
		if err != nil {
			return nil, fmt.Errorf("cell %d: %w", i+1, err)
		}
	}
	if d.Prevalence != nil {
		return t.WithPrevalence(d.Prevalence)
	}
	return t, nil
}
