package response

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

func parse(t *testing.T, text string) query.Expr {
	t.Helper()
	e, err := query.Parse(text, nil)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func newSpace(t *testing.T, inputs []table.Variable, block []Variable, assumptions ...string) *Space {
	t.Helper()
	model, err := NewModel(inputs, block)
	if err != nil {
		t.Fatal(err)
	}
	shares := make([]*big.Rat, model.shape.Arms)
	for z := range shares {
		shares[z] = big.NewRat(int64(2*z+1), int64(len(shares)*len(shares)))
	}
	s := NewSpace(model, []lp.Vector{lp.NewVector(shares)})
	for _, text := range assumptions {
		if err := s.Assume(parse(t, text)); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func responder(name string, levels int, parents ...string) Variable {
	return Variable{table.Numbered(name, levels), parents}
}

func TestNetworksFindTheCheapestType(t *testing.T) {
	z2, z3 := []table.Variable{table.Numbered("Z", 2)}, []table.Variable{table.Numbered("Z", 3)}
	trial := []Variable{responder("X", 3, "Z"), responder("Y", 2, "X")}
	const rising = "X(Z=0) <= X(Z=1) && X(Z=2) >= X(Z=1)"
	spaces := map[string]*Space{
		"trial":         newSpace(t, z3, trial),
		"monotone":      newSpace(t, z3, trial, rising),
		"tangled":       newSpace(t, z3, trial, rising, "Y(X=0) <= Y(X=2) || X = 1"),
		"direct effect": newSpace(t, z2, []Variable{responder("X", 2, "Z"), responder("Y", 3, "X", "Z")}),
		"mediator":      newSpace(t, z2, []Variable{responder("X", 2, "Z"), responder("M", 2, "X"), responder("Y", 2, "X", "M")}, "M(X=1) >= M(X=0)"),
		"two inputs":    newSpace(t, append(z2, table.Numbered("W", 2)), []Variable{responder("X", 2, "Z"), responder("Y", 2, "W", "X")}),
		"no inputs":     newSpace(t, nil, []Variable{responder("Z", 2), responder("X", 2, "Z"), responder("Y", 2, "X")}),
	}
	for name, s := range spaces {
		random := rand.New(rand.NewPCG(1, 2))
		ratio, err := s.Question(parse(t, "E[3*Y(X=1) - Y(X(Z=0))/2 + (Y(X=0) > Y) | X=1 || X(Z=1)=0]"))
		if err != nil {
			t.Fatal(err)
		}
		quantities := []Quantity{ratio.Numerator[0], ratio.Denominator[0]}
		for range 10 {
			cells := s.model.shape.Cells()
			prices, floats, banned := make([]*big.Rat, cells+2), make([]float64, cells+2), make([]bool, cells)
			for i := range prices {
				prices[i] = big.NewRat(random.Int64N(41)-20, 7)
				if floats[i] = lp.Float(prices[i]); i < cells && random.IntN(12) == 0 {
					banned[i], floats[i] = true, math.Inf(1)
				}
			}
			price := func(person Type) *big.Rat {
				sum := new(big.Rat)
				for _, cell := range s.model.Cells(nil, person) {
					if sum.Add(sum, prices[cell]); banned[cell] {
						return big.NewRat(1000, 1)
					}
				}
				for k, q := range quantities {
					sum.Add(sum, new(big.Rat).Mul(prices[cells+k], q.Exact(person)))
				}
				return sum
			}
			var all []*big.Rat
			for person := range s.Types() {
				all = append(all, price(person))
			}
			if float64(len(all)) != s.Len() {
				t.Fatalf("%s: listed %d types, but counted %v", name, len(all), s.Len())
			}
			want := slices.MinFunc(all, (*big.Rat).Cmp)
			var networks []*Network
			for _, avoided := range [][]bool{nil, banned} {
				networks = append(networks, s.buildByArms(Evidence{Banned: avoided}, quantities).finish())
				if others, monotone := s.besideMonotone(); s.model.IsInstrument() {
					networks = append(networks, s.buildByTreatments(Evidence{Banned: avoided}, quantities, others, monotone, maxWork).finish())
				}
			}
			for order, network := range networks {
				person, least := network.Cheapest(lp.NewVector(prices), banned)
				if person == nil || least.Cmp(want) != 0 || price(person).Cmp(want) != 0 || s.Check(Mixture{Type: person}) != nil {
					t.Fatalf("%s, order %d: got %v at %v, want %v", name, order, person, least, want)
				}
				if best := network.NewPricer().Best(floats); price(best).Cmp(want) != 0 {
					t.Fatalf("%s, order %d: the pricer found %v at %v, want %v", name, order, best, price(best), want)
				}
			}
		}
	}
}

func TestLevelsAreNamedByLabelAndComparedByOrder(t *testing.T) {
	s := newSpace(t, nil, []Variable{
		{Variable: table.Variable{Name: "X", Levels: []string{"placebo", "low", "high"}}},
		{Variable: table.Variable{Name: "Y", Levels: []string{"2", "1"}}, Parents: []string{"X"}},
		{Variable: table.Variable{Name: "D", Levels: []string{"-5", "10", "12.5"}}},
	})
	person := Type{1, 0, 1, 0, 2} // takes low; has Y = 1 only then; D is 12.5
	for text, want := range map[string]string{
		`P(X="low")`: "1", `P(X=1)`: "1", `P(X > "high")`: "0", `E[X]`: "1",
		`P(Y=1)`: "1", `P(Y(X="high")=2)`: "1", `E[Y] - E[Y(X=0)]`: "1", `P(Y > Y(X=0))`: "1",
		`E[D]`: "25/2", `P(D >= 11)`: "1", `P(-5 < D)`: "1", `E[min(D, 3)]`: "3", `E[Y(X=ifelse(D > 10, 2, 1))]`: "0",
	} {
		ratio, err := s.Question(parse(t, text))
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := ratio.Numerator[0].Exact(person).RatString(); got != want {
			t.Errorf("%s is %s, want %s", text, got, want)
		}
	}
}

func TestExpandKeepsEachSplit(t *testing.T) {
	m := Mixture{Type: Type{Free, 1, Free, 0, 1}, Splits: [][]*big.Rat{{big.NewRat(1, 3), big.NewRat(2, 3)}, {big.NewRat(3, 4), big.NewRat(1, 4)}}}
	types, shares := m.Expand()
	for i, slot := range []int{0, 2} {
		treated := new(big.Rat)
		for j, person := range types {
			treated.Add(treated, new(big.Rat).Mul(shares[j], big.NewRat(int64(person[slot]), 1)))
		}
		if treated.Cmp(m.Splits[i][1]) != 0 {
			t.Errorf("slot %d: %v are treated, want %v", slot, treated, m.Splits[i][1])
		}
	}
}
