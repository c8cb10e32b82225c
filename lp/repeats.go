package lp

import (
	"math/big"
	"slices"
)

// dropRepeats drops each row that is the same as an earlier one, as most are where
// a table leaves its population little freedom. It sets kept if it drops any.
func (c *Composite) dropRepeats() {
	first := c.likelyRepeats()
	if first == nil || !c.areRepeats(first) {
		return
	}
	renumbered, repeated := make([]int32, c.rows), make([]bool, c.rows)
	var rhs []*big.Rat
	for row, earlier := range first {
		if earlier != int32(row) {
			renumbered[row], repeated[row], repeated[earlier] = -1, true, true
			continue
		}
		renumbered[row] = int32(len(c.kept))
		c.kept, rhs = append(c.kept, row), append(rhs, c.rhs[row])
	}
	// A row may have been implied only by way of its repeats.
	c.implied = slices.DeleteFunc(c.implied, func(row int) bool { return repeated[row] })
	for i, row := range c.implied {
		c.implied[i] = int(renumbered[row])
	}
	c.renumber(renumbered)
	c.writtenRows, c.rows, c.rhs = c.rows, len(rhs), rhs
}

// likelyRepeats returns, for each row, the first with the same hash and right-hand side. It returns nil if each is its own.
func (c *Composite) likelyRepeats() []int32 {
	hashes := make([]uint64, c.rows)
	for j := range c.columns {
		for terms := c.termsOf(j); terms.Start < terms.End; terms.Start++ {
			hash := (uint64(j+1)<<32 | uint64(c.kinds[terms.Start])) * 0x9e3779b97f4a7c15
			hashes[c.entryRows[terms.Start]] += (hash ^ hash>>31) * 0xbf58476d1ce4e5b9
		}
	}
	for _, choice := range c.choices {
		for _, row := range c.entryRows[choice.Start:choice.End] {
			hashes[row] = 0 // an option is in one row alone
		}
	}
	first, seen, found := make([]int32, c.rows), make(map[uint64]int32, c.rows), false
	for row, hash := range hashes {
		earlier, known := seen[hash]
		if known && hash != 0 && isEqual(c.rhs[earlier], c.rhs[row]) {
			first[row], found = earlier, true
		} else {
			first[row], seen[hash] = int32(row), int32(row)
		}
	}
	if !found {
		return nil
	}
	return first
}

func isEqual(a, b *big.Rat) bool { return a == b || a != nil && b != nil && a.Cmp(b) == 0 }

// areRepeats reports whether every column has one coefficient in all the rows that have the same first.
func (c *Composite) areRepeats(first []int32) bool {
	sizes, met, kinds := make([]int32, c.rows), make([]int32, c.rows), make([]int32, c.rows)
	for _, row := range first {
		sizes[row]++
	}
	for j := range c.columns {
		unfinished := 0
		for terms := c.termsOf(j); terms.Start < terms.End; terms.Start++ {
			row, kind := first[c.entryRows[terms.Start]], c.kinds[terms.Start]
			if met[row] == 0 {
				kinds[row], unfinished = kind, unfinished+1
			}
			met[row]++
			if met[row] == sizes[row] {
				met[row], unfinished = 0, unfinished-1
			}
			if kinds[row] != kind {
				return false
			}
		}
		if unfinished > 0 {
			return false
		}
	}
	return true
}

// renumber moves each entry to another row, and drops the terms for which that is negative.
func (m *matrix) renumber(rows []int32) {
	var end int32
	for j, column := range m.columns {
		m.columns[j].Start = end
		for k := column.Start; k < column.End; k++ {
			if row := rows[m.entryRows[k]]; row >= 0 {
				m.entryRows[end], m.kinds[end] = row, m.kinds[k]
				end++
			}
		}
		m.columns[j].End = end
		choices := m.choicesOf(j)
		for g := range choices {
			choices[g].Start += end - column.End
			choices[g].End += end - column.End
		}
	}
	m.entryRows, m.kinds = m.entryRows[:end], m.kinds[:end]
}

// withRepeats returns duals for the rows as they were written. Those of the repeats are zero.
func (c *Composite) withRepeats(duals Vector) Vector {
	if c.kept == nil {
		return duals
	}
	written := Vector{make([]big.Int, c.writtenRows), duals.Den}
	for i, row := range c.kept {
		written.Num[row] = duals.Num[i]
	}
	return written
}
