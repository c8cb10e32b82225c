package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ivbounds/ivbounds"
	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/input"
	"github.com/ivbounds/ivbounds/scm"
	"github.com/ivbounds/ivbounds/table"
)

func init() { register("graph", newGraphCommand) }

func newGraphCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "graph",
		Short: "Say what a causal diagram implies",
		Long: `Say what a causal diagram implies. MODEL is dagitty text, such as
dag { Z -> X -> Y; X <-> Y }, a full model (.scm), or the name of a
built-in one from "ivbounds example".`,
		Example: `  ivbounds graph adjust back-door`,
	}
	cmd.AddCommand(newSeparatedCommand(), newImplicationsCommand(), newAdjustCommand(), newInstrumentsCommand(),
		newIdentifyCommand(), newCounterfactualsCommand(), newDrawCommand())
	return cmd
}

// A modelFile is the text of a diagram or of a full model.
type modelFile struct {
	name string
	text []byte
}

// readModelFile reads a file, standard input or, if there is no such file, the
// built-in diagram or model of that name.
func readModelFile(cmd *cobra.Command, path string) (modelFile, error) {
	name, text, err := readModelText(cmd, path)
	if err != nil && extension(path) == "" {
		if example, missing := ivbounds.FindExample(path + ".dag"); missing == nil {
			return modelFile{path, []byte(example.Text)}, nil
		}
		if _, missing := os.Stat(path); errors.Is(missing, fs.ErrNotExist) && path != "-" {
			err = fmt.Errorf(`there is no file, built-in diagram or built-in model called %s; "ivbounds example" lists the built-in ones`, path)
		}
	}
	if len(text) > scm.MaxFileSize {
		err = fmt.Errorf("%s is larger than %d MB, the limit for a model or a diagram", name, scm.MaxFileSize>>20)
	}
	return modelFile{name, text}, err
}

// isDiagram goes by the file's extension, and otherwise by the braces and
// arrows that only a diagram has.
func (f modelFile) isDiagram() bool {
	if ext := extension(f.name); ext == "dag" || ext == "scm" {
		return ext == "dag"
	}
	for line := range bytes.Lines(f.text) {
		if code, _, _ := bytes.Cut(line, []byte("#")); bytes.ContainsRune(code, '{') || bytes.Contains(code, []byte("->")) {
			return true
		}
	}
	return false
}

func (f modelFile) diagram() (*dag.Graph, error) {
	if f.isDiagram() {
		return dag.Parse(f.name, f.text)
	}
	model, err := scm.Parse(f.name, f.text)
	if err != nil {
		return nil, err
	}
	return model.Diagram()
}

// readDiagram reads a diagram, or the diagram of a full model.
func readDiagram(cmd *cobra.Command, path string) (*dag.Graph, error) {
	file, err := readModelFile(cmd, path)
	if err != nil {
		return nil, err
	}
	return file.diagram()
}

// loadJoint reads the data on a diagram's measured variables.
func loadJoint(cmd *cobra.Command, flags *jointFlags, diagramPath string, g *dag.Graph) (*input.JointData, []table.Note, error) {
	if diagramPath == "-" && flags.path == "-" {
		return nil, nil, usagef("the diagram and --data cannot both be standard input; put one in a file")
	}
	var variables []input.JointVariable
	for _, name := range g.Observed() {
		node, _ := g.Node(name)
		variables = append(variables, input.JointVariable{Name: name, Size: node.Levels})
	}
	data, err := flags.load(cmd, variables)
	if err != nil {
		return nil, nil, err
	}
	return data, append([]table.Note{}, data.Notes...), nil
}

// splitVariables splits lists at the commas that are outside brackets and
// quotes. A list that is itself a variable's name stays whole.
func splitVariables(g *dag.Graph, lists ...string) []string {
	items := []string{}
	add := func(item string) {
		item = strings.TrimSpace(item)
		if _, ok := g.Node(strings.Trim(item, "\"`")); ok {
			item = strings.Trim(item, "\"`")
		}
		if item != "" {
			items = append(items, item)
		}
	}
	for _, list := range lists {
		if _, ok := g.Node(list); ok {
			items = append(items, list)
			continue
		}
		start, depth, quoted := 0, 0, false
		for i, r := range list {
			switch {
			case r == '"' || r == '`':
				quoted = !quoted
			case quoted:
			case r == '(':
				depth++
			case r == ')':
				depth--
			case r == ',' && depth == 0:
				add(list[start:i])
				start = i + 1
			}
		}
		add(list[start:])
	}
	return items
}

func parseTerms(g *dag.Graph, texts []string) ([]dag.Term, error) {
	terms := make([]dag.Term, len(texts))
	for i, text := range texts {
		var err error
		if terms[i], err = g.ParseTerm(text); err != nil {
			return nil, err
		}
	}
	return terms, nil
}

// effectFlags name an effect in a diagram.
type effectFlags struct{ x, y, given []string }

func addEffectFlags(cmd *cobra.Command) *effectFlags {
	f := &effectFlags{}
	cmd.Flags().StringArrayVar(&f.x, "x", nil, "the treatment, or several with commas (default the diagram's exposure)")
	cmd.Flags().StringArrayVar(&f.y, "y", nil, "the outcome, or several with commas (default the diagram's outcome)")
	return f
}

// read reads the diagram, and the effect in it that the flags or its marks name.
func (f *effectFlags) read(cmd *cobra.Command, path string) (*dag.Graph, dag.Effect, error) {
	g, err := readDiagram(cmd, path)
	if err != nil {
		return nil, dag.Effect{}, err
	}
	e, err := f.effect(g)
	return g, e, err
}

func (f *effectFlags) effect(g *dag.Graph) (dag.Effect, error) {
	e := dag.Effect{Treatments: splitVariables(g, f.x...), Outcomes: splitVariables(g, f.y...), Given: splitVariables(g, f.given...)}
	if f.x == nil {
		e.Treatments = g.Exposures()
	}
	if f.y == nil {
		e.Outcomes = g.Outcomes()
	}
	if len(e.Treatments) == 0 || len(e.Outcomes) == 0 {
		return e, usagef("name the treatment with --x and the outcome with --y, or mark them [exposure] and [outcome] in the diagram")
	}
	return e, nil
}

// addLimitFlag adds --limit, and returns what checks it.
func addLimitFlag(cmd *cobra.Command, what string) func() (int, error) {
	const most = 1_000_000
	limit := cmd.Flags().Int("limit", 1000, "list at most this many "+what)
	return func() (int, error) {
		if *limit < 1 || *limit > most {
			return 0, usagef("--limit must be from 1 to %d", most)
		}
		return *limit, nil
	}
}
