// Package parallel spreads independent pieces of work over the cores.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Each calls work with 0 to n-1, on all cores, and stops at the first error.
func Each(ctx context.Context, n int, work func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(n, runtime.GOMAXPROCS(0)) {
		group.Go(func() (err error) {
			for i := int(next.Add(1)) - 1; i < n && err == nil; i = int(next.Add(1)) - 1 {
				if err = ctx.Err(); err == nil {
					err = work(ctx, i)
				}
			}
			return err
		})
	}
	return group.Wait()
}

// ballasts are never read or written, so they need take no physical memory.
var ballasts = sync.Pool{New: func() any { return new([16 << 20]byte) }}

// Repeat is [Each] for thousands of small solves. They keep almost nothing, so the heap
// would stay at its smallest and be collected every few of them. A ballast prevents
// that while they run, and changes no setting of the caller's program.
func Repeat(ctx context.Context, n int, work func(ctx context.Context, i int) error) error {
	defer ballasts.Put(ballasts.Get())
	return Each(ctx, n, work)
}
