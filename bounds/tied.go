package bounds

import (
	"context"
	"math"
	"math/big"
)

// A tiedForm is strata that only one limit ties together. With a price on the
// limit's excess in place of its row they come apart, and the right price is found
// as a [frontier] finds a corner (Lagrangian relaxation).
type tiedForm struct {
	form
	program *Program
}

// mayPrice reports whether a price can take the place of a limit that ties the strata.
func (p *Program) mayPrice() bool {
	const fewCells = 128 // which even the form of types is quicker to solve together
	return len(p.space.Limits()) == 1 && len(p.strata) > 1 && p.cells() > fewCells && p.generatesColumns()
}

// prefersPrice reports whether that is quicker than one program for all the strata. The price
// takes a dozen rounds of solves, which are cheap only if the strata are so many that they share bases.
func (p *Program) prefersPrice() bool {
	const mostTogether = 8000
	return p.cells() > mostTogether || p.hasManySmallStrata() && 4*float64(len(p.strata)) >= math.Pow(p.NumTypes(), 1.5)
}

func (p *Program) cells() int { return len(p.strata) * p.problem.Table.Shape().Cells() }

// tie returns the form of priced strata with the search for their price.
func (p *Program) tie(strata form, err error) (form, error) {
	if _, refuted := strata.(refutation); err != nil || refuted {
		return strata, err
	}
	return &tiedForm{strata, p}, nil
}

// A tiedSolution mixes two populations. The first is nil if none fits.
type tiedSolution struct {
	populations [2]solution
	shares      [2]*big.Rat
	objective   objective
	// proof is the strata's optimum at the price.
	proof solution
	price *big.Rat
}

func (f *tiedForm) minimise(ctx context.Context, side int, o objective, near bool) (solution, error) {
	excess := func(s solution) *big.Rat { return minus(s.mean(firstLimit), f.program.allowance) }
	cost := func(s solution) *big.Rat { return o.of(s.mean(numerator), s.mean(denominator)) }
	alone := func(s solution, price *big.Rat) solution {
		return tiedSolution{[2]solution{s}, [2]*big.Rat{one}, o, s, price}
	}
	past, err := f.priced(ctx, side, o, near)
	switch {
	case err != nil:
		return nil, err
	case past.value() == nil:
		return tiedSolution{proof: past, price: zero}, nil
	}
	sign := excess(past).Sign()
	if sign == 0 || (sign < 0 && !f.program.space.Limits()[0].Equality) {
		return alone(past, zero), nil
	}
	direction := big.NewRat(int64(sign), 1)
	within, err := f.priced(ctx, side, objective{zero, zero, direction}, true)
	if err != nil {
		return nil, err
	}
	if excess(within).Sign() == sign {
		return tiedSolution{proof: within, price: direction}, nil
	}
	for mayRound := true; ; {
		// At this price the two populations cost the same. Until they are neighbours
		// it is a very long fraction, and a rounded one serves as well.
		width := minus(excess(past), excess(within))
		price := over(minus(cost(within), cost(past)), width)
		rounded := mayRound && price.Denom().BitLen() > 64
		if rounded {
			price, _ = new(big.Float).SetPrec(f.priceBits()).SetRat(price).Rat(nil)
		}
		s, err := f.priced(ctx, side, objective{o[numerator], o[denominator], price}, true)
		if err != nil {
			return nil, err
		}
		if s.value().Cmp(plus(cost(past), times(price, past.mean(firstLimit)))) == 0 && !rounded {
			share := over(excess(past), width)
			return tiedSolution{[2]solution{within, past}, [2]*big.Rat{share, minus(one, share)}, o, s, price}, nil
		}
		at := excess(s)
		mayRound = !rounded || (at.Cmp(excess(past)) == -sign && at.Cmp(excess(within)) == sign)
		switch {
		case at.Sign() == 0:
			return alone(s, price), nil
		case !mayRound:
		case at.Sign() == sign:
			past = s
		default:
			within = s
		}
	}
}

// A remembered solution works out each mean once.
type remembered struct {
	solution
	means [len(objective{})]*big.Rat
}

func (r *remembered) mean(quantity int) *big.Rat {
	if r.means[quantity] == nil {
		r.means[quantity] = r.solution.mean(quantity)
	}
	return r.means[quantity]
}

func (f *tiedForm) priced(ctx context.Context, side int, o objective, near bool) (solution, error) {
	s, err := f.form.minimise(ctx, side, o, near)
	return &remembered{solution: s}, err
}

// priceBits is how far prices are rounded. Very many strata have corners very close together,
// but a price that just misses a corner is too near a tie for the compact form.
func (f *tiedForm) priceBits() uint {
	if _, many := f.form.(*stratifiedForm); many {
		return 53
	}
	return 16
}

func (s tiedSolution) value() *big.Rat {
	if s.populations[0] == nil {
		return nil
	}
	return s.objective.of(s.mean(numerator), s.mean(denominator))
}

func (s tiedSolution) mean(quantity int) *big.Rat {
	mean := zero
	for i, population := range s.populations {
		if population != nil {
			mean = plus(mean, times(s.shares[i], population.mean(quantity)))
		}
	}
	return mean
}

func (s tiedSolution) witness() *Population {
	mixed := new(Population)
	for i, population := range s.populations {
		if population == nil || s.shares[i].Sign() == 0 {
			continue
		}
		w := population.witness()
		for _, g := range w.Groups {
			g.Share = times(g.Share, s.shares[i])
			mixed.Groups = append(mixed.Groups, g)
		}
		for _, m := range w.Unrecorded {
			m.Share = times(m.Share, s.shares[i])
			mixed.Unrecorded = append(mixed.Unrecorded, m)
		}
	}
	return mixed
}

func (s tiedSolution) dual() *Dual {
	d := s.proof.dual()
	d.Limits = []*big.Rat{new(big.Rat).Set(s.price)}
	return d
}
