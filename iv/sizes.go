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
	if !a.sizesUnknown() {
		return nil
	}
	plain := a.NumStrata() == 1 && !slices.ContainsFunc(a.assumed, func(s assumption) bool { return s.name == "" || s.name == DirectShare })
	suspects := slices.DeleteFunc(slices.Clone(a.questions), func(q Question) bool {
		return plain && !slices.Contains([]Target{ATT, PN, PS, Query}, q.Target)
	})
	if len(suspects) == 0 && plain {
		return nil
	}
	suspects = append(suspects, Question{Expr: number(0)}) // whether anything fits at all
	arms, samples := a.Shape().Arms, a.Shape().Arms*a.NumStrata()
	var leaning [2]*effect.Bounder
	for way := range leaning {
		t, err := a.rebuilt(a.Z, func(c table.Cell) (table.Cell, int64) {
			rank := [2]int{c.Stratum*arms + c.Z, samples - 1 - c.Stratum*arms - c.Z}[way]
			return c, int64(1 + 999*rank)
		})
		if err == nil {
			leaning[way], err = a.newModel(t, a.assumed, a.assumed.direct())
		}
		if err != nil {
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
				"give counts or joint probabilities, or name the arm, as in --query 'E[Y(X=1) - Y(X=0) | X=1, Z=1]'", q.name())
		}
	}
	return nil
}

func agree(ctx context.Context, models [2]*effect.Bounder, question query.Expr) (bool, error) {
	var ranges [2]bounds.Range
	for i, model := range models {
		var err error
		if ranges[i], err = model.Program.Bound(ctx, question); err != nil {
			return false, err
		}
	}
	return sameRange(ranges[0], ranges[1]), nil
}

func sameRange(a, b bounds.Range) bool {
	same := func(a, b *big.Rat) bool { return a == b || (a != nil && b != nil && a.Cmp(b) == 0) }
	return a.Status == b.Status && same(a.Lower, b.Lower) && same(a.Upper, b.Upper)
}

func (q Question) name() string {
	switch q.Target {
	case "":
		return "whether the assumptions fit"
	case Query:
		return q.Expr.String()
	}
	return "the target " + string(q.Target)
}
