package iv

import (
	"context"
	"math/big"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/query"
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
	questions, shares := a.headline(), a.Shares().Strata
	for i, label := range a.Strata.Levels {
		if shares[i].Sign() == 0 {
			continue
		}
		study, outer, err := a.stratum(i, shares[i])
		if err != nil {
			return err
		}
		entries, err := a.answer(ctx, study, questions)
		if err != nil && study.Omit(err) == nil {
			continue
		} else if err != nil {
			return err
		}
		for j := range entries {
			if outer && entries[j].Status == bounds.Sharp {
				entries[j].Status = bounds.Outer
				a.note("stratum-limits", "A limit is on the whole population, so each stratum's own bounds let it have all that the limit allows.")
			}
		}
		a.result.Strata = append(a.result.Strata, Stratum{label, a.Stratum(i).Participants(), bounds.Rounded(shares[i]), entries})
	}
	return nil
}

// stratum returns the study of one stratum alone. A limit on the whole population
// says less of a part, so with one the stratum's bounds are only outer.
func (a *analysis) stratum(i int, share *big.Rat) (study *effect.Study, outer bool, err error) {
	var assumed effect.Assumptions
	for _, s := range a.assumed() {
		switch {
		case !query.AboutPopulation(s.Expr):
			assumed = append(assumed, s)
		case s.Limit != nil:
			outer = true
			assumed = append(assumed, s.WithLimit(new(big.Rat).Quo(s.Limit, share)))
		default:
			outer = true
		}
	}
	study, err = a.study.Stratum(i, assumed)
	return study, outer, err
}
