package response

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/table"
)

// ErrTooLarge is wrapped by errors about models with too many types to search.
var ErrTooLarge = errors.New("too many response types")

// maxSlots limits the length of a Type.
const maxSlots = table.MaxCells

// A Variable is a variable that responds to others.
type Variable struct {
	table.Variable
	// Parents name inputs and earlier variables of the block.
	Parents []string `json:"parents"`
}

// A Model has inputs, whose joint settings are the arms, feeding one block of
// variables that share a latent cause independent of the inputs.
//
// Its data are a [table.Table] in which Z is the joint level of the inputs, X
// the joint level of all the block's variables but the last, and Y the last.
// In a joint level, the last variable runs fastest.
type Model struct {
	variables []modelVariable // the inputs, then the block
	inputs    int
	shape     table.Shape
	levels    []int32 // of each slot
}

type modelVariable struct {
	Variable
	parents []int
	// A block variable has one slot for each joint level of its parents.
	firstSlot, slots int
}

// A Type lists, for each variable of the block in turn, its level at each
// joint level of its parents. In a trial that is X(z) for each arm, then Y(x)
// for each treatment. A position in the list is a slot.
type Type []int32

// NewModel returns the model with these inputs and this block, which is in
// causal order. With no inputs there is one arm.
func NewModel(inputs []table.Variable, block []Variable) (*Model, error) {
	if len(block) == 0 {
		return nil, errors.New("a model needs a variable that responds")
	}
	m := &Model{inputs: len(inputs), shape: table.Shape{Arms: 1, Treatments: 1, Outcomes: 1}}
	var all []Variable
	for _, input := range inputs {
		all = append(all, Variable{Variable: input})
	}
	cells := 1
	for i, v := range append(all, block...) {
		if _, taken := m.find(v.Name); taken || len(v.Levels) == 0 {
			return nil, fmt.Errorf("the variable %q needs a name of its own and at least one level", v.Name)
		}
		if cells *= len(v.Levels); cells > table.MaxCells {
			return nil, fmt.Errorf("%w: the variables have more than %d joint levels; merge levels", ErrTooLarge, table.MaxCells)
		}
		if i < m.inputs {
			m.shape.Arms *= len(v.Levels)
			m.variables = append(m.variables, modelVariable{Variable: v})
		} else if err := m.addResponder(v); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func (m *Model) addResponder(v Variable) error {
	added := modelVariable{Variable: v, firstSlot: len(m.levels), slots: 1}
	for _, name := range v.Parents {
		parent, ok := m.find(name)
		if !ok || slices.Contains(added.parents, parent) {
			return fmt.Errorf("%s's parent %q must come before it, and be listed once", v.Name, name)
		}
		added.parents = append(added.parents, parent)
		added.slots *= len(m.variables[parent].Levels)
	}
	if len(m.levels)+added.slots > maxSlots {
		return fmt.Errorf("%w: a type would list more than %d responses; merge levels", ErrTooLarge, maxSlots)
	}
	m.levels = append(m.levels, slices.Repeat([]int32{int32(len(v.Levels))}, added.slots)...)
	m.shape.Treatments, m.shape.Outcomes = m.shape.Treatments*m.shape.Outcomes, len(v.Levels)
	m.variables = append(m.variables, added)
	return nil
}

// Instrument returns the model Z → X → Y of a table, under those three names,
// but with T for Y if it is a time to an event.
// With directEffect, Y responds to Z as well.
func Instrument(t *table.Table, directEffect bool) (*Model, error) {
	z, x, y := t.Z, t.X, t.Y
	z.Name, x.Name, y.Name = "Z", "X", t.OutcomeName()
	causes := []string{"X"}
	if directEffect {
		causes = []string{"Z", "X"}
	}
	return NewModel([]table.Variable{z}, []Variable{{x, []string{"Z"}}, {y, causes}})
}

// Shape is the shape of the model's tables.
func (m *Model) Shape() table.Shape { return m.shape }

// Inputs returns the inputs, as given to [NewModel].
func (m *Model) Inputs() []table.Variable {
	inputs := make([]table.Variable, m.inputs)
	for i := range inputs {
		inputs[i] = m.variables[i].Variable.Variable
	}
	return inputs
}

// Block returns the variables that respond, as given to [NewModel].
func (m *Model) Block() []Variable {
	var block []Variable
	for _, v := range m.block() {
		block = append(block, v.Variable)
	}
	return block
}

func (m *Model) block() []modelVariable { return m.variables[m.inputs:] }

func (m *Model) find(name string) (int, bool) {
	i := slices.IndexFunc(m.variables, func(v modelVariable) bool { return v.Name == name })
	return i, i >= 0
}

func (m *Model) names() string {
	var names []string
	for _, v := range m.variables {
		names = append(names, v.Name)
	}
	return strings.Join(names, ", ")
}

// IsInstrument reports whether the model is a plain trial: a treatment that
// responds to the arm, and an outcome that responds to the treatment alone.
// Then slot z is X(z), and slot Arms+x is Y(x).
func (m *Model) IsInstrument() bool {
	block := m.block()
	return len(block) == 2 && len(block[0].parents) == m.inputs && slices.IsSorted(block[0].parents) &&
		len(block[1].parents) == 1 && block[1].parents[0] == m.inputs
}

// setArm sets the first levels to those of the inputs in an arm.
func (m *Model) setArm(levels []int, arm int) {
	for i := m.inputs - 1; i >= 0; i-- {
		n := len(m.variables[i].Levels)
		levels[i], arm = arm%n, arm/n
	}
}

// Cells appends, for each arm, the position in z, x, y order of the cell in
// which a person of this type is seen.
func (m *Model) Cells(cells []int, t Type) []int {
	if m.hasDirectEffect() {
		for z, x := range t[:m.shape.Arms] {
			taken := z*m.shape.Treatments + int(x)
			cells = append(cells, taken*m.shape.Outcomes+int(t[m.shape.Arms+taken]))
		}
		return cells
	}
	if !m.IsInstrument() {
		for arm := range m.shape.Arms {
			cells = append(cells, m.cell(t, arm))
		}
		return cells
	}
	outcomes := t[m.shape.Arms:]
	for z, x := range t[:m.shape.Arms] {
		cells = append(cells, int(m.trialCell(int32(z), x, outcomes[x])))
	}
	return cells
}

// trialCell is the position of a plain trial's cell, in z, x, y order.
func (m *Model) trialCell(z, x, y int32) int32 {
	return (z*int32(m.shape.Treatments)+x)*int32(m.shape.Outcomes) + y
}

func (m *Model) cell(t Type, arm int) int {
	levels := make([]int, m.inputs, 16)
	m.setArm(levels, arm)
	cell := arm
	for _, v := range m.block() {
		setting := 0
		for _, parent := range v.parents {
			setting = setting*len(m.variables[parent].Levels) + levels[parent]
		}
		levels = append(levels, int(t[v.firstSlot+setting]))
		cell = cell*len(v.Levels) + levels[len(levels)-1]
	}
	return cell
}

// slotArms returns, for each slot, the only arm in which it can show, or -1 if
// several arms share it.
func (m *Model) slotArms() []int {
	arms := slices.Repeat([]int{-1}, len(m.levels))
	levels := make([]int, len(m.variables))
	for _, v := range m.block() {
		inputs := 0
		for _, parent := range v.parents {
			if parent < m.inputs {
				inputs++
			}
		}
		if inputs < m.inputs {
			continue
		}
		for slot := range v.slots {
			setting, arm := slot, 0
			for _, parent := range slices.Backward(v.parents) {
				n := len(m.variables[parent].Levels)
				levels[parent], setting = setting%n, setting/n
			}
			for i, input := range m.variables[:m.inputs] {
				arm = arm*len(input.Levels) + levels[i]
			}
			arms[v.firstSlot+slot] = arm
		}
	}
	return arms
}
