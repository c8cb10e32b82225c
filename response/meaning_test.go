package response

import (
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/scm"
	"github.com/ivbounds/ivbounds/table"
)

// An author writes random queries about Z, X and Y, which have two levels each.
type author struct{ *rand.Rand }

func (a author) pick(choices ...string) string { return choices[a.IntN(len(choices))] }

func (a author) settings(depth int) string {
	var settings []string
	for _, v := range a.Perm(3)[:1+a.IntN(2)] {
		settings = append(settings, fmt.Sprintf("%c=%s", "ZXY"[v], a.level(depth-1)))
	}
	return "(" + strings.Join(settings, ", ") + ")"
}

func (a author) variable(depth int) string {
	if name := a.pick("Z", "X", "Y", "Y"); depth <= 0 || a.IntN(3) == 0 {
		return name
	}
	return a.pick("X", "Y", "Y") + a.settings(depth)
}

func (a author) level(depth int) string {
	switch kind := a.IntN(8); {
	case kind < 4:
		return a.pick("0", "1")
	case kind < 6 || depth <= 0:
		return a.variable(depth)
	case kind == 6:
		return a.event(depth - 1)
	}
	return fmt.Sprintf("ifelse(%s, %s, %s)", a.event(depth-1), a.level(depth-1), a.level(depth-1))
}

func (a author) event(depth int) string {
	comparison := a.pick("==", "!=", "<", "<=", ">", ">=")
	switch kind := a.IntN(8); {
	case kind < 4 || depth <= 0:
		return fmt.Sprintf("(%s %s %s)", a.variable(depth), comparison, a.level(depth-1))
	case kind == 4:
		return fmt.Sprintf("(%s %s %s + 0)", a.number(depth-1), comparison, a.number(depth-1))
	case kind == 5:
		return "(!" + a.event(depth-1) + ")"
	}
	return fmt.Sprintf("(%s %s %s)", a.event(depth-1), a.pick("&&", "||"), a.event(depth-1))
}

func (a author) number(depth int) string {
	switch kind := a.IntN(8); {
	case kind < 3 || depth <= 0:
		return a.level(depth)
	case kind == 3:
		return fmt.Sprintf("(%s / %s)", a.number(depth-1), a.pick("2", "-0.3"))
	case kind == 4:
		return fmt.Sprintf("%s(%s, %s, %s)", a.pick("min", "max"), a.number(depth-1), a.number(depth-1), a.number(depth-1))
	}
	return fmt.Sprintf("(%s %s %s)", a.number(depth-1), a.pick("+", "-", "*"), a.number(depth-1))
}

func (a author) question() string {
	given := a.pick("", "", " | "+a.event(1), " | do"+a.settings(2), " | do"+a.settings(1)+", "+a.event(1))
	first, second := "P("+a.event(3)+given+")", "E["+a.number(3)+given+"]"
	return a.pick(first, second, first+" - 2*"+second+" + 1", second+" / "+first)
}

// The model gives every type of a binary trial with a direct effect a share of its own.
const everyType = `
	Z ~ bernoulli(3/4)
	U0 ~ bernoulli(1/3)
	U1 ~ bernoulli(1/5)
	U2 ~ bernoulli(1/7)
	U3 ~ bernoulli(1/11)
	U4 ~ bernoulli(1/13)
	U5 ~ bernoulli(1/17)
	X = ifelse(Z, U1, U0)
	Y = ifelse(Z, ifelse(X, U5, U4), ifelse(X, U3, U2))`

func meanOverEveryType(s *Space, l Linear) *big.Rat {
	if l == nil {
		return oneRat
	}
	mean := new(big.Rat)
	for person := range s.Types() {
		value := new(big.Rat).Set(l[0].Exact(person))
		for slot, odds := range []int64{3, 5, 7, 11, 13, 17} {
			value.Mul(value, big.NewRat([]int64{odds - 1, 1}[person[slot]], odds))
		}
		mean.Add(mean, value)
	}
	return mean
}

func TestQueriesMeanWhatTheyDoInAStructuralModel(t *testing.T) {
	model, err := scm.Parse("model", []byte(everyType))
	if err != nil {
		t.Fatal(err)
	}
	s := newSpace(t, []table.Variable{table.Numbered("Z", 2)}, []Variable{responder("X", 2, "Z"), responder("Y", 2, "Z", "X")})
	texts := []string{"E[Y(Z=1, X=X)]", "E[Y(X=X, Z=0) | do(X=1)]", "E[Y(Z=1) | do(X=Z)]", "E[Y(Z=1, X=X(Z=Z))]"}
	for a := (author{rand.New(rand.NewPCG(5, 6))}); len(texts) < 1000; {
		texts = append(texts, a.question())
	}
	compared := 0
	for _, text := range texts {
		ratio, err := s.Question(parse(t, text))
		if errors.Is(err, errNotLinear) || (err != nil && strings.Contains(err.Error(), "its own effects")) {
			continue
		} else if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		want, err := model.Evaluate(t.Context(), parse(t, text), scm.Options{})
		n, d := meanOverEveryType(s, ratio.Numerator), meanOverEveryType(s, ratio.Denominator)
		switch undefined := errors.Is(err, scm.ErrUndefined) || errors.Is(err, scm.ErrImpossible); {
		case undefined && d.Sign() == 0:
		case err != nil || d.Sign() == 0 || new(big.Rat).Quo(n, d).Cmp(want.Exact) != 0:
			t.Errorf("%s is %v over %v, but in the model %v, %v", text, n, d, want.Exact, err)
		default:
			compared++
		}
	}
	if compared < len(texts)/4 {
		t.Errorf("only %d queries had a value", compared)
	}
}

func TestNestingCostsNoMoreThanItsLengthOrIsRefused(t *testing.T) {
	const depth = 60
	s := newSpace(t, []table.Variable{table.Numbered("Z", 2)}, []Variable{responder("X", depth, "Z"), responder("Y", 3, "X")})
	outcomes, compared, nested := []string{"Y(X=0)"}, "Y(X=0)", "Y(X=0)"
	for x := 1; x < depth; x++ {
		outcomes = append(outcomes, fmt.Sprintf("Y(X=%d)", x))
		compared = fmt.Sprintf("ifelse(Y(X=%d) == %s, 0.5, 1)", x, compared)
		nested = fmt.Sprintf("max(%s, Y(X=%d))", nested, x)
	}
	for _, text := range []string{"E[max(" + strings.Join(outcomes, ", ") + ")]", "E[" + compared + "]"} {
		ratio, err := s.Question(parse(t, text))
		if err == nil {
			_, err = s.Network(ratio.Numerator...)
		}
		if err != nil && !errors.Is(err, ErrTooLarge) || err != nil && strings.Contains(text, "max") {
			t.Errorf("%.30s…: %v", text, err)
		}
	}
	if _, err := s.Question(parse(t, "E["+nested+"]")); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestNoDenominatorIsLost(t *testing.T) {
	s := newSpace(t, []table.Variable{table.Numbered("Z", 2)}, []Variable{responder("X", 2, "Z"), responder("Y", 2, "X")})
	for text, allowed := range map[string]bool{
		"E[Y(X=1) | X=1] / E[Y(X=0) | X=1]":            true,
		"E[Y(X=1) | X=1] / (1 - E[Y | X=1]/2*3)":       true,
		"1 / (E[Y] / P(X=1))":                          false,
		"1 / (E[Y] / P(X=1) + 1)":                      false,
		"(E[Y] / P(X=1)) / (E[Y(X=0)] / P(X=1))":       false,
		"E[Y | X=1] * (P(X=1) / P(Y(X=0)=1))":          false,
		"E[Y]" + strings.Repeat("*1e999", 99):          false,
		"E[Y" + strings.Repeat("*(Y+1.5)", 9999) + "]": false,
	} {
		if _, err := s.Question(parse(t, text)); (err == nil) != allowed {
			t.Errorf("%.50s: %v", text, err)
		}
	}
}
