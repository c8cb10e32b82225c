package iv

import (
	"context"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// A Stratum has the first target's bounds within one stratum.
type Stratum struct {
	Label        string `json:"stratum"`
	Participants int64  `json:"participants"`
	// Share is the stratum's weight in the standardised result.
	Share  bounds.Number  `json:"share"`
	Bounds []effect.Entry `json:"bounds"`
}

func (a *analysis) addStrata(ctx context.Context) error {
	if len(a.Strata.Levels) == 0 {
		return nil
	}
	questions, shares := a.headline(), a.Shares()
	batches, err := a.newStratumBatches(questions)
	if err != nil {
		return err
	}
	a.result.Strata = make([]Stratum, 0, len(a.Strata.Levels))
	for i, label := range a.Strata.Levels {
		share := shares.Stratum(i)
		if share.Sign() == 0 {
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		own := a.Stratum(i)
		entries, err := batches.answer(ctx, own, share)
		if err != nil {
			return err
		}
		if entries == nil {
			study, err := a.stratum(i, share)
			if err != nil {
				return err
			}
			if entries, err = a.answer(ctx, study, questions); study.Omit(err) != nil {
				return err
			}
		}
		for j := range entries {
			if entries[j].Status == bounds.Sharp && a.hasLimits() {
				entries[j].Status = bounds.Outer
				a.note("stratum-limits", "A limit is on the whole population, so each stratum's own bounds let it have all that the limit allows.")
			}
		}
		if entries != nil {
			a.result.Strata = append(a.result.Strata, Stratum{label, own.Participants(), bounds.Rounded(share), entries})
		}
	}
	return nil
}

// hasLimits reports whether anything is assumed of the whole population. That says
// less of a part, so a stratum's bounds are then only outer.
func (a *analysis) hasLimits() bool {
	return slices.ContainsFunc(a.assumed(), func(s effect.Assumption) bool { return query.AboutPopulation(s.Expr) })
}

// stratum returns the study of one stratum alone.
func (a *analysis) stratum(i int, share *big.Rat) (*effect.Study, error) {
	return a.study.Stratum(i, a.assumedOfPart(func(limit *big.Rat) *big.Rat { return new(big.Rat).Quo(limit, share) }))
}

// assumedOfPart returns what can be assumed of a part of the population, given what each limit becomes in it.
func (a *analysis) assumedOfPart(widen func(limit *big.Rat) *big.Rat) effect.Assumptions {
	var assumed effect.Assumptions
	for _, s := range a.assumed() {
		switch {
		case !query.AboutPopulation(s.Expr):
			assumed = append(assumed, s)
		case s.Limit != nil:
			assumed = append(assumed, s.WithLimit(widen(s.Limit)))
		}
	}
	return assumed
}

// stratumBatches bound the strata that are so small a share that a limit above zero
// does not hold them back. Those all have the same assumptions, and can share their bases.
type stratumBatches struct {
	study     *effect.Study
	questions []Question
	batches   []*bounds.Batch
	// largest is the greatest share that such a stratum can have.
	largest *big.Rat
}

func (a *analysis) newStratumBatches(questions []Question) (*stratumBatches, error) {
	const fewestStrata = 8
	b := &stratumBatches{study: a.study, questions: questions, largest: one}
	if a.NumStrata() < fewestStrata || a.options.Certificate || !a.Multinomial() || !a.batchable() {
		return b, nil
	}
	assumed := a.assumedOfPart(func(limit *big.Rat) *big.Rat {
		if limit.Sign() == 0 {
			return limit
		}
		if limit.Cmp(b.largest) < 0 {
			b.largest = limit
		}
		return one
	})
	for _, q := range questions {
		batch, err := a.batch(assumed, q)
		if err != nil {
			return nil, err
		}
		b.batches = append(b.batches, batch)
	}
	return b, nil
}

// answer returns nil for a stratum that needs a study of its own, as one that no population fits does.
func (b *stratumBatches) answer(ctx context.Context, stratum *table.Table, share *big.Rat) ([]effect.Entry, error) {
	if b.batches == nil || share.Cmp(b.largest) > 0 {
		return nil, nil
	}
	entries := make([]effect.Entry, len(b.questions))
	for i, q := range b.questions {
		r, err := b.batches[i].Bound(ctx, stratum)
		if err != nil || r.Status != bounds.Sharp {
			return nil, ctx.Err()
		}
		entries[i] = b.study.Entry(q.Expr, r)
		q.name(&entries[i])
	}
	return entries, nil
}
