package trials

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/scm"
	"github.com/ivbounds/ivbounds/table"
)

// An anatomy is a trial's model taken apart into response types, which shows
// whether its assignment is an instrument.
type anatomy struct {
	population *table.Table
	// types have an outcome for each arm and treatment, and in Arms their joint probability with each arm.
	types []Type
	// violations are the ways in which assignment is not an instrument.
	violations []Violation
	// sampled is set if StandInSize people stand in for a continuous population.
	sampled bool
}

// anatomy finds the joint distribution of the arm and all the responses.
// An outcome with two levels is relabelled 0 and 1, as an analysis scores it.
func (t Trial) anatomy() (anatomy, error) {
	a, err := t.exactAnatomy()
	if errors.Is(err, scm.ErrContinuous) {
		a, err = t.sampledAnatomy()
	}
	if err != nil {
		return anatomy{}, err
	}
	if len(a.population.Y.Levels) == 2 {
		a.population.Y.Levels = []string{"0", "1"}
	}
	a.violations = a.findViolations()
	return a, nil
}

func (t Trial) exactAnatomy() (anatomy, error) {
	population, err := t.Population()
	if err != nil {
		return anatomy{}, err
	}
	if err := checkStudy(population, nil); err != nil {
		return anatomy{}, err
	}
	z, x, y, shape := population.Z.Name, population.X.Name, population.Y.Name, population.Shape()
	seen, err := t.Model.Distribution(scm.Names(z, x)...)
	if err != nil {
		return anatomy{}, err
	}
	arms, treatments := withValues(t.Model.Levels(z), seen, 0), withValues(t.Model.Levels(x), seen, 1)
	takes, responds := responsesOf([3]string{z, x, y}, arms, treatments)
	outcomes, err := t.Model.Distribution(slices.Concat(takes, responds, scm.Names(z))...)
	if err != nil {
		return anatomy{}, err
	}
	roles := slices.Concat(slices.Repeat([]table.Variable{population.X}, len(takes)), slices.Repeat([]table.Variable{population.Y}, len(responds)), []table.Variable{population.Z})
	a := anatomy{population: population}
	var previous []int
	for _, o := range outcomes { // in order, so that those of one type are together
		levels := make([]int, len(roles))
		for i, role := range roles {
			if levels[i] = slices.Index(role.Levels, labelled("", o.Values[i:i+1]).Levels[0]); levels[i] < 0 {
				return anatomy{}, fmt.Errorf("%s would be %s for some people in another arm, a level that the trial never shows", role.Name, o.Values[i].RatString())
			}
		}
		arm, responses := levels[len(levels)-1], levels[:len(levels)-1]
		if !slices.Equal(responses, previous) {
			a.types = append(a.types, Type{Weight: new(big.Rat), Takes: responses[:shape.Arms], Responds: responses[shape.Arms:], Arms: slices.Repeat([]*big.Rat{new(big.Rat)}, shape.Arms)})
		}
		last := &a.types[len(a.types)-1]
		last.Weight.Add(last.Weight, o.Probability)
		last.Arms[arm], previous = o.Probability, responses
	}
	return a, nil
}

// responsesOf lists X(z) for each arm, and Y(z, x) for each arm and treatment.
func responsesOf(names [3]string, arms, treatments []*big.Rat) (takes, responds []query.Expr) {
	z, x, y := names[0], names[1], names[2]
	for _, arm := range arms {
		assign := query.Setting{Name: z, Value: query.Number{Value: arm}}
		takes = append(takes, query.Var{Name: x, Do: []query.Setting{assign}})
		for _, treatment := range treatments {
			responds = append(responds, query.Var{Name: y, Do: []query.Setting{assign, {Name: x, Value: query.Number{Value: treatment}}}})
		}
	}
	return takes, responds
}

// armShares returns each arm's weight in a population.
func armShares(population *table.Table) []*big.Rat {
	shares := slices.Repeat([]*big.Rat{new(big.Rat)}, population.Shape().Arms)
	for _, arm := range population.Samples() {
		shares[arm.Z] = arm.Total
	}
	return shares
}

func (a anatomy) findViolations() []Violation {
	var found []Violation
	arms := armShares(a.population)
	if slices.ContainsFunc(a.types, func(t Type) bool { return t.direct(a.population.Shape()) }) {
		found = append(found, DirectEffect)
	}
	if slices.ContainsFunc(a.types, func(t Type) bool {
		return !slices.EqualFunc(t.Arms, arms, func(joint, arm *big.Rat) bool { return joint.Cmp(product(arm, t.Weight)) == 0 })
	}) {
		found = append(found, ConfoundedAssignment)
	}
	return found
}

// direct reports whether the type's outcomes differ between arms.
func (t Type) direct(shape table.Shape) bool {
	return !slices.Equal(t.Responds[shape.Treatments:], t.Responds[:len(t.Responds)-shape.Treatments])
}

func (t Type) defies() bool { return !slices.IsSorted(t.Takes) }

func (a anatomy) hasDefiers() bool { return slices.ContainsFunc(a.types, Type.defies) }

// essentials returns the types without allocations that only repeat the trial's, which are slow to evaluate.
func (a anatomy) essentials() []Type {
	types := slices.Clone(a.types)
	if !slices.Contains(a.violations, ConfoundedAssignment) {
		for i := range types {
			types[i].Arms = nil
		}
	}
	return types
}

// A world is a model whose Z, X and Y are the positions of a table's levels, as from [FromTypes].
type world struct {
	model  *scm.Model
	labels *table.Table
}

func newWorld(labels *table.Table, types []Type) (world, error) {
	trial, err := FromTypes(labels.Shape(), armShares(labels), types)
	return world{trial.Model, labels}, err
}

// value evaluates a query about the table, exactly.
func (w world) value(ctx context.Context, e query.Expr) (*big.Rat, error) {
	answer, err := w.model.Evaluate(ctx, w.translate(e), scm.Options{})
	if err == nil && answer.Exact == nil {
		err = fmt.Errorf("%v has no exact value in the model", e)
	}
	return answer.Exact, err
}

// keeps reports whether an assumption, about everyone or about the population, is true.
func (w world) keeps(ctx context.Context, assumption query.Expr) (bool, error) {
	if b, ok := assumption.(query.Binary); ok && b.Op == query.And {
		if left, err := w.keeps(ctx, b.Left); !left || err != nil {
			return false, err
		}
		return w.keeps(ctx, b.Right)
	}
	truth := query.Expr(query.Expect{Probability: true, Of: assumption})
	for e := range query.Walk(assumption) {
		if _, isLimit := e.(query.Expect); isLimit {
			truth = assumption
		}
	}
	value, err := w.value(ctx, truth)
	return err == nil && complement(value).Sign() == 0, err
}

// reproduces reports whether the model's own table is exactly that of the labels.
func (w world) reproduces() (bool, error) {
	outcomes, err := w.model.Distribution(scm.Names("Z", "X", "Y")...)
	if err != nil {
		return false, err
	}
	// Both tables sum to 1, so the cells that the model fills are enough.
	return !slices.ContainsFunc(outcomes, func(o scm.Outcome) bool {
		at := func(i int) int { return int(o.Values[i].Num().Int64()) }
		return w.labels.Weight(table.Cell{Z: at(0), X: at(1), Y: at(2)}).Cmp(o.Probability) != 0
	}), nil
}

// translate rewrites a query about the table's labels as one about their positions.
func (w world) translate(e query.Expr) query.Expr {
	switch e := e.(type) {
	case query.Var:
		e.Do = w.translateSettings(e.Do)
		values, positions := w.coding(e.Name)
		return recode(e, positions, values)
	case query.Unary:
		return query.Unary{Op: e.Op, Operand: w.translate(e.Operand)}
	case query.Binary:
		return query.Binary{Op: e.Op, Left: w.translate(e.Left), Right: w.translate(e.Right)}
	case query.Call:
		args := make([]query.Expr, len(e.Args))
		for i, arg := range e.Args {
			args[i] = w.translate(arg)
		}
		return query.Call{Func: e.Func, Args: args}
	case query.Expect:
		return query.Expect{Probability: e.Probability, Of: w.translate(e.Of), Given: w.translate(e.Given), Do: w.translateSettings(e.Do)}
	}
	return e
}

func (w world) translateSettings(settings []query.Setting) []query.Setting {
	settings = slices.Clone(settings)
	for i, s := range settings {
		values, positions := w.coding(s.Name)
		settings[i].Value = recode(w.translate(s.Value), values, positions)
	}
	return settings
}

func (w world) coding(name string) (values, positions []*big.Rat) {
	values, _ = map[string]table.Variable{"Z": w.labels.Z, "X": w.labels.X, "Y": w.labels.Y}[name].Values()
	for i := range values {
		positions = append(positions, big.NewRat(int64(i), 1))
	}
	return values, positions
}

func sameNumber(a, b *big.Rat) bool { return a.Cmp(b) == 0 }

// recode returns an expression that is to[i] where e is from[i].
func recode(e query.Expr, from, to []*big.Rat) query.Expr {
	if slices.EqualFunc(from, to, sameNumber) {
		return e
	}
	result := query.Expr(query.Number{Value: to[0]})
	for i := 1; i < len(from); i++ {
		matches := query.Binary{Op: query.Equal, Left: e, Right: query.Number{Value: from[i]}}
		result = query.Call{Func: "ifelse", Args: []query.Expr{matches, query.Number{Value: to[i]}, result}}
	}
	return result
}
