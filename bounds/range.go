package bounds

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/response"
)

// ErrNegativeDenominator is wrapped by the refusal of a ratio whose denominator
// is below zero in some population that fits.
var ErrNegativeDenominator = errors.New("its denominator can be negative")

// A Status says what kind of answer a range is.
type Status string

// The statuses. A [Program] never gives Outer or Estimate: they are for callers whose
// program assumes less than they do, or who use more than its table.
const (
	Sharp        Status = "sharp"        // both ends are attained, or approached if infinite
	Outer        Status = "outer"        // valid, but perhaps wide
	Estimate     Status = "estimate"     // estimated by cross-fitting, and not proved
	Incompatible Status = "incompatible" // no population fits the data and assumptions
	Undefined    Status = "undefined"    // the denominator is always zero
)

// A Range is the bounds on a question.
type Range struct {
	Status Status
	// Lower and Upper are nil if infinite, or if the status gives no bounds.
	Lower, Upper *big.Rat

	certify func() *Certificate
}

// Floats returns the ends rounded to the nearest float64, or NaN if there are none.
func (r Range) Floats() (lower, upper float64) {
	if r.Status != Sharp && r.Status != Outer && r.Status != Estimate {
		return math.NaN(), math.NaN()
	}
	lower, upper = math.Inf(-1), math.Inf(1)
	if r.Lower != nil {
		lower = lp.Float(r.Lower)
	}
	if r.Upper != nil {
		upper = lp.Float(r.Upper)
	}
	return lower, upper
}

// Certificate writes out the proof of a range from [Program.Bound]. It is nil
// for a [Batch], and for a program made by [Program.Within].
func (r Range) Certificate() *Certificate {
	if r.certify == nil {
		return nil
	}
	return r.certify()
}

// The two sides of a range. The upper end is the least value of the negated question.
const (
	lowerSide = iota
	upperSide
)

var sideSigns = [2]*big.Rat{one, minusOne}

// An end is one side's answer.
type end struct {
	value    *big.Rat // nil if infinite
	attained solution
	proved   solution // its dual proves the value; if infinite, it has no denominator
}

// Feasible reports whether any population fits the data and assumptions.
func (p *Program) Feasible(ctx context.Context) (bool, error) {
	if !p.feasible && p.conflict == nil {
		f, err := p.formulate(ctx, response.Ratio{})
		if err != nil {
			return false, err
		}
		s, err := f.minimise(ctx, lowerSide, objective{zero, zero}, false)
		if err != nil {
			return false, err
		}
		p.record(s)
	}
	return p.feasible, nil
}

func (p *Program) record(s solution) {
	if p.feasible = s.value() != nil; !p.feasible {
		p.conflict = s
	}
}

// Bound returns the sharp bounds on a question that is linear in the population,
// or is a ratio of two such terms. A ratio ranges over the populations whose
// denominator is not zero, and is refused if the denominator can be negative.
func (p *Program) Bound(ctx context.Context, question query.Expr) (Range, error) {
	ratio, err := p.space.Question(question)
	if err != nil {
		return Range{}, err
	}
	var r Range
	var divisor *observed
	if ratio.Denominator != nil && ratio.Denominator.NonNegative() && p.problem.MissingWithin == nil {
		if divisor = p.observe(ratio.Denominator); divisor != nil && divisor.value.Sign() > 0 {
			ratio.Denominator = nil
		} else {
			divisor = nil
		}
	}
	if p.conflict == nil {
		f, err := p.formulate(ctx, ratio)
		if err != nil {
			return Range{}, err
		}
		if ratio.Denominator == nil {
			r, err = p.boundLinear(ctx, f)
		} else {
			r, err = p.boundRatio(ctx, f, question, ratio.Denominator.NonNegative())
		}
		if err != nil {
			return Range{}, err
		}
	}
	if divisor != nil && p.conflict == nil {
		r = divisor.divide(r)
	}
	if conflict := p.conflict; conflict != nil {
		r = Range{Status: Incompatible, certify: func() *Certificate { return &Certificate{Incompatible: conflict.dual()} }}
	}
	if p.region != nil {
		r.certify = nil
	}
	return r, nil
}

func (p *Program) boundLinear(ctx context.Context, f form) (Range, error) {
	ends, err := bothSides(f, func(side int) (end, error) {
		s, err := f.minimise(ctx, side, objective{sideSigns[side], zero}, false)
		if err != nil || s.value() == nil {
			return end{proved: s}, err
		}
		return end{value: new(big.Rat).Mul(sideSigns[side], s.value()), attained: s, proved: s}, nil
	})
	if err != nil {
		return Range{}, err
	}
	p.record(ends[lowerSide].proved)
	return sharp(ends), nil
}

func (p *Program) boundRatio(ctx context.Context, f form, question query.Expr, nonNegative bool) (Range, error) {
	var direct [2]end
	if r, ok := f.(ratioForm); ok && nonNegative {
		var err error
		if direct, err = bothSides(f, func(side int) (end, error) { return r.ratioEnd(ctx, side) }); err != nil {
			return Range{}, err
		}
		if direct[lowerSide].proved != nil && direct[upperSide].proved != nil {
			p.record(direct[lowerSide].proved)
			return sharp(direct), nil
		}
	}
	largest, err := f.minimise(ctx, lowerSide, objective{zero, minusOne}, false)
	if err != nil {
		return Range{}, err
	}
	if p.record(largest); !p.feasible {
		return Range{}, nil
	}
	var least solution
	if !nonNegative {
		if least, err = f.minimise(ctx, upperSide, objective{zero, one}, false); err != nil {
			return Range{}, err
		}
		if least.value().Sign() < 0 {
			return Range{}, fmt.Errorf("%s: %w on these data; ask for a difference, or negate both terms if it always is", question, ErrNegativeDenominator)
		}
	}
	r := Range{Status: Undefined, certify: func() *Certificate {
		return &Certificate{Undefined: &Proof{Witness: largest.witness(), Dual: largest.dual()}}
	}}
	if largest.value().Sign() != 0 {
		first := new(big.Rat).Quo(largest.mean(numerator), largest.mean(denominator))
		ends, err := bothSides(f, func(side int) (end, error) {
			if direct[side].proved != nil {
				return direct[side], nil
			}
			return descend(ctx, f, side, end{value: first, attained: largest})
		})
		if err != nil {
			return Range{}, err
		}
		r = sharp(ends)
	}
	if certify := r.certify; least != nil {
		r.certify = func() *Certificate {
			c := certify()
			c.Denominator = least.dual()
			return c
		}
	}
	return r, nil
}

// descend is Dinkelbach's method. While some population has N − tD below zero,
// its ratio N/D is below t, and becomes the next t. Unlike a change of
// variables, this leaves the rows alone, so every form of program serves.
func descend(ctx context.Context, f form, side int, best end) (end, error) {
	for near := false; ; near = true {
		s, err := f.minimise(ctx, side, objective{sideSigns[side], new(big.Rat).Mul(sideSigns[1-side], best.value)}, near)
		if err != nil {
			return end{}, err
		}
		if best.proved = s; s.value().Sign() == 0 {
			return best, nil
		}
		d := s.mean(denominator)
		if d.Sign() == 0 {
			best.value = nil
			return best, nil
		}
		step := new(big.Rat).Quo(s.value(), d)
		best.value, best.attained = step.Add(best.value, step.Mul(step, sideSigns[side])), s
	}
}

// bothSides finds the two ends, at once if the form is worth a second core.
func bothSides(f form, find func(side int) (end, error)) (ends [2]end, err error) {
	var upperErr error
	done := make(chan struct{})
	upper := func() {
		defer close(done)
		ends[upperSide], upperErr = find(upperSide)
	}
	if f.concurrent() {
		go upper()
	} else if upper(); upperErr != nil {
		return ends, upperErr
	}
	ends[lowerSide], err = find(lowerSide)
	if <-done; err == nil {
		err = upperErr
	}
	return ends, err
}

func sharp(ends [2]end) Range {
	return Range{Status: Sharp, Lower: ends[lowerSide].value, Upper: ends[upperSide].value, certify: func() *Certificate {
		return &Certificate{Lower: ends[lowerSide].proof(), Upper: ends[upperSide].proof()}
	}}
}

func (e end) proof() *Proof {
	if e.value == nil {
		return &Proof{Witness: e.attained.witness(), Vanishing: e.proved.witness()}
	}
	return &Proof{Witness: e.attained.witness(), Dual: e.proved.dual()}
}
