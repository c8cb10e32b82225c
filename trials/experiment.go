package trials

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/big"
	"sync"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// Limits of plans and validations.
const (
	// maxStudySize is the most participants in a simulated trial.
	maxStudySize = 1_000_000_000_000
	// minReplicates and maxReplicates limit the trials that are simulated at one size.
	minReplicates = 50
	maxReplicates = 1_000_000
	// maxStudyCells is the largest shape.
	maxStudyCells = 256
)

// An experiment is a trial that can be run again and again: arms of fixed
// sizes drawn from a population, and one question analysed as a report would.
type experiment struct {
	// problem has the population as its table.
	problem    bounds.Problem
	question   query.Expr
	method     infer.Method
	level      float64
	seed       uint64
	clustering Clustering
	meter      *meter
}

// A replicate is what one run of an experiment reports.
type replicate struct {
	infer.Interval
	// rejected is set if the check rejects the model, when a report withholds its answer.
	rejected bool
}

// allocate divides n participants among the population's arms, as evenly as
// their shares allow, and with someone in each.
func allocate(arms []table.Sample, n int64) []int64 {
	whole, soFar := new(big.Rat), new(big.Rat)
	for _, arm := range arms {
		whole.Add(whole, arm.Total)
	}
	sizes, given := make([]int64, len(arms)), int64(0)
	for i, arm := range arms {
		share := lp.Float(new(big.Rat).Quo(soFar.Add(soFar, arm.Total), whole))
		sizes[i] = min(max(int64(math.Round(share*float64(n)))-given, 1), n-given-int64(len(arms)-1-i))
		given += sizes[i]
	}
	return sizes
}

// repeat runs the experiment with n participants. Asking for more replicates adds to the same ones.
func (e experiment) repeat(ctx context.Context, n int64, replicates int) ([]replicate, error) {
	population := e.problem.Table
	arms := population.Samples()
	sizes, batches := e.clustering.allocate(arms, n), new(sync.Pool)
	if e.clustering.clustered() {
		return gather(ctx, e.meter, replicates, func(ctx context.Context, k int) (replicate, error) {
			t, err := e.clustering.drawTable(stream(e.seed, uint64(n), uint64(k)), population, sizes)
			if err != nil {
				return replicate{}, err
			}
			return e.analyse(ctx, batches, t)
		})
	}
	cells := make([]multinomial, len(arms))
	for i, arm := range arms {
		var weights []*big.Rat
		for _, c := range arm.Cells {
			weights = append(weights, population.Weight(c))
		}
		cells[i] = newMultinomial(weights)
	}
	var known sync.Map // small trials and rare events give the same tables again and again
	return gather(ctx, e.meter, replicates, func(ctx context.Context, k int) (replicate, error) {
		random := stream(e.seed, uint64(n), uint64(k))
		var counts []int64
		for i := range arms {
			counts = cells[i].draw(counts, random, sizes[i])
		}
		key := fmt.Sprint(counts)
		if r, seen := known.Load(key); seen {
			return r.(replicate), nil
		}
		t, err := tableOf(population, arms, counts)
		if err != nil {
			return replicate{}, err
		}
		r, err := e.analyse(ctx, batches, t)
		known.Store(key, r)
		return r, err
	})
}

// tableOf takes counts in the order of the arms' cells.
func tableOf(population *table.Table, arms []table.Sample, counts []int64) (*table.Table, error) {
	t, err := table.New(population.Z, population.X, population.Y, population.Strata)
	if err != nil {
		return nil, err
	}
	for _, arm := range arms {
		for i, c := range arm.Cells {
			if err := t.Add(c, counts[i]); err != nil {
				return nil, err
			}
		}
		counts = counts[len(arm.Cells):]
	}
	return t, nil
}

// analyse borrows a batch from a pool, which spares most trials the solves for their bounds.
func (e experiment) analyse(ctx context.Context, batches *sync.Pool, t *table.Table) (r replicate, err error) {
	batch, idle := batches.Get().(*bounds.Batch)
	if !idle {
		if batch, err = bounds.NewBatch(e.problem, e.question); err != nil {
			return r, err
		}
	}
	defer batches.Put(batch)
	program, known, err := batch.Program(t)
	if err != nil {
		return r, err
	}
	analysis := infer.New(program)
	if known.Status == bounds.Sharp {
		analysis.Remember(e.question, known)
	}
	if r.Interval, err = analysis.Interval(ctx, e.question, e.method, e.level); err != nil {
		return r, err
	}
	test, err := analysis.Test(ctx)
	r.rejected = r.Rejected() || test.PValue <= 1-e.level
	return r, err
}

// Performance is how the interval behaves in trials of one size.
type Performance struct {
	// Participants is the total, and Arms the size of each arm.
	Participants int64   `json:"participants"`
	Arms         []int64 `json:"arms"`
	Replicates   int     `json:"replicates"`
	// Method is the kind of interval that most of the trials got.
	Method infer.Method `json:"method"`
	// Typical has the median of each end.
	Typical bounds.Span `json:"typical_interval"`
	// Width is the mean width, or nil if any interval is unbounded or all are empty.
	Width *Simulated `json:"width"`
	// Rejected is how often the check rejects the model.
	Rejected Simulated `json:"rejected"`
}

func (e experiment) performance(n int64, runs []replicate) Performance {
	return summarise(e.clustering.allocate(e.problem.Table.Samples(), n), runs)
}

func summarise(arms []int64, runs []replicate) Performance {
	p := Performance{Arms: arms, Replicates: len(runs), Rejected: shareOf(runs, func(r replicate) bool { return r.rejected })}
	for _, size := range arms {
		p.Participants += size
	}
	uses := map[infer.Method]int{}
	for _, r := range runs {
		uses[r.Method]++
		if uses[r.Method] > uses[p.Method] {
			p.Method = r.Method
		}
	}
	var lowers, uppers, widths []float64
	for _, r := range runs {
		if !r.Rejected() {
			lowers, uppers, widths = append(lowers, r.Lower), append(uppers, r.Upper), append(widths, r.Upper-r.Lower)
		}
	}
	p.Typical = bounds.Span{Lower: bounds.Number(quantileOf(lowers, 0.5)), Upper: bounds.Number(quantileOf(uppers, 0.5))}
	p.Width = meanOf(widths)
	return p
}

func checkCells(shape table.Shape) error {
	if shape.Cells() > maxStudyCells {
		return fmt.Errorf("the trial's table is %v, and the limit is %d cells; %s", shape, maxStudyCells, table.MergeAdvice)
	}
	return nil
}

// checkStudy refuses a population or sizes that cannot be simulated.
func checkStudy(population *table.Table, sizes []int64, clustering Clustering) error {
	if err := cmp.Or(clustering.check(), checkCells(population.Shape())); err != nil {
		return err
	}
	arms := population.Samples()
	if len(arms) < 2 {
		return fmt.Errorf("everyone has the same %s; a trial needs two arms or more", population.Z.Name)
	}
	least, most := clustering.sizeRange(arms)
	for _, n := range sizes {
		switch {
		case n < least || n > most:
			return option.Errorf("a trial of %d participants cannot be simulated; give a total from %d to %d", n, least, most)
		case clustering.clustered() && n%clustering.Size != 0:
			return option.Errorf("%d participants are not a whole number of clusters of %d; give ‹n› %d", n, clustering.Size, n-n%clustering.Size+clustering.Size)
		}
	}
	return nil
}

// settleReplicates gives a default that falls with the shape's size, as each trial's cost rises.
func settleReplicates(replicates int, shape table.Shape) (int, error) {
	if replicates == 0 {
		return max(200, 100*(1600/shape.Cells()/10)), nil
	}
	if replicates < minReplicates || replicates > maxReplicates {
		return 0, fmt.Errorf("the number of replicates must be from %d to %d", minReplicates, maxReplicates)
	}
	return replicates, nil
}
