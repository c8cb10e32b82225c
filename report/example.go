package report

import (
	"github.com/ivbounds/ivbounds"
	"github.com/ivbounds/ivbounds/report/page"
)

// Examples lists the built-in examples.
func Examples(examples []ivbounds.Example) *page.Document {
	list := page.Table{Columns: []string{"Name", "Kind", "About"}}
	for _, e := range examples {
		list.Add(e.Name, e.Kind, e.About)
	}
	return page.New("Built-in examples", list, page.Paragraphf("Print one with: ivbounds example NAME"))
}
