package iv

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/table"
)

// NewBatch returns the fastest way to one target's bounds on many tables that
// have the variables of like. It compares the highest treatment with the lowest.
func NewBatch(like *table.Table, target Target, assume ...string) (*bounds.Batch, error) {
	if target == Mean || target == Natural {
		return nil, optionErrorf("a batch bounds one contrast sharply, so it cannot take the target %s", target)
	}
	questions, err := Questions(like, Ask{Targets: []Target{target}})
	if err != nil {
		return nil, err
	}
	problem, err := NewProblem(like, assume...)
	if err != nil {
		return nil, err
	}
	return bounds.NewBatch(problem, questions[len(questions)-1].Expr)
}

// Groups are many tables with the same variables, to be analysed separately on all cores.
type Groups struct {
	Len int
	// Table makes table i. It is called from several goroutines, and its error is that group's alone.
	Table func(i int) (*table.Table, error)
	// Progress, if set, is told how many groups are done.
	Progress func(done, total int)
}

// Each runs analyse, which is [Analyze] or [Checks], on every group, and calls
// visit in order with each result or the group's own error. It stops at a mistake
// in the options, or an error from visit.
func (g Groups) Each(ctx context.Context, analyse func(context.Context, *table.Table, Options) (*Result, error),
	options Options, visit func(i int, r *Result, err error) error) error {
	return inOrder(ctx, g, func() func(*table.Table) (*Result, error) {
		return func(t *table.Table) (*Result, error) { return analyse(ctx, t, options) }
	}, visit)
}

// A Summary has the bounds of many groups, without the rest of their analyses.
type Summary struct {
	// Like is the first group's table, for its variables.
	Like        *table.Table
	Assumptions []string
	Margin      *float64
	Groups      []GroupSummary
	Notes       []effect.Note
}

// A GroupSummary is one group's bounds, or the reason that it has none.
type GroupSummary struct {
	Participants int64
	Bounds       []effect.Entry
	// Check is of all that is assumed. It is nil with [effect.NoInterval].
	Check *Check
	Err   error

	notes []effect.Note
}

// Summarise bounds every group. With [effect.NoInterval], tables of counts get
// only their status and rounded bounds, which is many times quicker.
func (g Groups) Summarise(ctx context.Context, options Options) (*Summary, error) {
	first, err := g.first(options)
	if err != nil {
		return nil, err
	}
	summary := &Summary{Like: first.Table, Assumptions: first.result.Assumptions, Margin: first.result.Margin, Groups: make([]GroupSummary, g.Len)}
	err = inOrder(ctx, g, func() func(*table.Table) (GroupSummary, error) {
		quick := &quickWorker{analysis: first, batches: make([]*bounds.Batch, len(first.questions))}
		return func(t *table.Table) (GroupSummary, error) {
			if options.Interval == effect.NoInterval && t.HasCounts() && sameLevels(t, first.Table) {
				return quick.summarise(ctx, t)
			}
			return summarise(ctx, t, options)
		}
	}, func(i int, group GroupSummary, err error) error {
		first.keepNotes(group.notes...)
		group.Err, group.notes = err, nil
		summary.Groups[i] = group
		return nil
	})
	if err != nil {
		return nil, err
	}
	summary.Notes = first.result.Notes
	return summary, nil
}

// first prepares the analysis of the first group that has a table.
func (g Groups) first(options Options) (*analysis, error) {
	failure := errors.New("there are no groups")
	for i := range g.Len {
		t, err := g.Table(i)
		if err != nil {
			if i == 0 {
				failure = err
			}
			continue
		}
		a, err := newAnalysis(t, options)
		if err != nil {
			return nil, err
		}
		a.addDesignNotes()
		return a, a.ask()
	}
	return nil, failure
}

func sameLevels(a, b *table.Table) bool {
	return slices.Equal(a.Z.Levels, b.Z.Levels) && slices.Equal(a.X.Levels, b.X.Levels) && slices.Equal(a.Y.Levels, b.Y.Levels)
}

func summarise(ctx context.Context, t *table.Table, options Options) (GroupSummary, error) {
	a, err := newAnalysis(t, options)
	if err == nil {
		err = a.ask()
	}
	if err == nil {
		err = a.refuseUnknownSizes(ctx)
	}
	if err == nil {
		err = a.addBounds(ctx)
	}
	if err != nil {
		return GroupSummary{}, err
	}
	group := GroupSummary{Participants: t.Participants()}
	for _, b := range a.result.Bounds {
		group.Bounds = append(group.Bounds, b.Entry)
	}
	if options.Interval != effect.NoInterval {
		planned := slices.DeleteFunc(a.plannedChecks(), func(c plannedCheck) bool { return !c.assumed })
		check, err := a.check(ctx, planned[len(planned)-1])
		if err != nil {
			return GroupSummary{}, err
		}
		check.Inequalities = nil
		group.Check = &check
	}
	group.notes = a.result.Notes
	return group, nil
}

// A quickWorker answers an analysis's questions on other tables. It only reads the analysis.
type quickWorker struct {
	*analysis
	batches []*bounds.Batch // each made when first needed
	counts  []int64
}

func (w *quickWorker) summarise(ctx context.Context, t *table.Table) (GroupSummary, error) {
	// Where the complete cells are the whole table, a batch need not make fractions of its answers.
	complete, shape := int64(0), t.Shape()
	w.counts = w.counts[:0]
	for i := range shape.Cells() {
		w.counts = append(w.counts, t.Count(shape.Cell(i)))
		complete += w.counts[i]
	}
	plain := complete == t.Participants() && t.Prevalence() == nil

	group := GroupSummary{Participants: t.Participants(), Bounds: make([]effect.Entry, len(w.questions))}
	for i, q := range w.questions {
		e := &group.Bounds[i]
		if e.Target, e.Contrast, e.Treatment = string(q.Target), q.Contrast, q.Treatment; q.Target == Query {
			e.Query = q.Expr.String()
		}
		var r bounds.Range
		var err error
		if q.Target != Natural && w.batches[i] == nil {
			w.batches[i], err = w.batch(q)
		}
		switch {
		case err != nil:
		case q.Target == Natural:
			if plain {
				if e.Span, e.Status = naturalOfCounts(shape, w.counts, contrastOf(t, q.Contrast)); e.Status != "" {
					continue
				}
			}
			r = observe(t).natural(contrastOf(t, q.Contrast))
		case plain:
			var lower, upper float64
			lower, upper, e.Status, err = w.batches[i].Floats(ctx, w.counts)
			e.Span = effect.Span{Lower: effect.Number(lower), Upper: effect.Number(upper)}
		default:
			r, err = w.batches[i].Bound(ctx, t)
		}
		if err != nil {
			return GroupSummary{}, err
		}
		if r.Status != "" {
			e.Status, e.Span = r.Status, effect.SpanOf(r)
		}
	}
	return group, nil
}

func (a *analysis) batch(q Question) (*bounds.Batch, error) {
	problem, err := a.assumed.problem(a.Table, a.assumed.direct())
	if err != nil {
		return nil, err
	}
	problem.Solver = a.options.Solver
	return bounds.NewBatch(problem, q.Expr)
}

// inOrder gives each core a worker, and visits their answers in order. It works
// through the groups a window at a time, so that few answers wait in memory.
func inOrder[T any](ctx context.Context, g Groups, newWorker func() func(*table.Table) (T, error), visit func(int, T, error) error) error {
	workers := make([]func(*table.Table) (T, error), runtime.GOMAXPROCS(0))
	for i := range workers {
		workers[i] = newWorker()
	}
	window := 256 * len(workers)
	answers, errs := make([]T, window), make([]error, window)
	var done atomic.Int64
	for start := 0; start < g.Len; start += window {
		size := min(window, g.Len-start)
		var next atomic.Int64
		var wg sync.WaitGroup
		for _, work := range workers {
			wg.Go(func() {
				for i := int(next.Add(1) - 1); i < size && ctx.Err() == nil; i = int(next.Add(1) - 1) {
					var t *table.Table
					var none T
					if t, errs[i] = g.Table(start + i); errs[i] == nil {
						answers[i], errs[i] = work(t)
					} else {
						answers[i] = none
					}
					if g.Progress != nil {
						g.Progress(int(done.Add(1)), g.Len)
					}
				}
			})
		}
		if wg.Wait(); ctx.Err() != nil {
			return ctx.Err()
		}
		for i := range size {
			if _, fatal := errors.AsType[OptionError](errs[i]); fatal {
				return errs[i]
			}
			if err := visit(start+i, answers[i], errs[i]); err != nil {
				return err
			}
		}
	}
	return nil
}
