package bounds_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/table"
)

func TestBatchEqualsProgram(t *testing.T) {
	ctx, random := context.Background(), rand.New(rand.NewPCG(11, 12))
	for i, shape := range []table.Shape{table.Binary, qkm(3, 2, 2), qkm(2, 2, 5), qkm(3, 3, 3)} {
		for j, assumptions := range assumptionSets(shape)[2:] {
			if i > 0 && j > 0 && j%3 != i%3 { // the larger shapes share the assumptions out
				continue
			}
			var texts []string
			for _, a := range assumptions {
				texts = append(texts, a.text)
			}
			all := questions(shape)
			for _, text := range []string{all[0].text, all[random.IntN(len(all))].text, "E[Y(X=1)]/3 - 0.25", "E[Y(X=1)] / E[Y(X=0)]", "P(Y(X=1)=0) / P(Y(X=1)=1)", "E[Y(X=1)-Y(X=0)] / E[Y(X=0)]"} {
				template := newProgram(t, design{shape: shape, people: 1}.draw(t, random), texts...)
				batch, err := bounds.NewBatch(template.Problem(), parse(t, text))
				if err != nil {
					t.Fatal(err)
				}
				for trial := range 8 {
					data := design{shape: shape, people: 1 + random.IntN(20), monotone: trial%2 == 0, noisy: trial%3 == 0, missing: trial == 5}.draw(t, random)
					var counts []int64
					for c := range data.Cells() {
						counts = append(counts, data.Count(c)<<(trial*4)+random.Int64N(1+int64(trial%2)))
					}
					if !data.HasMissing() {
						data = fromCounts(t, shape, counts...)
					}
					want, err := newProgram(t, data, texts...).Bound(ctx, parse(t, text))
					if err != nil {
						t.Fatal(err)
					}
					if got, err := batch.Bound(ctx, data); err != nil || describe(got) != describe(want) {
						t.Fatalf("%v, %v, %s: got %s, %v, want %s", counts, texts, text, describe(got), err, describe(want))
					}
					if lower, upper, status, _ := batch.Floats(ctx, counts); !data.HasMissing() && (status != want.Status || fmt.Sprint(lower, upper) != fmt.Sprint(want.Floats())) {
						t.Fatalf("%v, %v, %s: got %v, %v, want %s", counts, texts, text, lower, upper, describe(want))
					}
				}
			}
		}
	}
}
