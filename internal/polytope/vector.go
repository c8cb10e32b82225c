package polytope

import (
	"context"
	"slices"
)

// MaxEntry limits the size of every entry and inner product, so that the sum
// of two products of them fits an int64.
const MaxEntry = 1<<31 - 1

// A Vector is a point, or the coefficients of a linear function.
type Vector []int64

// Reduce divides the entries by their greatest common divisor.
func (v Vector) Reduce() {
	var g int64
	for _, x := range v {
		for x = max(x, -x); x != 0; {
			g, x = x, g%x
		}
		if g == 1 {
			return
		}
	}
	for i := 0; g > 0 && i < len(v); i++ {
		v[i] /= g
	}
}

func (v Vector) negate() {
	for i := range v {
		v[i] = -v[i]
	}
}

// A point is a vector without its zeros, which are most of it.
type point []entry

type entry struct {
	at    int
	value int64
}

// A meter does the arithmetic of one enumeration, and notes when it has
// overflowed or has done too much.
type meter struct {
	overflow bool
	workLeft int64
}

func (m *meter) err() error {
	switch {
	case m.overflow:
		return ErrOverflow
	case m.workLeft < 0:
		return ErrTooLarge
	}
	return nil
}

func (m *meter) proceed(ctx context.Context) error {
	if err := m.err(); err != nil {
		return err
	}
	return ctx.Err()
}

func (m *meter) check(v Vector) {
	m.overflow = m.overflow || slices.Min(v) < -MaxEntry || slices.Max(v) > MaxEntry
}

func (m *meter) sparse(v Vector) point {
	m.check(v)
	var p point
	for at, value := range v {
		if value != 0 {
			p = append(p, entry{at, value})
		}
	}
	return p
}

// value returns f·p.
func (m *meter) value(f Vector, p point) int64 {
	var sum int64
	for _, e := range p {
		if sum += e.value * f[e.at]; sum < -MaxEntry || sum > MaxEntry {
			m.overflow = true
		}
	}
	return sum
}

// blend returns the combination of f and g that is zero at a point, given their
// values there. That of f must be positive, so that g keeps its direction.
func (m *meter) blend(f, g Vector, valueF, valueG int64) Vector {
	h := make(Vector, len(f))
	for i := range h {
		h[i] = valueF*g[i] - valueG*f[i]
	}
	h.Reduce()
	m.check(h)
	return h
}
