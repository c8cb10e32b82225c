package bounds

import (
	"context"
	"sync"
)

// A quickForm may give neither a solution nor an error.
type quickForm interface {
	form
	ratioForm
}

// A chainedForm is a quick form, and a slower one that is written only if that gives no solution.
type chainedForm struct {
	quickForm
	next func() (form, error)
	// If hopeless is set, a side that has failed once is likely to again, and so is not tried.
	hopeless bool
	failed   [2]bool
	// turns is held by a side that uses the next form, if that is exclusive.
	turns sync.Mutex
}

func (c *chooser) chain(ctx context.Context, quick quickForm, part *part, next func(context.Context, *part) (form, error)) form {
	_, pooled := quick.(*pooledForm)
	return &chainedForm{quickForm: quick, hopeless: pooled, next: sync.OnceValues(func() (form, error) {
		c.later.Lock()
		defer c.later.Unlock()
		c.held, c.solving = 0, true // the limit is not to depend on which stratum fails first
		return next(context.WithoutCancel(ctx), part)
	})}
}

func (f *chainedForm) minimise(ctx context.Context, side int, o objective, near bool) (solution, error) {
	if !f.failed[side] {
		if s, err := f.quickForm.minimise(ctx, side, o, near); s != nil || err != nil {
			return s, err
		}
		f.failed[side], near = f.hopeless, false
	}
	next, err := f.next()
	if err != nil {
		return nil, err
	}
	if next.exclusive() {
		f.turns.Lock()
		defer f.turns.Unlock()
	}
	return next.minimise(ctx, side, o, near)
}

func (f *chainedForm) ratioEnd(ctx context.Context, side int) (end, error) {
	if !f.failed[side] {
		found, err := f.quickForm.ratioEnd(ctx, side)
		if found.proved != nil || err != nil || !f.hopeless {
			return found, err
		}
		f.failed[side] = true
	}
	next, err := f.next()
	if direct, ok := next.(ratioForm); ok && err == nil {
		return direct.ratioEnd(ctx, side)
	}
	return end{}, err
}
