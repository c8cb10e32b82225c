package parallel

import (
	"context"
	"errors"
	"slices"
	"testing"
)

func TestEachDoesEveryPieceOnce(t *testing.T) {
	calls := make([]int, 1000)
	err := Each(t.Context(), len(calls), func(_ context.Context, i int) error {
		calls[i]++
		return nil
	})
	if err != nil || slices.Min(calls) != 1 || slices.Max(calls) != 1 {
		t.Errorf("from %d to %d calls a piece, and error %v", slices.Min(calls), slices.Max(calls), err)
	}
}

func TestEachStopsAtAnError(t *testing.T) {
	failure := errors.New("failure")
	err := Each(t.Context(), 1<<30, func(ctx context.Context, i int) error {
		if i == 0 {
			return failure
		}
		<-ctx.Done()
		return nil
	})
	if !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
}
