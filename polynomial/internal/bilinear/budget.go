package bilinear

import "context"

// A budget counts work against a limit, and ends with its context.
type budget struct {
	ctx         context.Context
	work, limit int64
	// progress, if set, has been told of the work up to reported.
	progress func(work int64)
	reported int64
}

// spent reports whether to stop. Since every long loop asks, it also reports progress.
func (b *budget) spent() bool {
	const often = 1e7
	if b.progress != nil && b.work-b.reported >= often {
		b.progress(b.work - b.reported)
		b.reported = b.work
	}
	return b.work >= b.limit || b.ctx.Err() != nil
}
