package query_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/query"
)

func trialScope() *query.Scope {
	return query.NewScope(
		query.Variable{Name: "Z", Aliases: []string{"arm"}},
		query.Variable{Name: "X", Levels: []string{"Placebo", "Low Dose", "10mg"}},
		query.Variable{Name: "Y", Levels: []string{"no", "yes"}},
		query.Variable{Name: "Flag", Levels: []string{"N", "Y"}},
		query.Variable{Name: "M"}, query.Variable{Name: "M.1"}, query.Variable{Name: "M.10"},
		query.Variable{Name: "E"}, query.Variable{Name: "P"}, query.Variable{Name: "blood pressure"},
	)
}

var spellings = [][2]string{
	{"P(Y(X=1)=1) - P(Y(X=0)=1)", ""},
	{"E[Y(X=1)] / E[Y(X=0)]", ""},
	{"P(Y=1 | do(X=1))", ""},
	{"P(Y(X=0)=0 | Z=1, X=1, Y=1)", ""},
	{"P(Y(X=1) > Y(X=0))", ""},
	{"E[Y(X=1, M(X=0))] - E[Y(X=0)]", ""},
	{"Y(X=1) <= Y(X=0)", ""},
	{"P(Y(X=1) < Y(X=0)) <= 0.01", ""},
	{"P(Y=1 | Z=0, do(X=1), do(M=Z>0))", "P(Y=1 | do(X=1, M=(Z > 0)), Z=0)"},
	{"E[Y | do(X=ifelse(M > 1, 1, 0))]", ""},
	{"P(Y(X=placebo)=YES)", `P(Y(X="Placebo")="yes")`},
	{"P(X='Low Dose' or X=10mg)", `P(X="Low Dose" || X="10mg")`},
	{"P(yes == Y)", `P("yes" = Y)`},
	{`P(Flag="Y" & Flag=N)`, `P(Flag="Y", Flag="N")`},
	{`E["blood pressure"(arm=1)]`, "E[`blood pressure`(Z=1)]"},
	{"E(y(x=true))", "E[Y(X=1)]"},
	{"E[M.1 - M.10*M]", ""},
	{"P(P(E=1)=E(P=0))", "P(`P`(E=1)=`E`(P=0))"},
	{"Cov(X, Y | Z=1)", "E[X*Y | Z=1] - E[X | Z=1]*E[Y | Z=1]"},
	{"Var(X + 1)", "E[(X + 1)*(X + 1)] - E[X + 1]*E[X + 1]"},
	{"Pr[Y ≥ 1] − .5e0", "P(Y >= 1) - 0.5"},
	{"X - (Y - Z) * (1/3) - -2", "X - (Y - Z)*(1/3) - -2"},
	{"((X + Y) + Z) || (X && !Y)", "X + Y + Z || X && !Y"},
	{"(!X) = (Y < 010)", "(!X) = (Y < 10)"},
}

func TestParseAndString(t *testing.T) {
	for _, c := range spellings {
		want := c[1]
		if want == "" {
			want = c[0]
		}
		if e, err := query.Parse(c[0], trialScope()); err != nil || e.String() != want {
			t.Errorf("%s: got %v, %v; want %s", c[0], e, err, want)
		}
	}
}

func TestMistakes(t *testing.T) {
	for _, c := range []struct {
		text   string
		column int
		cause  string
	}{
		{"E[Y(Dose=1)]", 5, `unknown name "Dose"; the variables are Z (or arm), X, Y`},
		{"P(Dose=high)", 3, `unknown name "Dose"`},
		{"P(Y=maybe)", 5, `the levels of Y are "no", "yes"`},
		{"P(Flag=Y)", 8, "both a variable and a level"},
		{"P(Y=1", 6, `expected ")", but the text ends`},
		{"E[Y)", 4, `expected "]"`},
		{"", 1, "expected a number"},
		{"P(Y | X=1)", 3, "needs a value"},
		{"P(Y+1)", 3, "expected an event"},
		{"E[Y(1)]", 5, "a setting such as X=1"},
		{"E[Y | do(X)]", 11, "as in X=1"},
		{"E[Y(X=1, X=0)]", 10, "set twice"},
		{"P(0 < X < 2)", 9, "do not chain"},
		{"P(!X = 2)", 6, "two ways"},
		{"E[Y - E[Y]]", 7, "inside another"},
		{"E[Y(do(X=1))]", 5, "unknown name"},
		{"E[2X]", 3, "a product needs *"},
		{`P(X="Low)`, 5, "never closed"},
		{"E[Y^2]", 4, "no meaning"},
		{"Y=1 | X=1", 5, "belongs inside"},
		{"ifelse(X, 1)", 1, "two values"},
		{"1e99999999999999999999", 1, "past the limit"},
		{strings.Repeat("(", 600), 501, "nested past the limit"},
		{strings.Repeat("1+", query.MaxLength), 1, "past the limit"},
	} {
		_, err := query.Parse(c.text, trialScope())
		var e *query.Error
		if !errors.As(err, &e) || e.Column() != c.column || !strings.Contains(e.Cause, c.cause) {
			t.Errorf("%.40s: got %v; want column %d: %s", c.text, err, c.column, c.cause)
		}
	}
}

func TestFormulasAreStrict(t *testing.T) {
	if list, err := query.ParseFormulas("0.5, min(X, 1)", trialScope()); err != nil || len(list) != 2 {
		t.Errorf("got %v, %v", list, err)
	}
	for _, text := range []string{"x", "Y(X=1)", "E[Y]", "exp(X)"} {
		if _, err := query.ParseFormulas(text, trialScope()); err == nil {
			t.Errorf("%s was accepted", text)
		}
	}
}

// shape lists a tree's nodes, so that trees are compared without relying on brackets.
func shape(e query.Expr) string {
	var b strings.Builder
	for node := range query.Walk(e) {
		switch node := node.(type) {
		case query.Binary:
			fmt.Fprintln(&b, node.Op)
		case query.Number, query.Label:
			fmt.Fprintln(&b, node)
		default:
			fmt.Fprintf(&b, "%T\n", node)
		}
	}
	return b.String()
}

func FuzzParse(f *testing.F) {
	for _, c := range spellings {
		f.Add(c[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		e, err := query.Parse(text, trialScope())
		if err != nil {
			_ = err.Error()
			return
		}
		again, err := query.Parse(e.String(), trialScope())
		if err != nil && strings.Contains(err.Error(), "past the limit") {
			return // 1e999 is longer when written out
		}
		if err != nil || again.String() != e.String() || shape(again) != shape(e) {
			t.Errorf("%q was written as %q, which reads as %v, %v", text, e, again, err)
		}
	})
}

func ExampleParse() {
	scope := query.NewScope(
		query.Variable{Name: "X", Levels: []string{"Placebo", "Drug"}},
		query.Variable{Name: "Y"},
	)
	fmt.Println(query.Parse("P(Y(X=drug) > Y(X=placebo))", scope))
	_, err := query.Parse("E[Y(Dose=1)]", scope)
	fmt.Println(err)
	// Output:
	// P(Y(X="Drug") > Y(X="Placebo")) <nil>
	// column 5: unknown name "Dose"; the variables are X, Y
	//     E[Y(Dose=1)]
	//         ^
}

func TestExtremeNumbersReadBack(t *testing.T) {
	for _, text := range []string{"1e999", "-25e-500", "1e-400", "12e300"} {
		if e, err := query.Parse(text, nil); err != nil || e.String() != text {
			t.Errorf("%s became %v, %v", text, e, err)
		}
	}
}
