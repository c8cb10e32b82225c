package effect

import (
	"context"
	"errors"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// Query answers a question, such as "E[Y(X=1)] - E[Y(X=0)]", from a diagram and the
// joint distribution of its measured variables. Nothing is assumed of missing values,
// beyond what the diagram says of the variables that are recorded.
func Query(ctx context.Context, g *dag.Graph, data *table.Joint, text string, options Options) (*Result, error) {
	s, question, err := newDiagramStudy(g, data, text, options)
	if err != nil {
		return nil, err
	}
	return s.Analyze(ctx, question)
}

// newDiagramStudy returns the study of one question, since that decides which of the
// diagram's variables matter, and what the named assumptions mean.
func newDiagramStudy(g *dag.Graph, data *table.Joint, text string, options Options) (*Study, query.Expr, error) {
	options, err := options.withDefaults()
	if err != nil {
		return nil, nil, err
	}
	s := &Study{options: options, diagram: g, joint: data, notes: new(table.Notes)}
	for _, sample := range s.samples() {
		if sample == nil {
			return nil, nil, errors.New("there are no data")
		}
		if err := sample.Check(); err != nil {
			return nil, nil, err
		}
	}
	variables, err := s.problem().Variables()
	if err != nil {
		return nil, nil, err
	}
	words, err := diagramVocabulary(withAllMeasured(g), variables, text)
	if err != nil {
		return nil, nil, err
	}
	if s.assumed, err = words.assumptions(options.Assume); err != nil {
		return nil, nil, err
	}
	s.trial = s.asTrial(words.question)
	if s.trial != nil {
		// The report gives the formula, if there is one, although the program answers.
		_ = s.identify(words.question)
	}
	return s, words.question, nil
}

// withAllMeasured returns a diagram in which every variable with known levels is
// measured. Named assumptions are about the population, whatever the data record.
func withAllMeasured(g *dag.Graph) *dag.Graph {
	return withNodes(g, func(n *dag.Node) { n.Latent, n.Selected = n.Latent && !n.Selected && n.Levels == 0, false })
}

// withNodes returns a diagram with the same edges, and each node's marks changed.
func withNodes(g *dag.Graph, change func(*dag.Node)) *dag.Graph {
	nodes := g.Nodes()
	for i := range nodes {
		change(&nodes[i])
	}
	if slices.Equal(nodes, g.Nodes()) {
		return g
	}
	changed, _ := dag.New(nodes, g.Edges()) // these edges made a diagram before
	return changed
}

// derivation says how the last question was answered.
func (s *Study) derivation(checks []Check) *Derivation {
	d := &Derivation{Diagram: s.diagram.String(), Files: s.joint.Account.OrEmpty().Files}
	if s.estimand != nil {
		s.estimand.describe(d)
	}
	s.answered.describe(d)
	for _, e := range s.options.Experiments {
		d.Experiments = append(d.Experiments, StoredExperiment{e.Set, e.Data.Data(s.options.Certificate || len(e.Data.Rows) <= maxListedCells)})
	}
	for _, c := range checks {
		if d.Program != nil && c.Name != IndependenceCheck && !c.Holds && c.PValue.Exists() {
			d.Program.PValue = new(float64(c.PValue))
		}
	}
	return d
}

func (s *Study) noteDerivation(d *Derivation) {
	if d.Program != nil && d.Program.Relaxed != "" {
		s.notes.Addf("relaxed", "The bounds are outer because %s.", d.Program.Relaxed)
	}
	if d.Search != nil && d.Search.Rounded {
		s.notes.Addf("rounded", "The probabilities fit the diagram only to within their rounding, so the bounds are those of the best fit.")
	}
	if d.Search != nil && len(incompleteAmong(s.joint, d.Search.Variables)) > 0 {
		s.notes.Addf("missing-values", "Some values are missing. The bounds assume nothing of them but what the diagram says.")
	} else if s.estimand != nil {
		s.estimand.noteGaps()
	}
	for _, e := range s.options.Experiments {
		s.notes.Add(e.Data.Account.OrEmpty().Notes...)
	}
}

// checkIndependencies returns a check if counts reject an independence that the diagram
// implies, and otherwise nil. Larger diagrams are left to [dag.TestIndependencies].
func (s *Study) checkIndependencies() *Check {
	const maxVariables, maxTests = 30, 50
	if s.joint.Participants == 0 || s.joint.Design.Cluster != "" || s.joint.Design.Weighted() ||
		s.options.Interval == NoInterval || len(s.joint.Variables) > maxVariables {
		return nil
	}
	// A second test of the same diagram would double the false alarms, so it only explains a rejection.
	if p, ok := s.answered.(*polynomialSolver); ok && p.passes(s.diagram) {
		return nil
	}
	claims, _, err := s.diagram.Implications(maxTests)
	if err != nil {
		return nil
	}
	tests, _ := dag.TestIndependencies(claims, s.joint, s.options.Alpha) // the columns and the level are checked
	i := slices.IndexFunc(tests, func(t dag.Test) bool { return t.Rejected })
	if i < 0 {
		return nil
	}
	p := *tests[i].Adjusted
	s.notes.Addf(DiagramRejected, "The data reject %v, which the diagram implies (Holm's p = %.2g).", claims[i], p)
	return &Check{Name: IndependenceCheck, Assumed: true, PValue: bounds.Number(p), Alpha: s.options.Alpha, Rejected: true, Violated: []Inequality{}}
}
