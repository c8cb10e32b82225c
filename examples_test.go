package ivbounds_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/ivbounds/ivbounds"
)

func ExampleFindExample() {
	lipid, err := ivbounds.FindExample("lipid")
	if err != nil {
		panic(err)
	}
	fmt.Print(lipid.Text)
	// Output:
	// z,x,y,n
	// 0,0,0,158
	// 0,0,1,14
	// 0,1,0,0
	// 0,1,1,0
	// 1,0,0,52
	// 1,0,1,12
	// 1,1,0,23
	// 1,1,1,78
}

func TestEveryExampleIsDescribedAndFoundByItsName(t *testing.T) {
	for _, e := range ivbounds.Examples() {
		if e.About == "" {
			t.Errorf("%s needs a row in testdata/README.md (a trial) or a comment on its first line", e.File)
		}
		want, err := os.ReadFile(e.File)
		if err != nil {
			t.Fatal(err)
		}
		if found, err := ivbounds.FindExample(e.Name); err != nil || found.Text != string(want) {
			t.Errorf("FindExample(%q) gave %q, %v; want the text of %s", e.Name, found.File, err, e.File)
		}
	}
}
