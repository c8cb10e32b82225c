package effect

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/table"
)

// rebuildDiagram sets the study up to answer in the way that the result says it did.
func (v *Verifier) rebuildDiagram(options Options) error {
	r := v.result
	switch {
	case len(r.Bounds) != 1:
		return fmt.Errorf("it has %d entries, and a query has one", len(r.Bounds))
	case len(r.Data.Cells) == 0:
		return ErrNoCertificate
	case r.Bounds[0].Target != "query" || r.Bounds[0].Verdict != nil || r.Bounds[0].Binding != nil:
		return errors.New("its entry is not that of a query")
	}
	g, err := dag.Parse("its diagram", []byte(r.Diagram))
	if err != nil {
		return err
	}
	data, err := r.Data.Joint()
	if err != nil {
		return fmt.Errorf("data: %w", err)
	}
	if r.Revision == 0 && r.Program != nil && r.Notes.Has("missing-input") {
		keepThoseWith(data, slices.Concat(r.Program.Inputs, r.Program.Strata))
	}
	if r.Revision == 0 {
		// Such reports took no account of a latent variable's levels.
		g = withNodes(g, func(n *dag.Node) {
			if n.Latent {
				n.Levels = 0
			}
		})
	}
	for _, stored := range r.Experiments {
		e := Experiment{Set: stored.Set}
		if e.Data, err = stored.Data.Joint(); err != nil {
			return fmt.Errorf("experiments: %w", err)
		}
		options.Experiments = append(options.Experiments, e)
	}
	if r.Search != nil {
		options.Effort = r.Search.Effort
	}
	if v.Study, v.question, err = newDiagramStudy(g, data, r.Bounds[0].Query, options); err != nil {
		return err
	}
	if v.Study.answered, err = v.claimedSolver(); err != nil {
		return err
	}
	return v.confirmDerivation()
}

// keepThoseWith drops the rows that lack any of some variables. Reports with no
// revision did so for their inputs, and said that the bounds were for the rest.
func keepThoseWith(data *table.Joint, names []string) {
	columns, _ := table.Columns(data.Variables, names) // a name that is no column fails later
	data.Rows = slices.DeleteFunc(data.Rows, func(row table.JointRow) bool {
		lacks := slices.ContainsFunc(columns, func(column int) bool { return row.Levels[column] == table.Missing })
		if lacks && data.Participants > 0 {
			data.Participants -= row.Weight.Num().Int64()
		}
		return lacks
	})
}

func (v *Verifier) claimedSolver() (solver, error) {
	s, claimed := v.Study, v.result.Program
	unidentified := s.identify(v.question)
	switch {
	case claimed == nil && v.result.Search != nil:
		return v.provedPolynomial()
	case claimed == nil && unidentified != nil:
		return nil, fmt.Errorf("it has no program, and its query gives no estimate: %w", unidentified)
	case claimed == nil:
		return s.estimand, nil
	case s.trial != nil && sameProgram(s.trial.description, *claimed):
		return s.trial, nil
	}
	r, err := s.reduce(v.question, claimed.SetAside, claimed.Strata)
	if err != nil {
		return nil, err
	}
	return r.linearSolver, nil
}

// provedPolynomial checks the entry's certificate at once, since all that is said of the search comes from it.
func (v *Verifier) provedPolynomial() (solver, error) {
	p, err := v.Study.newPolynomial(v.question)
	if err != nil {
		return nil, err
	}
	if err := p.read(v.question, v.result.Bounds[0]); err != nil {
		return nil, fmt.Errorf("bounds[0]: %w", err)
	}
	// That the work ran out cannot be proved, and claims nothing.
	p.result.Stopped = v.result.Search.Stopped
	return p, nil
}

// sameProgram compares all but the wording of a relaxation, and the p-value.
func sameProgram(a, b Program) bool {
	return slices.Equal(a.Inputs, b.Inputs) && slices.Equal(a.Block, b.Block) && slices.Equal(a.Strata, b.Strata) &&
		slices.Equal(a.SetAside, b.SetAside)
}

func (v *Verifier) confirmDerivation() error {
	claimed, actual := v.result.Derivation, v.Study.derivation(v.result.Checks)
	// A later revision may identify what an earlier one could only bound.
	unclaimed := !v.Current() && !claimed.Identified && claimed.Program != nil && len(claimed.Formulas)+len(claimed.EmptyStrata) == 0
	switch {
	case unclaimed:
	case claimed.Identified != actual.Identified:
		return fmt.Errorf("identified should be %v", actual.Identified)
	case !slices.Equal(claimed.Formulas, actual.Formulas):
		return errors.New("its formulas are not those of its diagram")
	case !slices.Equal(claimed.EmptyStrata, actual.EmptyStrata):
		return errors.New("its empty strata are not those of its data")
	case !reflect.DeepEqual(claimed.Search, actual.Search):
		return errors.New("its search is not that of its diagram and certificate")
	case claimed.Search == nil && v.result.Bounds[0].Inner != nil:
		return errors.New("its inner values have no witnesses")
	case !slices.EqualFunc(claimed.Experiments, actual.Experiments, func(a, b StoredExperiment) bool {
		return a.Data.Participants == b.Data.Participants && a.Data.Missing == b.Data.Missing
	}):
		return errors.New("an experiment's totals are not those of its cells")
	}
	if claimed.Program == nil {
		return nil
	}
	got, want := *claimed.Program, *actual.Program
	switch {
	case !sameProgram(got, want), got.Relaxed != "" && want.Relaxed == "", v.Current() && got.Relaxed != want.Relaxed:
		return errors.New("its program is not that of its diagram and query")
	case v.Current() && ((got.PValue == nil) != (want.PValue == nil) || got.PValue != nil && *got.PValue != *want.PValue):
		return errors.New("its program's p-value is not that of its check")
	case got.PValue != nil && !(*got.PValue >= 0 && *got.PValue <= 1):
		return fmt.Errorf("its p-value, %v, is not between 0 and 1", *got.PValue)
	}
	return nil
}
