package response

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/table"
)

func TestNetworksOfExceptionsFindTheCheapestType(t *testing.T) {
	arms := []table.Variable{table.Numbered("Z", 3)}
	plain := []Variable{responder("X", 3, "Z"), responder("Y", 2, "X")}
	direct := []Variable{responder("X", 2, "Z"), responder("Y", 2, "Z", "X")}
	const (
		defiers  = "P(!(X(Z=1) >= X(Z=0) && X(Z=2) >= X(Z=1))) <= 0.1"
		affected = "P(!(Y(Z=1,X=0) = Y(Z=0,X=0) && Y(Z=2,X=0) = Y(Z=1,X=0) && Y(Z=1,X=1) = Y(Z=0,X=1) && Y(Z=2,X=1) = Y(Z=1,X=1))) <= 0.1"
	)
	for name, s := range map[string]*Space{
		"defiers":              newSpace(t, arms, plain, defiers),
		"defiers and response": newSpace(t, arms, plain, defiers, "Y(X=1) >= Y(X=0)"),
		"direct effect":        newSpace(t, arms, direct, affected),
		"direct and monotone":  newSpace(t, arms, direct, affected, "X(Z=1) >= X(Z=0) && X(Z=2) >= X(Z=1)"),
	} {
		checkExceptions(t, name, s, "E[Y(X=1) - 2*Y(X=0) + (Y(X=1) > Y(X=0)) | X=1]")
		checkExceptions(t, name+", for compliers", s, "E[Y(X=1) - Y(X=0) | X(Z=0)=0, X(Z=2)=1]")
	}
}

func checkExceptions(t *testing.T, name string, s *Space, question string) {
	t.Helper()
	ratio, err := s.Question(parse(t, question))
	if err != nil {
		t.Fatal(err)
	}
	quantities := []Quantity{ratio.Numerator[0], ratio.Denominator[0]}
	for _, limit := range s.Limits() {
		quantities = append(quantities, limit.Excess[0].Unwanted())
	}
	network, err := s.Network(quantities...)
	if err != nil || len(s.subspaces(quantities)) < 2 {
		t.Fatalf("%s: the exceptions were not recognised (%v)", name, err)
	}
	random, cells := rand.New(rand.NewPCG(1, 2)), s.model.shape.Cells()
	for range 8 {
		prices := make([]*big.Rat, cells+len(quantities))
		for i := range prices {
			prices[i] = big.NewRat(random.Int64N(41)-20, 7)
		}
		prices[len(prices)-1] = big.NewRat(random.Int64N(30), 7)
		price := func(person Type) *big.Rat {
			sum := new(big.Rat)
			for z := range s.model.shape.Arms {
				sum.Add(sum, prices[s.model.cell(person, z)])
			}
			for k, q := range quantities {
				sum.Add(sum, new(big.Rat).Mul(prices[cells+k], q.Exact(person)))
			}
			return sum
		}
		var want *big.Rat
		for person := range s.Types() {
			if p := price(person); want == nil || p.Cmp(want) < 0 {
				want = p
			}
		}
		person, least := network.Cheapest(lp.NewVector(prices), nil)
		if least.Cmp(want) != 0 || price(person).Cmp(want) != 0 || s.Check(Mixture{Type: person}) != nil {
			t.Fatalf("%s: got %v at %v, want %v", name, person, least, want)
		}
	}
}
