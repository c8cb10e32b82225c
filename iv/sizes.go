package iv

import (
	"context"
	"fmt"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// refuseUnknownSizes stops an analysis whose answers turn on the arms' sizes,
// when the table does not give them. It tries sizes that lean each way.
func (a *analysis) refuseUnknownSizes(ctx context.Context) error {
	if !a.WithinArms {
		return nil
	}
	written := func(s effect.Assumption) bool { return s.Name == "" || s.Name == effect.DirectShare }
	plain := a.NumStrata() == 1 && !slices.ContainsFunc(a.assumed(), written)
	suspects := slices.DeleteFunc(slices.Clone(a.questions), func(q Question) bool {
		return plain && !slices.Contains([]Target{ATT, PN, PS, Query}, q.Target)
	})
	if len(suspects) == 0 && plain {
		return nil
	}
	suspects = append(suspects, Question{Expr: number(0)}) // whether anything fits at all
	var leaning [2]*effect.Study
	for i := range leaning {
		t, err := leaningSizes(a.Table, i == 0)
		if err != nil {
			return err
		}
		if leaning[i], err = a.study.WithTable(t, a.assumed()); err != nil {
			return err
		}
	}
	for _, q := range suspects {
		same, err := agree(ctx, leaning, q.Expr)
		if err != nil {
			return err
		}
		if !same {
			return fmt.Errorf("%s depends on the sizes of the arms, which probabilities within each arm do not give; "+
				"give counts or joint probabilities, or name the arm, as in ‹query› 'E[Y(X=1) - Y(X=0) | X=1, Z=1]'", q.inWords())
		}
	}
	return nil
}

// leaningSizes returns a table of probabilities whose later samples, or earlier ones, are far the larger.
func leaningSizes(t *table.Table, later bool) (*table.Table, error) {
	leaning, err := table.New(t.Z, t.X, t.Y, t.Strata)
	if err != nil {
		return nil, err
	}
	arms := t.Shape().Arms
	for c := range t.Cells() {
		rank := c.Stratum*arms + c.Z
		if !later {
			rank = arms*t.NumStrata() - 1 - rank
		}
		weight := t.Weight(c)
		if err := leaning.AddProbability(c, weight.Mul(weight, big.NewRat(int64(1+999*rank), 1))); err != nil {
			return nil, err
		}
	}
	return leaning, nil
}

func agree(ctx context.Context, studies [2]*effect.Study, question query.Expr) (bool, error) {
	var ranges [2]bounds.Range
	for i, study := range studies {
		entry, err := study.Bound(ctx, question)
		if err != nil {
			return false, err
		}
		if ranges[i], err = entry.Range(); err != nil {
			return false, err
		}
	}
	return ranges[0].Equal(ranges[1]), nil
}

func (q Question) inWords() string {
	switch q.Target {
	case "":
		return "whether the assumptions fit"
	case Query:
		return q.Expr.String()
	}
	return "the target " + string(q.Target)
}
