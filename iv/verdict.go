package iv

import (
	"math/big"
	"strconv"

	"github.com/ivbounds/ivbounds/effect"
)

// against returns what an entry is compared with, or nil if nothing. The margin is on
// the scale of the first entry.
func (r *Result) against(e effect.Entry) (value *big.Rat, isMargin bool) {
	first := r.Bounds[0]
	if r.Margin == nil || e.Query != first.Query && !onOneScale(Target(e.Target), Target(first.Target)) {
		return Target(e.Target).Null(), false
	}
	// As the decimal that it prints as, so that a bound of exactly 1/10 equals 0.1.
	value, _ = new(big.Rat).SetString(strconv.FormatFloat(*r.Margin, 'g', -1, 64))
	return value, true
}

// onOneScale reports whether a margin for one target is one for the other too.
func onOneScale(a, b Target) bool {
	return (a == b && a != Query) || (a.ComparesMeans() && b.ComparesMeans())
}

// verdictOn is [Result.judge], unless a check rejects a model on which the entry rests.
func (r *Result) verdictOn(e effect.Entry) (*effect.Verdict, error) {
	rejected := r.Rejected()
	if Target(e.Target) == Natural {
		instrument, _ := r.Check(effect.InstrumentCheck)
		rejected = instrument.Rejected
	}
	if rejected {
		return nil, nil
	}
	return r.judge(e)
}

func (r *Result) judge(e effect.Entry) (*effect.Verdict, error) {
	against, isMargin := r.against(e)
	if against == nil {
		return nil, nil
	}
	verdict, err := e.Judge(against)
	if err != nil {
		return nil, err
	}
	verdict.Margin = isMargin
	return verdict, nil
}
