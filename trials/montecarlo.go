package trials

import (
	"context"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/stat"

	"github.com/ivbounds/ivbounds/internal/parallel"
)

// stream returns the generator for a seed, or for one piece of a study, named by
// up to three more numbers. No piece depends on the order in which the others are done.
func stream(seed uint64, piece ...uint64) *rand.Rand {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	for i, word := range piece {
		binary.LittleEndian.PutUint64(key[8*(i+1):], word)
	}
	return rand.New(rand.NewChaCha8(key))
}

// A meter reports a study's progress. Its total grows as work is planned.
type meter struct {
	report      func(done, total int)
	done, total atomic.Int64
}

func (m *meter) advance(steps int) {
	if done := m.done.Add(int64(steps)); m.report != nil {
		m.report(int(done), int(max(done, m.total.Load())))
	}
}

// gather returns work(0) to work(n-1), done on all cores, with a step of the meter for each.
func gather[T any](ctx context.Context, m *meter, n int, work func(ctx context.Context, i int) (T, error)) ([]T, error) {
	results := make([]T, n)
	return results, parallel.Each(ctx, n, func(ctx context.Context, i int) (err error) {
		results[i], err = work(ctx, i)
		m.advance(1)
		return err
	})
}

// A Simulated value is a mean over trials, with its Monte Carlo standard error.
type Simulated struct {
	Value float64 `json:"value"`
	Error float64 `json:"error"`
}

func simulatedShare(count, trials int) Simulated {
	share := float64(count) / float64(trials)
	return Simulated{share, math.Sqrt(share * (1 - share) / float64(trials))}
}

func shareOf[T any](runs []T, holds func(T) bool) Simulated {
	count := 0
	for _, r := range runs {
		count += oneIf(holds(r))
	}
	return simulatedShare(count, len(runs))
}

func oneIf(happened bool) int {
	if happened {
		return 1
	}
	return 0
}

// meanOf returns nil if there are no values, or if one is infinite.
func meanOf(values []float64) *Simulated {
	if mean, spread := stat.PopMeanStdDev(values, nil); mean < math.Inf(1) {
		return &Simulated{mean, stat.StdErr(spread, float64(len(values)))}
	}
	return nil
}

// quantileOf sorts values, and returns a quantile or NaN.
func quantileOf(values []float64, p float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	slices.Sort(values)
	return stat.Quantile(p, stat.Empirical, values, nil)
}
