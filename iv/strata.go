package iv

import (
	"context"
	"math/big"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
)

// A Stratum has the first target's bounds within one stratum.
type Stratum struct {
	Label        string `json:"stratum"`
	Participants int64  `json:"participants"`
	// Share is the stratum's weight in the standardised result.
	Share  effect.Number  `json:"share"`
	Bounds []effect.Entry `json:"bounds"`
}

func (a *analysis) addStrata(ctx context.Context) error {
	questions := a.headline()
	for i, label := range a.Strata.Levels {
		if a.shares[i].Sign() == 0 {
			continue
		}
		model, outer, err := a.stratum(i)
		if err != nil {
			return err
		}
		entries, err := a.answer(ctx, model, questions)
		if err != nil {
			return err
		}
		for j := range entries {
			if outer && entries[j].Status == bounds.Sharp {
				entries[j].Status = bounds.Outer
				a.note("stratum-limits", "A limit is on the whole population, so each stratum's own bounds let it have all that the limit allows.")
			}
		}
		a.result.Strata = append(a.result.Strata, Stratum{label, a.Stratum(i).Participants(), rounded(a.shares[i]), entries})
	}
	return nil
}

// stratum returns the model of one stratum alone. A limit on the whole population
// says less of a part, so with one the stratum's bounds are only outer.
func (a *analysis) stratum(i int) (model *effect.Bounder, outer bool, err error) {
	var assumed assumptions
	for _, s := range a.assumed {
		if s.aboutEveryone() {
			assumed = append(assumed, s)
			continue
		}
		if outer = true; s.limit != nil {
			assumed = append(assumed, limitShare(a.Table, s.name, new(big.Rat).Quo(s.limit, a.shares[i])))
		}
	}
	model, err = a.newModel(a.Stratum(i), assumed, assumed.direct())
	return model, outer, err
}
