package bounds

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/response"
)

// A Relaxation is the bounds on a question as a function of a limit on some
// share, such as that of defiers. The bounds widen as the limit rises. All its
// answers are exact. It is not safe for concurrent use.
type Relaxation struct {
	// Least is the least limit that some population meets, or nil if none fits the program at all.
	Least *big.Rat
	// Widest is the bounds with no limit. It has no certificate.
	Widest Range

	sides [2]relaxedSide
	// concurrent is set if the sides may be followed at once, and that pays.
	concurrent bool
}

// A relaxedSide is one end of a relaxation's bounds.
type relaxedSide interface {
	// at returns the end at some ascending limits, none below the least, after
	// any at which the question is undefined. Nil is infinite.
	at(ctx context.Context, limits []*big.Rat) ([]*big.Rat, error)
	// reach returns the limit past which the end is at or beyond a value that its widest is at or beyond.
	reach(ctx context.Context, value *big.Rat) (*big.Rat, error)
}

// Relax returns the bounds on a question under a limit on a share, which must be
// linear in the population, beside the program's own assumptions.
func (p *Program) Relax(ctx context.Context, question, share query.Expr) (*Relaxation, error) {
	if p.region != nil {
		return nil, errors.New("a region cannot be relaxed")
	}
	value, err := p.space.Question(question)
	if err != nil {
		return nil, err
	}
	limited, err := p.space.Question(share)
	if err != nil {
		return nil, err
	}
	if limited.Denominator != nil {
		return nil, fmt.Errorf("%s is a ratio, and only a linear share can be limited", share)
	}
	// With the share in a denominator's place, one form serves every blend of the two.
	pair := response.Ratio{Denominator: unwanted(limited.Numerator)}
	if value.Denominator == nil {
		pair.Numerator = value.Numerator
	}
	f, err := p.formulate(ctx, pair)
	if err != nil {
		return nil, err
	}
	least, err := f.minimise(ctx, lowerSide, objective{zero, one}, false)
	if err != nil {
		return nil, err
	}
	if least.value() == nil {
		return &Relaxation{Widest: Range{Status: Incompatible}}, nil
	}
	r := &Relaxation{Least: new(big.Rat).Set(least.value()), concurrent: f.concurrent()}
	if value.Denominator != nil {
		// Each side has programs of its own, which are held twice over only if they are small.
		r.concurrent = r.concurrent || p.problem.Table.Shape().Cells()*p.problem.Table.NumStrata() <= 64
		r.Widest, err = p.Bound(ctx, question)
		r.Widest.certify, r.sides = nil, newRatioSides(p, question, share)
		return r, err
	}
	ends, err := bothSides(f, func(side int) (end, error) {
		frontier, err := newFrontier(ctx, f, side, least)
		if err != nil {
			return end{}, err
		}
		r.sides[side] = frontier
		return end{value: frontier.widest()}, nil
	})
	r.Widest = Range{Status: Sharp, Lower: ends[lowerSide].value, Upper: ends[upperSide].value}
	return r, err
}

// unwanted marks a share that is only ever kept low.
func unwanted(share response.Linear) response.Linear {
	marked := make(response.Linear, len(share))
	for stratum, q := range share {
		marked[stratum] = q.Unwanted()
	}
	return marked
}

// At returns the bounds at each of some ascending limits, without certificates.
func (r *Relaxation) At(ctx context.Context, limits []*big.Rat) ([]Range, error) {
	if !slices.IsSortedFunc(limits, (*big.Rat).Cmp) {
		return nil, errors.New("the limits must ascend")
	}
	ranges := slices.Repeat([]Range{{Status: Incompatible}}, len(limits))
	if r.Least == nil {
		return ranges, nil
	}
	first, _ := slices.BinarySearchFunc(limits, r.Least, (*big.Rat).Cmp)
	for i := first; i < len(limits); i++ {
		ranges[i].Status = Undefined
	}
	if r.Widest.Status == Undefined {
		return ranges, nil
	}
	var lower, upper []*big.Rat
	group, ctx := errgroup.WithContext(ctx)
	if !r.concurrent {
		group.SetLimit(1)
	}
	for side, values := range [...]*[]*big.Rat{&lower, &upper} {
		group.Go(func() (err error) {
			*values, err = r.sides[side].at(ctx, limits[first:])
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i := range lower {
		ranges[len(limits)-len(lower)+i] = Range{Status: Sharp, Lower: lower[i], Upper: upper[i]}
	}
	return ranges, nil
}

// LowerReaches returns the limit below which the lower bound is above a value,
// and past which it is not. That is Least if it never is above, and nil if it
// always is, or if there are no bounds.
func (r *Relaxation) LowerReaches(ctx context.Context, value *big.Rat) (*big.Rat, error) {
	if w := r.Widest; w.Status != Sharp || (w.Lower != nil && w.Lower.Cmp(value) > 0) {
		return nil, nil
	}
	return r.sides[lowerSide].reach(ctx, value)
}

// UpperReaches is [Relaxation.LowerReaches] for the upper bound being below a value.
func (r *Relaxation) UpperReaches(ctx context.Context, value *big.Rat) (*big.Rat, error) {
	if w := r.Widest; w.Status != Sharp || (w.Upper != nil && w.Upper.Cmp(value) < 0) {
		return nil, nil
	}
	return r.sides[upperSide].reach(ctx, value)
}

func plus(a, b *big.Rat) *big.Rat  { return new(big.Rat).Add(a, b) }
func minus(a, b *big.Rat) *big.Rat { return new(big.Rat).Sub(a, b) }
func times(a, b *big.Rat) *big.Rat { return new(big.Rat).Mul(a, b) }
func over(a, b *big.Rat) *big.Rat  { return new(big.Rat).Quo(a, b) }
