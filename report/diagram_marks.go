package report

import (
	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/report/page"
)

// Marks are the variables whose attributes bear on a result about a diagram.
type Marks struct {
	Adjusted   []string `json:"adjusted,omitempty"`
	Selected   []string `json:"selected,omitempty"`
	Unrecorded []string `json:"unrecorded,omitempty"`
}

// MarksOf returns a diagram's marks.
func MarksOf(g *dag.Graph) Marks { return Marks{g.Adjusted(), g.Selected(), g.Unrecorded()} }

// selectionNote says who is in the data, and then what follows for the result. It is empty without selection.
func (m Marks) selectionNote(consequence string) page.Notes {
	if len(m.Selected) == 0 {
		return nil
	}
	ones := make([]string, len(m.Selected))
	for i, name := range m.Selected {
		ones[i] = name + " = 1"
	}
	return page.Notes{page.Textf("The data hold only those with %s. %s", andList(ones), consequence)}
}

func (m Marks) identificationNotes(identifiable bool) page.Notes {
	notes := m.selectionNote("The question is about the whole population, unless that is one of its conditions.")
	if !identifiable && len(m.Unrecorded) > 0 {
		notes = append(notes, page.Textf("The verdict makes no use of the levels of the latent %s. Bounds do.", andList(m.Unrecorded)))
	}
	return notes
}
