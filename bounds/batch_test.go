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

// Everyone complies, so the effect is the difference in the arms' weighted risks: 3/4 − 1/2.
func TestBatchUsesWeights(t *testing.T) {
	arms := []int32{0, 0, 1, 1}
	records := &table.Records{Z: arms, X: arms, Y: []int32{0, 1, 0, 1}, Units: table.Units{Weight: []float64{1, 1, 1, 3}}}
	data, err := table.FromRecords(table.Numbered("Z", 2), table.Numbered("X", 2), table.Numbered("Y", 2), table.Variable{}, table.Design{Weight: "w"}, records)
	if err != nil {
		t.Fatal(err)
	}
	batch, err := bounds.NewBatch(newProgram(t, fromCounts(t, table.Binary, 1, 1, 0, 0, 0, 0, 1, 1)).Problem(), parse(t, "E[Y(X=1) - Y(X=0)]"))
	if err != nil {
		t.Fatal(err)
	}
	got, err := batch.Bound(t.Context(), data)
	if err != nil {
		t.Fatal(err)
	}
	if lower, upper := got.Floats(); lower != 0.25 || upper != 0.25 {
		t.Errorf("got %v to %v, want 0.25", lower, upper)
	}
}
