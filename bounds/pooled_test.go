package bounds_test

import (
	"math/rand/v2"
	"testing"

	"github.com/ivbounds/ivbounds/table"
)

// Few people on a long scale leave the natural bounds short of sharp, or leave
// almost no freedom to fit the table.
func TestPooledEqualsTypesOnHardTables(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	for trial, shape := range []table.Shape{qkm(4, 2, 14), qkm(5, 2, 12), qkm(7, 2, 8), qkm(14, 2, 7), qkm(4, 3, 7), qkm(3, 4, 6), qkm(6, 2, 9), qkm(3, 2, 20)} {
		d := design{shape: shape, people: 15 + random.IntN(30), monotone: trial%2 == 0, missing: trial == 4, noisy: trial == 6}
		data := d.draw(t, random)
		pooled, types := newProgram(t, data), newProgram(t, data).PreferTypes()
		for _, q := range []question{questions(shape)[0], questions(shape)[1+trial%5]} {
			want, err := types.Bound(t.Context(), parse(t, q.text))
			if got := proved(t, pooled, q.text); err != nil || describe(got) != describe(want) {
				t.Errorf("%+v, %s: got %s, want %s (%v)", d, q.text, describe(got), describe(want), err)
			}
		}
	}
}
