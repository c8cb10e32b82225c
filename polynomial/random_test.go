package polynomial

import (
	"context"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/scm"
	"github.com/ivbounds/ivbounds/table"
)

// A study is a random diagram and model, with data, true assumptions and a question.
type study struct {
	Problem
	model    *scm.Model
	question query.Expr
	truth    *big.Rat
	// design says what stands between the model and the data.
	design string
	names  []string
	// hides maps a variable to the one whose level 0 hides its value.
	hides map[string]string
}

func (s study) String() string {
	return fmt.Sprintf("%s: %v in %s given %v", s.design, s.question, strings.Join(strings.Fields(s.Diagram.String()), " "), s.Assumptions)
}

func parse(t testing.TB, text string, args ...any) query.Expr {
	t.Helper()
	e, err := query.Parse(fmt.Sprintf(text, args...), nil)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func randomNoise(random *rand.Rand, name string, levels int) scm.Variable {
	weights, total := make([]int64, levels), int64(0)
	for i := range weights {
		weights[i] = 1 + random.Int64N(9)
		total += weights[i]
	}
	terms := make([]scm.Term, levels)
	for i, w := range weights {
		terms[i] = scm.Const(big.NewRat(w, total))
	}
	return scm.Variable{Name: name, Latent: true, Mechanism: scm.Categorical(terms...)}
}

// randomMechanism is a random table. If positive, the last input's first levels each force a value.
func randomMechanism(random *rand.Rand, levels int, positive bool, inputs []string) scm.Mechanism {
	seed := random.Uint64()
	return scm.Equals(scm.Func(func(values ...float64) float64 {
		if noise := values[len(values)-1]; positive && noise < float64(levels) {
			return noise
		}
		var key uint64
		for _, value := range values {
			key = key*16 + uint64(value)
		}
		return float64(rand.New(rand.NewPCG(seed, key)).IntN(levels))
	}, inputs...))
}

var designs = []string{"complete", "complete", "complete", "unrecorded", "misclassified", "nonresponse", "selected", "missing", "experiment"}

func randomStudy(t testing.TB, seed uint64) study {
	random := rand.New(rand.NewPCG(seed, 16))
	s := study{design: designs[random.IntN(len(designs))], names: []string{"A", "B", "C", "D", "F"}[:2+random.IntN(3)+random.IntN(2)], hides: map[string]string{}}
	n := len(s.names)
	x := random.IntN(n - 1)
	y := x + 1 + random.IntN(n-1-x)
	nodes, inputs := make([]dag.Node, n), make([][]string, n+1)
	var edges []dag.Edge
	var variables []scm.Variable
	arrow := func(from string, to int) {
		if !slices.Contains(inputs[to], from) {
			edges, inputs[to] = append(edges, dag.Edge{From: from, To: s.names[to]}), append(inputs[to], from)
		}
	}
	for j, name := range s.names {
		nodes[j] = dag.Node{Name: name, Levels: 2 + random.IntN(8)/7}
		for i := range j {
			if len(inputs[j]) < 2 && random.IntN(5) < 2 || i == x && j == x+1 || i == y-1 && j == y {
				arrow(s.names[i], j)
			}
		}
	}
	subject := []int{x, y, random.IntN(n)}[random.IntN(3)]
	if slices.Contains([]string{"misclassified", "nonresponse", "selected"}, s.design) {
		s.names, nodes = append(slices.Clone(s.names), "S"), append(nodes, dag.Node{Name: "S", Levels: 2})
		arrow(s.names[subject], n)
		if s.design != "misclassified" && random.IntN(2) == 0 {
			arrow(s.names[random.IntN(n)], n)
		}
	}
	switch s.design {
	case "misclassified", "unrecorded":
		nodes[subject].Latent, nodes[subject].Levels = true, 2
	case "selected":
		nodes[n].Selected = true
	case "nonresponse":
		s.hides[s.names[[]int{subject, y}[random.IntN(2)]]] = "S"
	}
	measured := len(nodes)
	for k := range random.IntN(4) {
		name := fmt.Sprint("U", k)
		nodes, variables = append(nodes, dag.Node{Name: name, Latent: true}), append(variables, randomNoise(random, name, 3))
		for _, child := range random.Perm(n)[:min(n, 2+random.IntN(5)/4)] {
			arrow(name, child)
		}
	}
	positive := random.IntN(4) > 0
	for j, node := range nodes[:measured] {
		noise := "N" + node.Name
		mechanism := randomMechanism(random, node.Levels, positive || node.Name == "S", append(inputs[j], noise))
		if s.design == "misclassified" && j == n {
			mechanism = scm.Equals(scm.Formula(parse(t, "ifelse(NS == 0 && NS2 == 0, 0, ifelse(NS == 1 && NS2 == 0, 1, %s))", s.names[subject])))
			variables = append(variables, randomNoise(random, "NS2", 2))
		}
		variables = append(variables, randomNoise(random, noise, node.Levels+3), scm.Variable{Name: node.Name, Levels: node.Levels, Mechanism: mechanism})
	}
	var err error
	if s.Diagram, err = dag.New(nodes, edges); err != nil {
		t.Fatal(err)
	}
	if s.model, err = scm.New(variables...); err != nil {
		t.Fatal(err)
	}
	s.Data = s.data(t, s.model)
	s.addDesign(t, random, s.names[x], s.names[y], s.names[subject])
	s.ask(t, random, s.names[x], s.names[y], s.names[(x+y+1)/2])
	return s
}

// data returns the exact distribution of what the study records in a model.
func (s study) data(t testing.TB, model *scm.Model) *table.Joint {
	outcomes, err := model.Distribution(scm.Names(s.names...)...)
	if err != nil {
		t.Fatal(err)
	}
	data := &table.Joint{}
	var columns []int
	for i, name := range s.names {
		if node, _ := s.Diagram.Node(name); !node.Latent && !node.Selected {
			columns, data.Variables = append(columns, i), append(data.Variables, table.Numbered(name, node.Levels))
		}
	}
	for _, outcome := range outcomes {
		unseen := outcome.Values[len(s.names)-1].Sign() == 0
		row := table.JointRow{Weight: outcome.Probability}
		for _, i := range columns {
			level := int(outcome.Values[i].Num().Int64())
			if unseen && s.hides[s.names[i]] != "" {
				level = table.Missing
			}
			row.Levels = append(row.Levels, level)
		}
		if s.design != "selected" || !unseen {
			data.Rows = append(data.Rows, row)
		}
	}
	return data
}

func (s study) value(t testing.TB, e query.Expr) *big.Rat {
	answer, err := s.model.Evaluate(context.Background(), e, scm.Options{})
	if err != nil {
		return nil
	}
	if answer.Exact == nil {
		t.Fatalf("%v has no exact value", e)
	}
	return answer.Exact
}

// limit assumes that a quantity is within a little of its true value, on one side.
func (s *study) limit(t testing.TB, random *rand.Rand, op query.Op, e query.Expr) {
	if value := s.value(t, e); value != nil {
		slack := big.NewRat(random.Int64N(4), 40)
		if op == query.GreaterEqual {
			slack.Neg(slack)
		}
		s.Assumptions = append(s.Assumptions, query.Binary{Op: op, Left: e, Right: query.Number{Value: slack.Add(slack, value)}})
	}
}

func (s *study) addDesign(t testing.TB, random *rand.Rand, x, y, subject string) {
	switch s.design {
	case "misclassified":
		s.limit(t, random, query.LessEqual, parse(t, "P(S(%s=0)=1)", subject))
		s.limit(t, random, query.LessEqual, parse(t, "P(S(%s=1)=0)", subject))
	case "selected":
		if random.IntN(2) == 0 {
			s.limit(t, random, query.GreaterEqual, parse(t, "P(S=1)"))
		}
	case "missing":
		column := slices.Index(s.names, subject)
		for i, row := range s.Data.Rows {
			lost := table.JointRow{Levels: slices.Clone(row.Levels), Weight: new(big.Rat).Mul(row.Weight, big.NewRat(random.Int64N(3), 10))}
			lost.Levels[column], s.Data.Rows[i].Weight = table.Missing, new(big.Rat).Sub(row.Weight, lost.Weight)
			s.Data.Rows = append(s.Data.Rows, lost)
		}
	case "experiment":
		model, err := s.model.Do(query.Setting{Name: x, Value: query.Number{Value: big.NewRat(random.Int64N(2), 1)}})
		if err != nil {
			t.Fatal(err)
		}
		s.Experiments = []Experiment{{Set: []string{x}, Data: s.data(t, model)}}
	}
	switch random.IntN(10) {
	case 0:
		s.limit(t, random, query.LessEqual, parse(t, "P(%s(%s=1) < %[1]s(%[2]s=0))", y, x))
	case 1:
		s.limit(t, random, query.GreaterEqual, parse(t, "E[%s(%s=1) | %[2]s=1] - E[%[1]s(%[2]s=1) | %[2]s=0]", y, x))
	case 2:
		monotone := parse(t, "%s(%s=1) >= %[1]s(%[2]s=0)", y, x)
		if s.value(t, query.Expect{Probability: true, Of: monotone}).Cmp(big.NewRat(1, 1)) == 0 {
			s.Assumptions = append(s.Assumptions, monotone)
		}
	}
}

func (s *study) ask(t testing.TB, random *rand.Rand, x, y, mediator string) {
	forms := []string{
		"E[Y(X=1)] - E[Y(X=0)]", "E[Y(X=1)] - E[Y(X=0)]", "E[Y(X=1) - Y(X=0)]", "P(Y=1 | do(X=0))", "P(Y(X=1) > Y(X=0))",
		"E[Y(X=1) - Y(X=0) | X=1]", "P(Y(X=0)=0 | X=1, Y=1)", "P(Y(X=1)=1) / P(Y(X=0)=1)", "E[Y(X=1, M(X=0))] - E[Y(X=0)]",
		"E[Y(X=1) - Y(X=0) | M(X=1) > M(X=0)]",
	}
	if mediator == y {
		forms = forms[:8]
	}
	for s.truth == nil {
		s.question = parse(t, "%s", strings.NewReplacer("X", x, "Y", y, "M", mediator).Replace(forms[random.IntN(len(forms))]))
		s.truth = s.value(t, s.question)
	}
}
