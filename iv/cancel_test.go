package iv_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/table"
)

// A countdown is a context that is cancelled once it has been asked some number of times.
type countdown struct {
	context.Context
	left atomic.Int64
}

func (c *countdown) Err() error {
	if c.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

// Ctrl-C and a timeout may come at any point of the work.
func TestCancellingAtAnyPointGivesItsError(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, shape := range []table.Shape{{Arms: 2, Treatments: 2, Outcomes: 3}, {Arms: 2, Treatments: 2, Outcomes: 14}} {
		counts := make([]int64, shape.Cells())
		for cell := range counts {
			if counts[cell] = 5 + random.Int64N(9); cell/shape.Outcomes%3 == 0 {
				counts[cell] *= 4
			}
		}
		data, err := table.FromCounts(shape, counts...)
		if err != nil {
			t.Fatal(err)
		}
		run := func(after int64) (asked int64, err error) {
			ctx := &countdown{Context: t.Context()}
			ctx.left.Store(after)
			_, err = iv.Analyze(ctx, data, iv.Options{Targets: []iv.Target{iv.ACE, iv.RR}, Interval: infer.CrossFit})
			return after - ctx.left.Load(), err
		}
		all, err := run(1 << 40)
		if err != nil {
			t.Fatal(err)
		}
		for range 40 {
			after := random.Int64N(all)
			if _, err := run(after); !errors.Is(err, context.Canceled) {
				t.Errorf("%v, cancelled after %d of %d: got %v", shape, after, all, err)
			}
		}
	}
}
