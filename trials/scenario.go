package trials

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds"
	"github.com/ivbounds/ivbounds/scm"
)

// A Violation is a way in which assignment fails to be an instrument.
type Violation string

// The violations.
const (
	// NoViolation means that assignment is a valid instrument.
	NoViolation Violation = ""
	// DirectEffect means that assignment acts on the outcome other than through the treatment.
	DirectEffect Violation = "direct-effect"
	// ConfoundedAssignment means that assignment shares a cause with the outcome.
	ConfoundedAssignment Violation = "confounded-assignment"
)

// A Scenario is a built-in trial. Its model file is the example of the same name.
type Scenario struct {
	Name, About string
	Violation   Violation
	Trial
}

// ScenarioNames lists the built-in scenarios.
func ScenarioNames() []string {
	return []string{
		"one-sided", "two-sided", "defiers", "weak-instrument", "rare-events", "multi-arm", "ordinal", "feedback",
		string(DirectEffect), string(ConfoundedAssignment),
	}
}

// Scenarios returns all the built-in scenarios.
func Scenarios() ([]Scenario, error) {
	var scenarios []Scenario
	for _, name := range ScenarioNames() {
		s, err := ScenarioNamed(name)
		if err != nil {
			return nil, err
		}
		scenarios = append(scenarios, s)
	}
	return scenarios, nil
}

// ScenarioNamed returns one built-in scenario.
func ScenarioNamed(name string) (Scenario, error) {
	if !slices.Contains(ScenarioNames(), name) {
		return Scenario{}, fmt.Errorf("there is no scenario %q; the scenarios are %s", name, strings.Join(ScenarioNames(), ", "))
	}
	example, err := ivbounds.FindExample(name + ".scm")
	if err != nil {
		return Scenario{}, err
	}
	s := Scenario{Name: name, About: example.About, Trial: Trial{Z: "Z", X: "X", Y: "Y"}}
	if v := Violation(name); v == DirectEffect || v == ConfoundedAssignment {
		s.Violation = v
	}
	s.Model, err = scm.Parse(name, []byte(example.Text))
	return s, err
}
