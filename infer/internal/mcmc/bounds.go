package mcmc

import (
	"context"
	"math"
	"math/big"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// drawScale is the denominator to which a drawn population is rounded.
const drawScale = 1 << 44

// Recorded returns the state's probability of each true cell and then each partial one,
// over drawScale. Rounding the types, and summing them exactly, keeps it inside the model
// however near the edge the draw lies.
func (c *Chain) Recorded() []int64 {
	units := make([]int64, len(c.factors))
	for _, classes := range c.strata {
		largest, left := classes[0], int64(drawScale)
		for _, j := range classes {
			units[j] = int64(math.Ceil(c.value[j] * drawScale))
			left -= units[j]
			if units[j] > units[largest] {
				largest = j
			}
		}
		units[largest] += left
	}
	total := func(variables []int) (sum int64) {
		for _, j := range variables {
			sum += units[j]
		}
		return sum
	}
	recorded := make([]int64, 0, len(c.cells)+len(c.partial))
	for _, cell := range c.cells {
		kept := total(cell.classes)
		for _, j := range cell.lost {
			units[j] = min(int64(c.value[j]*drawScale), kept)
			kept -= units[j]
		}
		recorded = append(recorded, kept)
	}
	for _, cell := range c.partial {
		recorded = append(recorded, total(cell.from))
	}
	return recorded
}

// A Bounder finds sharp bounds in the tables that drawn populations would give, in an
// endless trial of the same design. It is not safe for concurrent use.
type Bounder struct {
	problem   bounds.Problem
	questions []query.Expr
	// cells lists those of [Chain.Recorded], and sizes has the participants in each one's sample.
	cells []table.Cell
	sizes []int64
	// A question has a batch if its bounds are the sum of the strata's, and the arms' sizes do not matter.
	batches []*bounds.Batch
	shares  []float64 // of the strata
	counts  []int64
}

// NewBounder prepares some questions about the density's program.
func (d *Density) NewBounder(program *bounds.Program, questions []query.Expr) (*Bounder, error) {
	b := &Bounder{problem: program.Problem(), questions: questions, batches: make([]*bounds.Batch, len(questions))}
	b.problem.Progress = nil
	t := b.problem.Table
	sizes, shares := map[table.Cell]int64{}, t.Shares()
	for _, sample := range shares.Samples {
		for _, c := range sample.Cells {
			sizes[c] = sample.Size
		}
	}
	for _, c := range d.cells {
		b.cells, b.sizes = append(b.cells, c.cell), append(b.sizes, sizes[c.cell])
	}
	for _, c := range d.partial {
		b.cells, b.sizes = append(b.cells, c.cell), append(b.sizes, sizes[c.cell])
	}
	for stratum := range t.NumStrata() {
		b.shares = append(b.shares, lp.Float(shares.Stratum(stratum)))
	}
	b.counts = make([]int64, t.NumStrata()*t.Shape().Cells())
	for i, question := range questions {
		linear, err := program.Check(question)
		if err != nil {
			return nil, err
		}
		additive := t.NumStrata() == 1 || linear && len(d.blocks) == len(d.strata)
		if !additive || t.TwoSample() || t.HasMissing() || program.UsesArms(question) {
			continue
		}
		if b.batches[i], err = bounds.NewBatch(b.problem, question); err != nil {
			return nil, err
		}
	}
	return b, nil
}

// Bounds returns each question's lower and upper bound, for a draw from [Chain.Recorded].
// Both are NaN if there are none.
func (b *Bounder) Bounds(ctx context.Context, recorded []int64) (ends [][2]float64, err error) {
	ends = make([][2]float64, len(b.questions))
	var program *bounds.Program
	for i, question := range b.questions {
		if b.batches[i] != nil {
			if ends[i], err = b.sumOverStrata(ctx, b.batches[i], recorded); err != nil {
				return nil, err
			}
			continue
		}
		if program == nil {
			if program, err = b.program(recorded); err != nil {
				return nil, err
			}
		}
		r, err := program.Bound(ctx, question)
		if err != nil {
			return nil, err
		}
		ends[i][0], ends[i][1] = r.Floats()
	}
	return ends, nil
}

func (b *Bounder) sumOverStrata(ctx context.Context, batch *bounds.Batch, recorded []int64) (ends [2]float64, err error) {
	shape := b.problem.Table.Shape()
	for i, c := range b.cells {
		b.counts[((c.Stratum*shape.Arms+c.Z)*shape.Treatments+c.X)*shape.Outcomes+c.Y] = recorded[i]
	}
	for stratum, share := range b.shares {
		if share == 0 {
			continue
		}
		lower, upper, _, err := batch.Floats(ctx, b.counts[stratum*shape.Cells():][:shape.Cells()])
		if err != nil {
			return ends, err
		}
		ends[0] += share * lower
		ends[1] += share * upper
	}
	return ends, nil
}

func (b *Bounder) program(recorded []int64) (*bounds.Program, error) {
	data, problem := b.problem.Table, b.problem
	var err error
	if problem.Table, err = table.New(data.Z, data.X, data.Y, data.Strata); err != nil {
		return nil, err
	}
	var weight big.Rat
	var units, size big.Int
	for i, c := range b.cells {
		weight.SetInt(units.Mul(units.SetInt64(recorded[i]), size.SetInt64(b.sizes[i])))
		if err := problem.Table.AddProbability(c, &weight); err != nil {
			return nil, err
		}
	}
	return bounds.New(problem)
}
