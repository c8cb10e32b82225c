package effect_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/table"
)

// A design is a diagram in which all is measured, and what stands between that and the data.
type design struct {
	name, diagram, query string
	// hidden has no column, and limited is a list of probabilities known to within 0.1.
	hidden  string
	limited []string
	// When S is 0, the variable lost is missing or, with selected, the whole row is.
	lost     string
	selected bool
}

var designs = []design{
	{name: "mediator", diagram: "Z -> X -> M -> Y; X -> Y; X <-> Y", query: ace},
	{name: "cross-world", diagram: "X -> M -> Y; X <-> Y", query: "P(Y(X=1) > Y(X=0))"},
	{name: "two periods", diagram: "Z -> A -> L -> B -> Y; W -> B; L -> Y; A <-> L; B <-> Y", query: "E[Y(A=1, B=1)] - E[Y(A=0, B=0)]"},
	{name: "chained causes", diagram: "Z -> X -> Y; Z <-> X <-> Y", query: ace},
	{name: "dropout", diagram: "X -> W -> S; X -> Y; W <-> Y", query: ace, lost: "Y"},
	{name: "not at random", diagram: "X -> Y; {X Y} -> S", query: ace, lost: "Y"},
	{name: "misreported", diagram: "Z -> X -> Y; X -> S; X <-> Y", query: ace, hidden: "X", limited: []string{"P(S(X=0)=1)", "P(S(X=1)=1)"}},
	{name: "case-control", diagram: "Z -> X -> Y -> S; X <-> Y", query: ace, selected: true, limited: []string{"P(Y=1)"}},
}

// populate returns a random population as the design records it, with the diagram and the assumptions to analyse it by.
func (d design) populate(r *rand.Rand) (p population, marked string, assume []string) {
	p = randomPopulation(r, diagram(d.diagram), false)
	for _, quantity := range d.limited {
		value, _ := p.truth(quantity).Float64()
		assume = append(assume, fmt.Sprintf("%s >= %.2f", quantity, value-0.1), fmt.Sprintf("%s <= %.2f", quantity, value+0.1))
	}
	column := func(name string) int {
		return slices.IndexFunc(p.data.Variables, func(v table.Variable) bool { return v.Name == name })
	}
	marked, dropped := d.diagram, column(d.hidden)
	if d.hidden != "" {
		marked += fmt.Sprintf("; %s [latent, levels=2]", d.hidden)
	}
	if d.selected {
		marked, dropped = marked+"; S [selected]", column("S")
	}
	recorded := &table.Joint{Variables: slices.Clone(p.data.Variables)}
	for _, row := range p.data.Rows {
		unseen := column("S") >= 0 && row.Levels[column("S")] == 0
		if unseen && d.selected {
			continue
		}
		if unseen && d.lost != "" {
			row.Levels[column(d.lost)] = table.Missing
		}
		if dropped >= 0 {
			row.Levels = slices.Delete(row.Levels, dropped, dropped+1)
		}
		same := slices.IndexFunc(recorded.Rows, func(other table.JointRow) bool { return slices.Equal(row.Levels, other.Levels) })
		if same < 0 {
			recorded.Rows = append(recorded.Rows, table.JointRow{Levels: row.Levels, Weight: new(big.Rat).Set(row.Weight)})
		} else {
			recorded.Rows[same].Weight.Add(recorded.Rows[same].Weight, row.Weight)
		}
	}
	if dropped >= 0 {
		recorded.Variables = slices.Delete(recorded.Variables, dropped, dropped+1)
	}
	p.data = recorded
	return p, marked, assume
}

// TestPolynomialCoverage counts how often each end of the interval passes that of the population's
// own bounds, and how often the test of fit rejects. The manual's figures are from -replicates 20.
func TestPolynomialCoverage(t *testing.T) {
	populations, sizes := 10, []int{100, 1000, 10000}
	if *replicates < 10 {
		populations, sizes = 1, sizes[1:2]
	}
	var hits, samples float64
	for _, d := range designs {
		for _, n := range sizes {
			r := rand.New(rand.NewPCG(6, uint64(n)))
			var lower, upper, rejected, total, excess float64
			for range populations {
				p, marked, assume := d.populate(r)
				g, options := diagram(marked), effect.Options{Assume: assume, Effort: 0.05}
				truth := must(effect.Query(context.Background(), g, p.data, d.query, options)).Bounds[0]
				if truth.Inner != nil {
					truth.Span = *truth.Inner
				}
				for range *replicates {
					a := must(effect.Query(context.Background(), g, p.sample(r, n), d.query, options))
					total++
					if a.Rejected() {
						rejected++
					}
					i := a.Bounds[0].Interval
					if i == nil {
						t.Logf("%s has no interval: %v", d.name, a.Notes)
						continue
					}
					if i.Lower <= float64(truth.Lower)+1e-6 {
						lower++
					}
					if i.Upper >= float64(truth.Upper)-1e-6 {
						upper++
					}
					excess += i.Upper - i.Lower - float64(truth.Upper-truth.Lower)
				}
			}
			t.Logf("%-14s n=%-5d covers %.3f below and %.3f above, with an excess of %.3f; rejects %.3f", d.name, n, lower/total, upper/total, excess/total, rejected/total)
			hits, samples = hits+min(lower, upper), samples+total
		}
	}
	if hits < 0.85*samples {
		t.Errorf("95%% intervals cover %v", hits/samples)
	}
}

func TestEveryDesignIsProvedAndTamperingFails(t *testing.T) {
	for _, d := range designs {
		r := rand.New(rand.NewPCG(7, 7))
		p, marked, assume := d.populate(r)
		a := must(effect.Query(context.Background(), diagram(marked), p.data, d.query, effect.Options{Assume: assume, Certificate: true, Effort: 0.05}))
		span, truth := must(a.Bounds[0].Range()), p.truth(d.query)
		if span.Status != bounds.Sharp || span.Lower.Cmp(truth) > 0 || span.Upper.Cmp(truth) < 0 || a.Search == nil {
			t.Fatalf("%s: the truth is %v, but got %+v", d.name, truth, a.Bounds[0].Span)
		}
		if err := verify(a); err != nil {
			t.Fatalf("%s: %v", d.name, err)
		}
		for name, change := range map[string]func(*effect.Result){
			"a bound": func(r *effect.Result) {
				span.Lower = new(big.Rat).Add(span.Lower, big.NewRat(1, 1e6))
				r.Bounds[0].Span, r.Bounds[0].Exact = span.Span(), span.Fractions()
			},
			"the status":   func(r *effect.Result) { r.Bounds[0].Status = bounds.Outer },
			"inner values": func(r *effect.Result) { r.Bounds[0].Inner = &bounds.Span{Lower: -2, Upper: 2} },
			"the check":    func(r *effect.Result) { r.Checks[0].Holds, r.Checks[0].Rejected = false, true },
			"a cell":       func(r *effect.Result) { r.Data.Cells[0].P = "1/7" },
		} {
			var changed effect.Result
			if err := json.Unmarshal(must(json.Marshal(a)), &changed); err != nil {
				t.Fatal(err)
			}
			change(&changed)
			if verify(&changed) == nil {
				t.Errorf("%s: the report passes with %s changed", d.name, name)
			}
		}
	}
}

func TestSampleGetsFitTestAndInterval(t *testing.T) {
	r := rand.New(rand.NewPCG(8, 8))
	p, marked, _ := designs[0].populate(r)
	for _, method := range []infer.Method{infer.Likelihood, infer.Exact} {
		a := must(effect.Query(context.Background(), diagram(marked), p.sample(r, 2000), ace, effect.Options{Certificate: true, Interval: method}))
		e := a.Bounds[0]
		if e.Status != bounds.Incompatible || e.Fitted == nil || !a.Checks[0].PValue.Exists() || e.Interval == nil || e.Interval.Method != method {
			t.Fatalf("got %+v with %+v", e, a.Checks)
		}
		if e.Interval.Lower >= float64(e.Fitted.Lower) || e.Interval.Upper <= float64(e.Fitted.Upper) {
			t.Errorf("the interval %v does not hold %v", e.Interval, e.Fitted)
		}
		if err := verify(a); err != nil {
			t.Error(err)
		}
	}
}

func TestProbabilitiesFitToTheirPrintedDigits(t *testing.T) {
	// The second diagram is a linear program, with equalities since C acts on Y alone.
	for _, text := range []string{designs[0].diagram, "Z -> X -> Y; C -> Y; X <-> Y"} {
		g := diagram(text)
		p := randomPopulation(rand.New(rand.NewPCG(9, 9)), g, false)
		want := must(effect.Query(context.Background(), g, p.data, ace, proved)).Bounds[0]
		largest := 0
		for i, row := range p.data.Rows {
			if row.Weight.Cmp(p.data.Rows[largest].Weight) > 0 {
				largest = i
			}
		}
		for _, shift := range []int64{0, 30} {
			printed, total := &table.Joint{Variables: p.data.Variables}, new(big.Rat)
			for _, row := range p.data.Rows {
				share, _ := row.Weight.Float64()
				row.Weight = big.NewRat(int64(math.Round(1e3*share)), 1)
				printed.Rows, total = append(printed.Rows, row), total.Add(total, row.Weight)
			}
			from, to := printed.Rows[largest].Weight, printed.Rows[(largest+2)%len(printed.Rows)].Weight
			from.Sub(from, big.NewRat(shift, 1))
			to.Add(to, big.NewRat(shift, 1))
			for _, row := range printed.Rows {
				row.Weight.Quo(row.Weight, total)
			}
			a := must(effect.Query(context.Background(), g, printed, ace, proved))
			got := a.Bounds[0]
			near := got.Status == bounds.Sharp && math.Abs(float64(got.Lower-want.Lower)) < 0.02 && a.Notes.Has("rounded")
			if near != (shift == 0) || verify(a) != nil {
				t.Errorf("%s, shifted by %d: got %s %v, for %v; %v", text, shift, got.Status, got.Span, want.Span, verify(a))
			}
		}
	}
}

func TestNamedAssumptionsReachUnrecordedVariables(t *testing.T) {
	g := diagram("Z -> X -> Y; X -> S; X <-> Y; X [latent, levels=2]")
	data := counted("Z S Y", 158, 14, 0, 0, 52, 12, 23, 78)
	options := effect.Options{Assume: []string{"monotone", "S(X=0) = 0", "S(X=1) = 1"}, Interval: effect.NoInterval}
	got := must(effect.Query(context.Background(), g, data, ace, options)).Bounds[0]
	want := must(effect.Query(context.Background(), diagram("Z -> X -> Y; X <-> Y"), lipid(), ace, proved)).Bounds[0]
	if got.Status != bounds.Sharp || got.Span != want.Span {
		t.Errorf("with no errors, got %v and not %v", got.Span, want.Span)
	}
	_, err := effect.Query(context.Background(), diagram("Z -> X -> Y; U -> {X Y}; U [latent]"), lipid(), "P(U=1)", proved)
	if err == nil || !strings.Contains(err.Error(), "levels=2") {
		t.Errorf("got %v", err)
	}
}
