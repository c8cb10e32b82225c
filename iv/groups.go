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
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/table"
)

// NewBatch returns the fastest way to one target's bounds on many tables that
// have the variables of like. It compares the highest treatment with the lowest.
func NewBatch(like *table.Table, target Target, assume ...string) (*bounds.Batch, error) {
	if target == Mean || target == Natural {
		return nil, option.Errorf("a batch bounds one contrast sharply, so it cannot take the target %s", target)
	}
	if like.Scale != nil {
		return nil, option.Errorf("a batch needs a categorical outcome")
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
	Notes       table.Notes
}

// A GroupSummary is one group's bounds, or the reason that it has none.
type GroupSummary struct {
	Participants int64
	Bounds       []effect.Entry
	// Check is of all that is assumed. It is nil with [effect.NoInterval].
	Check *effect.Check
	Err   error

	notes table.Notes
}

// Summarise bounds every group. With [effect.NoInterval], tables of counts get
// only their status and rounded bounds, which is many times quicker.
func (g Groups) Summarise(ctx context.Context, options Options) (*Summary, error) {
	first, err := g.first(options)
	if err != nil {
		return nil, err
	}
	summary := &Summary{Like: first.Table, Assumptions: first.assumed().Texts(), Margin: first.result.Margin, Groups: make([]GroupSummary, g.Len)}
	batchable := first.batchable() && first.allLinear()
	err = inOrder(ctx, g, func() func(*table.Table) (GroupSummary, error) {
		quick := &quickWorker{analysis: first, batches: make([]*bounds.Batch, len(first.questions))}
		return func(t *table.Table) (GroupSummary, error) {
			if batchable && t.Multinomial() && sameLevels(t, first.Table) {
				return quick.summarise(ctx, t)
			}
			return summarise(ctx, t, options)
		}
	}, func(i int, group GroupSummary, err error) error {
		first.study.Notes().Add(group.notes...)
		group.Err, group.notes = err, nil
		summary.Groups[i] = group
		return nil
	})
	if err != nil {
		return nil, err
	}
	summary.Notes = *first.study.Notes()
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

// allLinear reports whether the linear program answers every question.
func (a *analysis) allLinear() bool {
	return !slices.ContainsFunc(a.questions, func(q Question) bool {
		_, refusal := a.study.Program().Check(q.Expr)
		return refusal != nil
	})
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
	if err != nil {
		return GroupSummary{}, err
	}
	group := GroupSummary{Participants: t.Participants()}
	if group.Bounds, err = a.answer(ctx, a.study, a.questions); err != nil {
		return GroupSummary{}, err
	}
	if options.Interval != effect.NoInterval {
		check, err := a.study.ModelCheck(ctx)
		if err != nil {
			return GroupSummary{}, err
		}
		check.Inequalities = nil
		group.Check = &check
	}
	group.notes = *a.study.Notes()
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
	var plain bool
	w.counts, plain = t.AppendCounts(w.counts[:0], 0)
	plain = plain && t.NumStrata() == 1

	group := GroupSummary{Participants: t.Participants(), Bounds: make([]effect.Entry, len(w.questions))}
	for i, q := range w.questions {
		e := &group.Bounds[i]
		q.name(e)
		if q.Target == Query {
			e.Query = q.Expr.String()
		}
		var r bounds.Range
		var err error
		if q.Target != Natural && w.batches[i] == nil {
			w.batches[i], err = w.batch(w.assumed(), q)
		}
		switch {
		case err != nil:
		case q.Target == Natural:
			if plain {
				e.Span, e.Status = w.naturalSpan(t, contrastOf(t, q.Contrast))
			}
			if e.Status != bounds.Outer {
				r = naturalBounds(t, contrastOf(t, q.Contrast))
			}
		case plain:
			var lower, upper float64
			lower, upper, e.Status, err = w.batches[i].Floats(ctx, w.counts)
			e.Span = bounds.Span{Lower: bounds.Number(lower), Upper: bounds.Number(upper)}
		default:
			r, err = w.batches[i].Bound(ctx, t)
		}
		if err != nil {
			return GroupSummary{}, err
		}
		if r.Status != "" {
			e.Status, e.Span = r.Status, r.Span()
		}
	}
	return group, nil
}

// naturalSpan rounds the natural bounds of the counts in hand, if its status is outer.
func (w *quickWorker) naturalSpan(t *table.Table, c contrast) (bounds.Span, bounds.Status) {
	known, status := greatestShares(t, 0, w.armSize, c)
	lower, lowerDen := excessOverOne(known[0][1], known[1][0])
	upper, upperDen := excessOverOne(known[0][0], known[1][1])
	return bounds.Span{Lower: bounds.Number(float64(lower) / float64(lowerDen)), Upper: bounds.Number(float64(-upper) / float64(upperDen))}, status
}

// armSize adds up one arm of the counts in hand.
func (w *quickWorker) armSize(z int) (size int64) {
	inArm := len(w.counts) / len(w.Z.Levels)
	for _, n := range w.counts[z*inArm : (z+1)*inArm] {
		size += n
	}
	return size
}

// batchable reports whether batches can answer linear programs' questions on other tables of plain counts.
func (a *analysis) batchable() bool {
	return a.options.Interval == effect.NoInterval && !a.assumed().Has(effect.MissingGap)
}

func (a *analysis) batch(assumed effect.Assumptions, q Question) (*bounds.Batch, error) {
	problem, err := assumed.Problem(a.Table)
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
					var answer T
					t, err := g.Table(start + i)
					if err == nil {
						answer, err = work(t)
					}
					answers[i], errs[i] = answer, err
					if g.Progress != nil {
						g.Progress(int(done.Add(1)), g.Len)
					}
				}
			})
		}
		wg.Wait()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		for i := range size {
			if option.IsMistake(errs[i]) {
				return errs[i]
			}
			if err := visit(start+i, answers[i], errs[i]); err != nil {
				return err
			}
		}
	}
	return nil
}
