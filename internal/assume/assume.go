// Package assume holds what the named assumptions of trials and of diagrams share.
package assume

import (
	"math/big"
	"strings"

	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// The named assumptions. The last two take a limit, as in "defiers<=0.05".
const (
	Monotone         = "monotone"
	MonotoneResponse = "monotone-response"
	DefierShare      = "defiers"
	DirectShare      = "direct-effect"
)

// Cut splits an assumption into what may be its name, and its limit.
func Cut(text string) (name, limit string, limited bool) {
	return strings.Cut(strings.ToLower(strings.Join(strings.Fields(text), "")), "<=")
}

// ParseShare reads 0.05, 5% or 1/20.
func ParseShare(text string) (*big.Rat, bool) {
	if percent, ok := strings.CutSuffix(text, "%"); ok {
		text = percent + "/100"
	}
	above, below, isFraction := strings.Cut(text, "/")
	share, ok := table.ParseNumber(above)
	if ok && isFraction {
		divisor, isNumber := table.ParseNumber(below)
		if ok = isNumber && divisor.Sign() > 0; ok {
			share.Quo(share, divisor)
		}
	}
	return share, ok && share.Sign() >= 0 && share.Cmp(big.NewRat(1, 1)) <= 0
}

// Constants returns the constant that names each level of v.
func Constants(v table.Variable) []query.Expr {
	values, numeric := v.Values()
	names := make([]query.Expr, len(v.Levels))
	for i, label := range v.Levels {
		if names[i] = (query.Label{Text: label}); numeric {
			names[i] = query.Number{Value: values[i]}
		}
	}
	return names
}

// NeverFalls says that value(i) does not fall as i runs from 0 to n−1.
func NeverFalls(n int, value func(int) query.Expr) query.Expr {
	var steps []query.Expr
	for i := 1; i < n; i++ {
		steps = append(steps, query.Binary{Op: query.GreaterEqual, Left: value(i), Right: value(i - 1)})
	}
	return All(steps...)
}

// All joins statements as a balanced tree, which stays shallow with a thousand arms.
func All(statements ...query.Expr) query.Expr {
	switch len(statements) {
	case 0:
		zero := query.Number{Value: new(big.Rat)}
		return query.Binary{Op: query.Equal, Left: zero, Right: zero}
	case 1:
		return statements[0]
	}
	half := (len(statements) + 1) / 2
	return query.Binary{Op: query.And, Left: All(statements[:half]...), Right: All(statements[half:]...)}
}

// ShareBreaking is the share of people of whom a statement is false.
func ShareBreaking(statement query.Expr) query.Expr {
	broken := query.Expr(query.Unary{Op: query.Not, Operand: statement})
	if b, _ := statement.(query.Binary); b.Op.IsComparison() {
		b.Op = map[query.Op]query.Op{
			query.Equal: query.NotEqual, query.NotEqual: query.Equal,
			query.Less: query.GreaterEqual, query.GreaterEqual: query.Less,
			query.Greater: query.LessEqual, query.LessEqual: query.Greater,
		}[b.Op]
		broken = b
	}
	return query.Expect{Probability: true, Of: broken}
}
