package bounds_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/table"
)

func questions(shape table.Shape) []question {
	hi, last := shape.Treatments-1, shape.Arms-1
	effect := func(p person, _ int) int { return p.y[hi] - p.y[0] }
	treated := func(p person, z int) int { return indicator(p.x[z] == hi) }
	complier := func(p person, _ int) int { return indicator(p.x[0] == 0 && p.x[last] == hi) }
	treatedCase := func(p person, z int) int { return indicator(p.x[z] == hi && p.y[hi] == 1) }
	times := func(f, g score) score { return func(p person, z int) int { return f(p, z) * g(p, z) } }
	all := []question{
		{"E[Y(X=HI)] - E[Y(X=0)]", effect, nil},
		{"E[Y(X=HI)] / E[Y | do(X=0)]", func(p person, _ int) int { return p.y[hi] }, func(p person, _ int) int { return p.y[0] }},
		{"P(Y(X=HI) > Y(X=0))", func(p person, _ int) int { return indicator(p.y[hi] > p.y[0]) }, nil},
		{"E[Y(X=HI) - Y(X=0) | X=HI]", times(effect, treated), treated},
		{"E[Y(X=HI) - Y(X=0) | X(Z=0)=0, X(Z=LAST)=HI]", times(effect, complier), complier},
		{"P(Y(X=0)=0 | X=HI, Y=1)", times(func(p person, _ int) int { return indicator(p.y[0] == 0) }, treatedCase), treatedCase},
		{"E[max(Y, Y(X=0))] - 2*P(X(Z=0) != X(Z=1) || Y(X(Z=1)) = 0)", func(p person, z int) int {
			return max(p.y[p.x[z]], p.y[0]) - 2*indicator(p.x[0] != p.x[1] || p.y[p.x[1]] == 0)
		}, nil},
	}
	for i := range all {
		all[i].text = strings.NewReplacer("HI", fmt.Sprint(hi), "LAST", fmt.Sprint(last)).Replace(all[i].text)
	}
	return all
}

// rising says that a variable never falls as its cause rises.
func rising(variable, cause string, levels int) string {
	var links []string
	for level := 1; level < levels; level++ {
		links = append(links, fmt.Sprintf("%[1]s(%[2]s=%[3]d) >= %[1]s(%[2]s=%[4]d)", variable, cause, level, level-1))
	}
	return strings.Join(links, " && ")
}

func assumptionSets(shape table.Shape) [][]assumption {
	monotone := assumption{text: rising("X", "Z", shape.Arms), allows: func(p person) bool { return slices.IsSorted(p.x) }}
	response := assumption{text: rising("Y", "X", shape.Treatments), allows: func(p person) bool { return slices.IsSorted(p.y) }}
	fewDefiers := assumption{"P(!(" + monotone.text + ")) <= 0.1", monotone.allows, true}
	oneSided := assumption{text: "X(Z=0) = 0 || Y(X=1) > 0", allows: func(p person) bool { return p.x[0] == 0 || p.y[1] > 0 }}
	return [][]assumption{nil, nil, nil, {monotone}, {response}, {monotone, response}, {fewDefiers}, {fewDefiers, response}, {oneSided}}
}

func newProgram(t testing.TB, data *table.Table, assumptions ...string) *bounds.Program {
	t.Helper()
	problem := bounds.Problem{Table: data}
	for _, text := range assumptions {
		problem.Assumptions = append(problem.Assumptions, parse(t, text))
	}
	p, err := bounds.New(problem)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func describe(r bounds.Range) string { return fmt.Sprint(r.Status, " ", r.Lower, " ", r.Upper) }

// copyOf passes a certificate through JSON.
func copyOf(t testing.TB, c *bounds.Certificate) *bounds.Certificate {
	t.Helper()
	text, err := json.Marshal(c)
	copied := new(bounds.Certificate)
	if err == nil {
		err = json.Unmarshal(text, copied)
	}
	if err != nil {
		t.Fatal(err)
	}
	return copied
}

// proved bounds a question, and fails unless the certificate verifies.
func proved(t testing.TB, p *bounds.Program, text string) bounds.Range {
	t.Helper()
	r, err := p.Bound(context.Background(), parse(t, text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	if err := p.Verify(parse(t, text), r, copyOf(t, r.Certificate())); err != nil {
		t.Fatalf("%s: %s does not verify: %v", text, describe(r), err)
	}
	return r
}

func TestEveryFormEqualsEnumeration(t *testing.T) {
	// Few arms take the form of types, and many the form of profiles.
	shapes := []table.Shape{qkm(2, 2, 2), qkm(3, 2, 2), qkm(2, 3, 2), qkm(2, 2, 4), qkm(3, 2, 3), qkm(3, 3, 2), qkm(5, 2, 2), qkm(6, 2, 2), qkm(4, 2, 3)}
	random := rand.New(rand.NewPCG(3, 4))
	statuses := map[bounds.Status]int{}
	for trial := range 200 {
		shape := shapes[trial%len(shapes)]
		sets := assumptionSets(shape)
		assumptions := sets[random.IntN(len(sets))]
		d := design{
			shape: shape, people: 1 + random.IntN(1+random.IntN(25)), monotone: assumptions != nil, noisy: random.IntN(3) == 0,
			missing: random.IntN(4) == 0, samples: random.IntN(8) == 0, strata: 2 * indicator(random.IntN(6) == 0),
		}
		data := d.draw(t, random)
		var texts []string
		for _, a := range assumptions {
			texts = append(texts, a.text)
		}
		p, all := newProgram(t, data, texts...), questions(shape)
		others := map[string]*bounds.Program{"pooled": newProgram(t, data, texts...).PreferPooled(), "compact": newProgram(t, data, texts...).PreferCompact()}
		for _, i := range random.Perm(len(all))[:3] {
			got, want := proved(t, p, all[i].text), enumerate(t, data, all[i], assumptions)
			if statuses[got.Status]++; describe(got) != describe(want) {
				t.Fatalf("trial %d, %+v, %v, %s: got %s, want %s", trial, d, texts, all[i].text, describe(got), describe(want))
			}
			for name, other := range others {
				if got := proved(t, other, all[i].text); describe(got) != describe(want) {
					t.Fatalf("trial %d, %+v, %v, %s: %s, got %s, want %s", trial, d, texts, all[i].text, name, describe(got), describe(want))
				}
			}
		}
		checkViolation(t, p)
		for _, other := range others {
			checkViolation(t, other)
		}
	}
	for _, status := range []bounds.Status{bounds.Sharp, bounds.Incompatible, bounds.Undefined} {
		if statuses[status] < 10 {
			t.Errorf("only %d results were %s", statuses[status], status)
		}
	}
}

// checkViolation confirms that the data break the inequality, and that the
// model implies it, by bounding its left side under no data at all.
func checkViolation(t *testing.T, p *bounds.Program) {
	t.Helper()
	ctx, data := context.Background(), p.Problem().Table
	v, err := p.Violation(ctx)
	if feasible, _ := p.Feasible(ctx); err != nil || feasible != (v == nil) {
		t.Fatalf("feasible is %v, but the violation is %v, %v", feasible, v, err)
	}
	if v == nil {
		return
	}
	if v.Observed.Cmp(v.AtMost) <= 0 {
		t.Fatalf("%v does not exceed %v", v.Observed, v.AtMost)
	}
	if data.NumStrata() > 1 || data.TwoSample() || data.HasMissing() {
		return
	}
	var terms []string
	for _, term := range v.Terms {
		terms = append(terms, fmt.Sprintf("%s*P(X=%d, Y=%d | Z=%d)", term.Weight.RatString(), term.X, term.Y, term.Z))
	}
	free, err := p.Within(nil)
	if err != nil {
		t.Fatal(err)
	}
	r, err := free.Bound(ctx, parse(t, strings.Join(terms, " + ")))
	if err != nil || r.Upper.Cmp(v.AtMost) > 0 {
		t.Fatalf("%v <= %v is not implied by the model: %s, %v", terms, v.AtMost, describe(r), err)
	}
}

func TestLargeShapesAreProved(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, shape := range []table.Shape{qkm(4, 4, 4), qkm(5, 5, 3), qkm(2, 2, 30), qkm(3, 3, 8), qkm(20, 3, 3), qkm(12, 4, 2), qkm(100, 2, 2)} {
		for _, people := range []int{3, 30, 2000} {
			for _, monotone := range []bool{false, true} {
				var assumptions []string
				if monotone {
					assumptions = []string{rising("X", "Z", shape.Arms)}
				}
				p := newProgram(t, design{shape: shape, people: people, monotone: monotone}.draw(t, random), assumptions...)
				all := questions(shape)[:6]
				for _, q := range []question{all[0], all[1+random.IntN(5)]} {
					if r := proved(t, p, q.text); r.Status == bounds.Incompatible {
						t.Errorf("%v, %d people: a table of real people is incompatible", shape, people)
					}
				}
			}
		}
	}
}

const ace = "E[Y(X=1)] - E[Y(X=0)]"

func fromCounts(t testing.TB, shape table.Shape, counts ...int64) *table.Table {
	t.Helper()
	data, err := table.FromCounts(shape, counts...)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestOnePersonPastTheBoundary(t *testing.T) {
	const n = 1_000_000_000_000
	for _, arms := range []int{2, 3, 8} {
		for past, want := range []bounds.Status{bounds.Sharp, bounds.Incompatible} {
			counts := []int64{n + int64(past), 0, n - int64(past), 0, 0, n, 0, n}
			counts = append(counts, slices.Repeat([]int64{n, n, n, n}, arms-2)...)
			if r := proved(t, newProgram(t, fromCounts(t, qkm(arms, 2, 2), counts...)), ace); r.Status != want {
				t.Errorf("%d arms, %d past: got %s", arms, past, describe(r))
			}
		}
	}
}

func TestHugeUnequalArms(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for trial := range 60 {
		shape := []table.Shape{qkm(3, 2, 3), qkm(5, 2, 2), qkm(3, 3, 2)}[trial%3]
		small := design{shape: shape, people: 2 + random.IntN(10)}.draw(t, random)
		var counts []int64
		for c := range small.Cells() {
			counts = append(counts, small.Count(c)*100_000_000_000+random.Int64N(3))
		}
		data, q := fromCounts(t, shape, counts...), questions(shape)[trial%5]
		if got, want := proved(t, newProgram(t, data), q.text), enumerate(t, data, q, nil); describe(got) != describe(want) {
			t.Fatalf("%v, %s: got %s, want %s", counts, q.text, describe(got), describe(want))
		}
	}
}

func TestTamperingFails(t *testing.T) {
	tiny := big.NewRat(1, 1_000_000_000_000)
	bump := func(r *big.Rat) { r.Add(r, tiny) }
	random := rand.New(rand.NewPCG(9, 10))
	for _, d := range []design{{shape: table.Binary, people: 20}, {shape: qkm(8, 2, 2), people: 40, missing: true}} {
		data := d.draw(t, random)
		for _, q := range questions(d.shape)[:4] {
			p := newProgram(t, data)
			r := proved(t, p, q.text)
			for name, tamper := range map[string]func(*bounds.Range, *bounds.Certificate){
				"narrower":  func(r *bounds.Range, _ *bounds.Certificate) { r.Lower = new(big.Rat).Add(r.Lower, tiny) },
				"wider":     func(r *bounds.Range, _ *bounds.Certificate) { r.Lower = new(big.Rat).Sub(r.Lower, tiny) },
				"infinite":  func(r *bounds.Range, _ *bounds.Certificate) { r.Lower = nil },
				"undefined": func(r *bounds.Range, c *bounds.Certificate) { r.Status, c.Undefined = bounds.Undefined, c.Lower },
				"conflict": func(r *bounds.Range, c *bounds.Certificate) {
					r.Status, c.Incompatible = bounds.Incompatible, c.Lower.Dual
				},
				"one end":    func(r *bounds.Range, c *bounds.Certificate) { r.Lower, c.Lower = r.Upper, c.Upper },
				"share":      func(_ *bounds.Range, c *bounds.Certificate) { bump(c.Lower.Witness.Groups[0].Share) },
				"no share":   func(_ *bounds.Range, c *bounds.Certificate) { c.Lower.Witness.Groups[0].Share = nil },
				"level":      func(_ *bounds.Range, c *bounds.Certificate) { c.Upper.Witness.Groups[0].Type[0] = 7 },
				"no witness": func(_ *bounds.Range, c *bounds.Certificate) { c.Upper.Witness = nil },
				"no dual":    func(_ *bounds.Range, c *bounds.Certificate) { c.Lower.Dual = nil },
				"stray cell": func(_ *bounds.Range, c *bounds.Certificate) { addWeight(c.Lower.Dual, table.Cell{Z: 99}, tiny) },
				"weight":     func(_ *bounds.Range, c *bounds.Certificate) { addWeight(c.Lower.Dual, table.Cell{}, tiny) },
				"same total": func(_ *bounds.Range, c *bounds.Certificate) {
					a, b := table.Cell{}, table.Cell{Y: 1}
					addWeight(c.Lower.Dual, a, data.Weight(b))
					addWeight(c.Lower.Dual, b, new(big.Rat).Neg(data.Weight(a)))
				},
			} {
				claim, c := r, copyOf(t, r.Certificate())
				if tamper(&claim, c); p.Verify(parse(t, q.text), claim, c) == nil {
					t.Errorf("%v, %s: %q went unnoticed", d.shape, q.text, name)
				}
			}
		}
		r := proved(t, newProgram(t, data), ace)
		if err := data.Add(table.Cell{}, 1); err != nil {
			t.Fatal(err)
		}
		if newProgram(t, data).Verify(parse(t, ace), r, r.Certificate()) == nil {
			t.Errorf("%v: a changed count went unnoticed", d.shape)
		}
	}
}

func addWeight(d *bounds.Dual, c table.Cell, weight *big.Rat) {
	for _, term := range d.Cells {
		if term.Cell == c {
			term.Weight.Add(term.Weight, weight)
			return
		}
	}
	d.Cells = append(d.Cells, bounds.WeightedCell{Cell: c, Weight: weight})
}

func TestRefusals(t *testing.T) {
	p := newProgram(t, fromCounts(t, table.Binary, 79, 131, 8, 24, 42, 68, 42, 107))
	for text, want := range map[string]string{
		"E[Y(X=1)] * E[Y(X=0)]":             "neither linear",
		"E[Y(X=1) | X=1] - E[Y(X=1) | X=0]": "neither linear",
		"Y(X=1)":                            "one person",
		"E[Y(X=2)]":                         "its levels are 0, 1",
		"P(Y=3)":                            "not a level of Y",
		"E[W]":                              "Z, X, Y",
		"E[Y(X=1) / Y(X=0)]":                "divide by zero",
		"E[Y(X=1)] / (E[Y(X=1)] - E[Y | do(X=0)])": "can be negative",
	} {
		if _, err := p.Bound(context.Background(), parse(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	shape := qkm(14, 14, 14)
	huge := newProgram(t, fromCounts(t, shape, slices.Repeat([]int64{1}, shape.Cells())...))
	if _, err := huge.Bound(context.Background(), parse(t, ace)); err == nil || !strings.Contains(err.Error(), "merge outcome levels") {
		t.Errorf("%v: got %v", shape, err)
	}
}
