package lp

import (
	"iter"
	"math/big"
)

// Columns is a [Source] that is written out in full. Column j has the key {j}.
type Columns struct {
	exact  []Column
	floats []FloatColumn
}

// NewColumns returns a source of these columns.
func NewColumns(columns []Column) *Columns {
	c := &Columns{exact: columns, floats: make([]FloatColumn, len(columns))}
	for j, column := range columns {
		column.Round(&c.floats[j])
	}
	return c
}

// Round overwrites into with c, reusing its slices.
func (c Column) Round(into *FloatColumn) {
	into.Rows, into.Values, into.Cost = append(into.Rows[:0], c.Rows...), into.Values[:0], Float(c.Cost)
	for _, value := range c.Values {
		into.Values = append(into.Values, Float(value))
	}
}

// Append adds an entry to the column, unless it is zero.
func (c *Column) Append(row int, value *big.Rat) {
	if value.Sign() != 0 {
		c.Rows, c.Values = append(c.Rows, row), append(c.Values, value)
	}
}

// Dot returns the column's inner product with a dense vector.
func (c *FloatColumn) Dot(dense []float64) float64 {
	sum := 0.0
	values := c.Values[:len(c.Rows)]
	for k, row := range c.Rows {
		sum += dense[row] * values[k]
	}
	return sum
}

// Set overwrites c with a copy of from, reusing its slices.
func (c *FloatColumn) Set(from *FloatColumn) {
	c.Rows, c.Values, c.Cost = append(c.Rows[:0], from.Rows...), append(c.Values[:0], from.Values...), from.Cost
}

// Column implements [Source].
func (c *Columns) Column(key Key) Column { return c.exact[key[0]] }

// Approximate implements [Source].
func (c *Columns) Approximate(key Key, into *FloatColumn) { into.Set(&c.floats[key[0]]) }

// Price implements [Source].
func (c *Columns) Price(duals []float64, costWeight float64, offer func(Key)) {
	key := Key{0}
	for j := range c.floats {
		if costWeight*c.floats[j].Cost-c.floats[j].Dot(duals) < -PriceTolerance {
			key[0] = int32(j)
			offer(key)
		}
	}
}

// Improving implements [Source].
func (c *Columns) Improving(duals Vector, costed bool) Key {
	for j, column := range c.exact {
		if duals.Exceeds(column, costed) {
			return Key{int32(j)}
		}
	}
	return nil
}

// Len implements [Enumerable].
func (c *Columns) Len() float64 { return float64(len(c.exact)) }

// Keys implements [Enumerable].
func (c *Columns) Keys() iter.Seq[Key] {
	return func(yield func(Key) bool) {
		for j := range c.exact {
			if !yield(Key{int32(j)}) {
				return
			}
		}
	}
}
