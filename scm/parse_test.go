package scm_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/scm"
)

const oneSided = "latent Frail\nFrail ~ bernoulli(0.3)\nZ ~ bernoulli(0.5)\nX = Z && !Frail\nY ~ bernoulli(0.4 + 0.3*X - 0.2*Frail)\n"

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(oneSided)
	for _, text := range []string{
		oneSided, utf16, "\ufeff" + oneSided, "# caf\xe9\n" + oneSided,
		strings.ReplaceAll(oneSided, "\n", "\r\n"),
		strings.ReplaceAll(oneSided, "\n", "\r"),
		strings.ReplaceAll(oneSided, "\n", "; # note\n\n\t"),
		strings.ReplaceAll(oneSided, " ", "\u00a0"),
		strings.NewReplacer("X =", "X <-", "bern", "Bern", "-", "−", "&&", "&").Replace(oneSided),
		strings.Replace(oneSided, "Frail\n", "", 1),
		strings.ReplaceAll(oneSided, "Frail", "X.1"),
		strings.ReplaceAll(oneSided, "Frail", "latent"),
		strings.ReplaceAll(oneSided, "Frail", "`very frail`"),
	} {
		m := parse(t, text)
		if wantExactly(t, ask(t, m, "P(Y=1 | X=0)"), "4/13"); len(m.Observed()) != 3 {
			t.Errorf("%q: observed %v", text, m.Observed())
		}
	}
}

var mistakes = [][2]string{
	{"# nothing", "m.scm defines no variables"},
	{"A ~ bernoulli(0.5)\nB = A +", "line 2: column 8: expected a number"},
	{"A ~ bernoulli(0.5)\n\nB ~ bernoulli(a/2)", `line 3: column 15: unknown name "a"; the variables are A, B`},
	{"A bernoulli(0.5)", "line 1: column 1: expected a statement"},
	{"A = bernoulli(0.5)", "column 3: a distribution follows ~"},
	{"A ~ poisson(2)", "column 5: expected bernoulli(p)"},
	{"A ~ bernoulli(0,5)", "expected bernoulli(p)"},
	{"A ~ normal(0)", "expected normal(mean, sd)"},
	{"A ~ normal(0, 1) + 2", "expected the line to end"},
	{"A ~ normal(", "expected the line to end"},
	{"A B = 1", "expected one name"},
	{"A = 1\nA = 2", "line 2: A is already defined on line 1"},
	{"A = 1\nlatent B", "line 2: B is marked latent but never defined"},
	{"A = 1\nlatent A 2", "line 2: column 8: expected names"},
	{"A = exp(1)", `"exp" is not a function`},
	{"A ~ bernoulli(1.5)", "line 1: A has the probability 1.5, outside [0, 1]"},
	{"A ~ bernoulli(0.5)\nB ~ bernoulli(0.1 - 0.2*A)", "line 2: B has the probability -0.1, outside [0, 1], when A=1"},
	{"A ~ categorical(0.33, 0.33, 0.33)", "add up to 0.99, not 1"},
	{"A ~ normal(0, 1)\nB ~ normal(A, -1)", "line 2: B has the negative standard deviation -1"},
	{"A ~ uniform(2, 1)", "lower end 2 above"},
	{"A ~ bernoulli(0.5)\nB = 1/A", "line 2: B is undefined"},
	{"A = A + 1", "the cycle A -> A is not allowed"},
	{"A = !C\nB = A\nC = B", "line 1: the cycle A -> B -> C -> A is not allowed"},
	{"A = !B\nB = A && C\nC = B", "the cycle B -> C -> B joins another"},
	{"A = B && C\nB = A\nC = B", "the cycle"},
	{"X = !Y\nY = X", "the cycle X -> Y -> X has no equilibrium"},
	{"X = Y\nY = X", "the cycle X -> Y -> X has 2 equilibria"},
	{"X ~ normal(Y/2, 1)\nY ~ normal(X/2, 1)", "the cycle X -> Y -> X is not over finite levels"},
}

func TestMistakes(t *testing.T) {
	for _, c := range append([][2]string{
		{"A = " + strings.Repeat("(", 1000), "nested past the limit"},
		{repeat(20_000+1, "V%[1]d = %[2]d\n"), "line 20001: the model is past the limit"},
		{strings.Repeat("\n", scm.MaxFileSize+1), "past the limit of 8 MB"},
	}, mistakes...) {
		if _, err := scm.Parse("m.scm", []byte(c[0])); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.60q: got %v, want %s", c[0], err, c[1])
		}
	}
}

// FuzzParse also checks that a model found sound can be sampled, and that any model can be asked a question.
func FuzzParse(f *testing.F) {
	f.Add(oneSided, "P(Y(X=0)=0 | X=1, Y=1)")
	f.Add("U ~ normal(0, 1)\nX = U/2 + 1\nY ~ normal(2*X, 1)", "Cov(X, Y(X=U) | Y=1)")
	f.Add("K ~ categorical(0.5, 0.5)\nW ~ uniform(0, 1)\nX = K && !Y\nY = min(X, !K) + W", "E[logistic(X) | do(K=ifelse(W>0.5, 1, 0))]")
	for _, c := range mistakes {
		f.Add(c[0], "E[A]")
	}
	f.Fuzz(func(t *testing.T, text, question string) {
		m, err := scm.Parse("m.scm", []byte(text))
		if err != nil {
			_ = err.Error()
			return
		}
		_, _ = m.Diagram()
		for _, err := range m.Sample(10, 1, scm.Names(m.Observed()...)...) {
			if err != nil && m.Sound() && !strings.Contains(err.Error(), "overflow") {
				t.Errorf("a sound model failed: %v", err)
			}
		}
		if e, err := query.Parse(question, m.Scope()); err == nil {
			_, _ = m.Evaluate(t.Context(), e, scm.Options{Draws: scm.MinDraws})
		}
	})
}
