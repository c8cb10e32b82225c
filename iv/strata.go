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

var noteStratumLimits = table.Note{Code: "stratum-limits",
	Text: "A limit is on the whole population, so each stratum's own bounds let it have all that the limit allows."}

// addStrata must be the last step: it lets go of the whole table's programs, to make room for the answers.
func (a *analysis) addStrata(ctx context.Context) error {
	if len(a.Strata.Levels) == 0 {
		return nil
	}
	// Each piece of work is a run of strata, which share their batches.
	const mostPieces = 32
	a.study = a.study.Outline()
	shareOf, strata := a.StratumShares(), make([]Stratum, len(a.Strata.Levels))
	questions, limited, pieces := a.headline(), a.hasLimits(), min(mostPieces, len(strata))
	err := a.study.Each(ctx, pieces, func(ctx context.Context, piece int, outline *effect.Study) error {
		batches := a.newStratumBatches(questions)
		for i := piece * len(strata) / pieces; i < (piece+1)*len(strata)/pieces; i++ {
			share := shareOf(i)
			entries, err := a.answerInStratum(ctx, outline, batches, i, share)
			if err != nil {
				return err
			}
			for j := range entries {
				if entries[j].Status == bounds.Sharp && limited {
					entries[j].Status = bounds.Outer
					outline.Notes().Add(noteStratumLimits)
				}
			}
			strata[i] = Stratum{a.Strata.Levels[i], a.StratumParticipants(i), bounds.Rounded(share), entries}
		}
		return ctx.Err()
	})
	a.result.Strata = slices.DeleteFunc(strata, func(s Stratum) bool { return s.Bounds == nil })
	return err
}

// answerInStratum returns nil if the stratum is empty, or too thin for an answer.
func (a *analysis) answerInStratum(ctx context.Context, outline *effect.Study, batches *stratumBatches, i int, share *big.Rat) ([]effect.Entry, error) {
	if share.Sign() == 0 || ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if entries, err := batches.answer(ctx, i, share); entries != nil || err != nil {
		return entries, err
	}
	study, err := outline.Stratum(i, a.assumedOfStratum(share))
	if err != nil {
		return nil, err
	}
	batches.like = study
	entries, err := a.answer(ctx, study, batches.questions)
	return entries, study.Omit(err)
}

// hasLimits reports whether anything is assumed of the whole population. That says
// less of a part, so a stratum's bounds are then only outer.
func (a *analysis) hasLimits() bool {
	return slices.ContainsFunc(a.assumed(), func(s effect.Assumption) bool { return query.AboutPopulation(s.Expr) })
}

// assumedOfStratum returns what can be assumed of one stratum alone.
func (a *analysis) assumedOfStratum(share *big.Rat) effect.Assumptions {
	return a.assumedOfPart(func(limit *big.Rat) *big.Rat { return new(big.Rat).Quo(limit, share) })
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
	table     *table.Table
	like      *effect.Study // of an earlier stratum, to write the entries
	questions []Question
	batches   []*bounds.Batch
	// largest is the greatest share that such a stratum can have.
	largest *big.Rat
	spelled []query.Expr
}

// A spelled question has its text ready, for the entries of all the strata to share.
type spelled struct {
	query.Expr
	text string
}

func (s spelled) String() string { return s.text }

func (a *analysis) newStratumBatches(questions []Question) *stratumBatches {
	const fewestStrata = 8
	b := &stratumBatches{table: a.Table, questions: questions, largest: one}
	if a.NumStrata() < fewestStrata || a.options.Certificate || !a.Multinomial() || !a.batchable() {
		return b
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
		if err != nil { // no linear program answers it
			b.batches = nil
			break
		}
		b.batches, b.spelled = append(b.batches, batch), append(b.spelled, spelled{q.Expr, q.Expr.String()})
	}
	return b
}

// answer returns nil for a stratum that needs a study of its own, as one that no population fits does.
func (b *stratumBatches) answer(ctx context.Context, stratum int, share *big.Rat) ([]effect.Entry, error) {
	if b.batches == nil || b.like == nil || share.Cmp(b.largest) > 0 {
		return nil, nil
	}
	entries := make([]effect.Entry, len(b.questions))
	for i, q := range b.questions {
		r := b.batches[i].Recall(b.table, stratum)
		if r.Status == "" {
			r, _ = b.batches[i].Bound(ctx, b.table.Stratum(stratum)) // the study will meet any error again
		}
		if r.Status != bounds.Sharp {
			return nil, ctx.Err()
		}
		entries[i] = b.like.Entry(b.spelled[i], r)
		q.name(&entries[i])
	}
	return entries, nil
}
