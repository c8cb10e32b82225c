package effect

import (
	"math/big"

	"github.com/ivbounds/ivbounds/table"
)

// An Answer is the result of [Query]. Its JSON is the report of "ivbounds query".
type Answer struct {
	Schema int `json:"schema"`
	// Diagram is dagitty text.
	Diagram     string     `json:"diagram"`
	Data        JointData  `json:"data"`
	Assumptions []string   `json:"assumptions"`
	Bounds      []Entry    `json:"bounds"`
	Identified  bool       `json:"identified"`
	Formulas    []Equation `json:"formulas,omitempty"`
	// EmptyStrata lists those that the formulas need and that have nobody in them.
	EmptyStrata []string `json:"empty_strata,omitempty"`
	// Program is set if the entry comes from a linear program, and not from the formulas.
	Program *Program `json:"program,omitempty"`
	Notes   []Note   `json:"notes"`
}

// The codes of the notes that a reader of an answer must not miss.
const (
	DiagramRejected = "diagram-rejected" // the data reject an independence that the diagram implies
	EmptyStratum    = "empty-stratum"    // a formula needs a stratum with nobody in it
)

// An Equation is a formula, written out.
type Equation struct {
	Text  string `json:"text"`
	LaTeX string `json:"latex"`
}

// A Program describes the linear program behind an answer.
type Program struct {
	Inputs []string `json:"inputs"`
	Block  []string `json:"block"`
	// Strata are the further inputs, each joint level of which is a population of its own.
	Strata []string `json:"strata,omitempty"`
	// Relaxed says why the bounds are outer ones. It is empty if they are sharp.
	Relaxed string `json:"relaxed,omitempty"`
	// SetAside lists the measured variables that were treated as latent.
	SetAside []string `json:"set_aside,omitempty"`
	// PValue tests the program's model and assumptions, if counts do not fit them exactly.
	PValue *float64 `json:"p_value,omitempty"`
}

// JointData are the data of an answer.
type JointData struct {
	// Participants counts those analysed, and Missing those of them who lack a
	// value. Excluded counts those left out. All are 0 for probabilities.
	Participants int64            `json:"participants"`
	Excluded     int64            `json:"excluded"`
	Missing      int64            `json:"missing"`
	Variables    []table.Variable `json:"variables"`
	// Cells is there for up to [MaxListedCells], and with a certificate.
	Cells []JointCell `json:"cells,omitempty"`
}

// MaxListedCells is the most cells that an answer lists without a certificate.
const MaxListedCells = 4096

// A JointCell is a combination of levels, with its count N or its probability P.
type JointCell struct {
	// Levels has a label for each variable, or nil where it is missing.
	Levels []*string `json:"levels"`
	N      int64     `json:"n,omitempty"`
	P      *big.Rat  `json:"p,omitempty"`
}

func describe(data *table.Joint, withCells bool) JointData {
	d := JointData{Participants: data.Participants, Variables: data.Variables}
	for _, row := range data.Rows {
		cell, complete := JointCell{P: row.Weight}, true
		if data.Participants > 0 {
			cell = JointCell{N: row.Weight.Num().Int64()}
		}
		for i, level := range row.Levels {
			var label *string
			if level == table.Missing {
				complete = false
			} else {
				label = &data.Variables[i].Levels[level]
			}
			if withCells {
				cell.Levels = append(cell.Levels, label)
			}
		}
		if !complete {
			d.Missing += cell.N
		}
		if withCells {
			d.Cells = append(d.Cells, cell)
		}
	}
	return d
}
