package infer

import (
	"context"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// predictedQuantiles is the number of knots, besides the ends, at which [Predictions] are made.
const predictedQuantiles = 4

// Predictions are the working models of a measurement or a time to an event, given the
// covariates. They are fitted once, when first needed, at a few quantiles. Tables of the same
// records on other knots can then borrow them, which is far quicker than fitting their own.
// They are safe for concurrent use.
type Predictions struct {
	table *table.Table
	seed  uint64

	lock sync.Mutex
	// sampling and folds are those of the table at the quantiles.
	sampling *sampling
	folds    []fold
	// inCell has, for each block and cell, the rows that have a share in it.
	inCell [][]rowShare
}

type rowShare struct {
	row   int32
	share float32
}

// NewPredictions returns the predictions for a table's records, or nil if it has no
// covariates or no knots. The seed must be that of the analyses that borrow them.
func NewPredictions(t *table.Table, seed uint64) *Predictions {
	if t == nil || t.Scale == nil || t.Records == nil || len(t.Covariates) == 0 {
		return nil
	}
	return &Predictions{table: t, seed: seed}
}

// JoinSeries makes the analysis one of many, as that of a stratum or a threshold is. It then takes fewer
// deals if they are slow. It also borrows the predictions, unless they are nil, in place of fitting
// its own; they must be for the records of its table. Call it before the first question.
func (a *Analysis) JoinSeries(p *Predictions) { a.inSeries, a.predictions = true, p }

// design returns the participants, with their vectors on the knots of a table.
func (p *Predictions) design(t *table.Table) (*sampling, error) {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.sampling == nil {
		atQuantiles, err := p.table.AtQuantiles(predictedQuantiles)
		if err == nil {
			p.sampling, err = newSampling(atQuantiles, p.table.Records.Covariates)
		}
		if err != nil {
			return nil, err
		}
	}
	return p.sampling.onKnots(t), nil
}

// fit makes the folds, unless it has already. It must follow design.
func (p *Predictions) fit(ctx context.Context) error {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.folds != nil {
		return nil
	}
	s := p.sampling
	model, err := response.Instrument(s.table, false)
	if err != nil {
		return err
	}
	t := newTrainer(s, newMarkovFit(s, model))
	p.inCell = s.rowsInCells()
	p.folds, err = t.folds(ctx, s.deals(true), p.seed)
	return err
}

// rowsInCells lists, for each block and cell, the rows whose vectors are above zero there.
func (s *sampling) rowsInCells() (inCell [][]rowShare) {
	shares, unit := make([]float64, len(s.record)), make([]float64, len(s.cells))
	for _, b := range s.blocks {
		for cell := range unit {
			clear(unit)
			unit[cell] = 1
			s.vectors.Score(within(s.record, b.rows), unit, within(shares, b.rows))
			var rows []rowShare
			for row := b.rows.from; row < b.rows.to; row++ {
				if shares[row] > 0 {
					rows = append(rows, rowShare{int32(row), float32(shares[row])})
				}
			}
			inCell = append(inCell, rows)
		}
	}
	return inCell
}

// deal makes a trainer's folds from the same people as its own, and with the same classes.
func (p *Predictions) deal(ctx context.Context, t *trainer) ([]fold, error) {
	if err := p.fit(ctx); err != nil {
		return nil, err
	}
	return t.deal(ctx, len(p.folds)/foldsInDeal, p.seed, func(k int, people []float64) fold {
		f, lender := t.pool(people), &p.folds[k]
		f.classes, f.order, f.records, f.classOf = slices.Clone(lender.classes), lender.order, lender.records, lender.classOf
		p.carryOver(t, &f, lender, people)
		t.holdOut(&f, people)
		t.rankClasses(&f)
		return f
	})
}

// carryOver sets a fold's fits from a lender's. A class departs from the pooled table in a cell
// by the mean of the factors by which it does so in the lender's cells, over the people in that cell.
func (p *Predictions) carryOver(t *trainer, f, lender *fold, people []float64) {
	width, lentWidth := len(t.cells), len(p.sampling.cells)
	// overlap has an arm's table for each of the lender's cells. All arms share it, since some cells are thin.
	overlap, total := make([]float64, lentWidth*width), make([]float64, width)
	var batch weighedRecords
	for i, rows := range p.inCell {
		batch = weighedRecords{batch.records[:0], batch.weights[:0]}
		for _, r := range rows {
			if people[r.row] > 0 {
				batch.add(t.record[r.row], people[r.row]*t.weight[r.row]*float64(r.share))
			}
		}
		t.vectors.Tally(batch.records, batch.weights, t.inArm(overlap, i%lentWidth))
	}
	for i, weight := range overlap {
		overlap[i] = max(0, weight)
		total[i%width] += overlap[i]
	}
	f.fits = make([]float64, len(f.classes)*t.size())
	for i := range f.classes {
		for z := range t.table.Shape().Arms {
			fit, pooled := t.inArm(f.fit(i), z), p.sampling.inArm(lender.pooled, z)
			for cell, share := range p.sampling.inArm(lender.fit(i), z) {
				addScaled(fit, share/pooled[cell], t.inArm(overlap, cell))
			}
			for cell, weight := range total {
				if weight > 0 {
					fit[cell] /= weight
				} else {
					fit[cell] = 1
				}
			}
			floats.Mul(fit, t.inArm(f.pooled, z))
			rescale(fit, 1)
		}
	}
}
