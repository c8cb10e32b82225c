package infer

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
)

const (
	// foldsInDeal is the number of parts into which units are dealt. Scores are chosen on
	// one part and averaged over the others; choosing on more fails where duals tie.
	foldsInDeal = 3
	// mostDeals is the number of deals that are averaged, unless the trial is very large.
	mostDeals = 10
	// borrowed is how many people's worth of the pooled table each arm of a stratum takes.
	borrowed = 10
)

// A fold is one part of a deal: what it has learnt, and what the other parts then show.
type fold struct {
	// pooled is the smoothed table of all strata, and unconfounded its fit without confounding.
	pooled, unconfounded []float64
	// trained has the effective number of people in each sample.
	trained []float64
	// classes are the same list in every fold if they are the strata.
	classes []class
	// fits has the table for which each class's scores are chosen, which depends only on the
	// fold's own outcomes. heldOuts has its part of the table that the other folds estimate.
	// The estimate of a bound is the sum of the products of those with the classes' scores.
	fits, heldOuts []float64
	// order lists the rows, with their records, class by class, and classOf has each
	// row's class. They are nil if the classes are the strata.
	order, records, classOf []int32
	// byPromise lists the classes, from the one that may gain most from scores of its own.
	byPromise []int32
}

func (f *fold) fit(class int) []float64 { return f.fits[class*len(f.pooled):][:len(f.pooled)] }

func (f *fold) heldOut(class int) []float64 { return f.heldOuts[class*len(f.pooled):][:len(f.pooled)] }

// A class is the people who share scores: a stratum, or those in one whose covariates predict alike.
type class struct {
	stratum *stratum
	share   float64
	arms    []float64
	// centre is the table from which people's departures are measured.
	centre []float64
	// parts has the class's rows in each block, as positions in the fold's order.
	parts []block
	// leader is the class whose scores it takes, if their costs are the same. That is mostly itself.
	leader int
}

// deals is the number of deals. It falls as the work of one rises, or if working models serve a series of tables.
func (s *sampling) deals(inSeries bool) int {
	const mostInSeries = 3
	size := float64(s.size())
	work := max(float64(len(s.record))/3e5, float64(len(s.strata))*size/4e4, float64(len(s.strata))*size*size*size/4e7)
	if s.table.Shape().Treatments > 2 {
		work = max(work, size*size/1300) // whose programs need many more pivots
	}
	if s.covariates != nil {
		work = max(work, float64(len(s.record))*size/2e5)
	}
	deals := max(2, int(mostDeals/max(1, work)))
	switch {
	case s.covariates != nil && len(s.record) > 500_000, float64(len(s.strata))*size > 400_000:
		return 1 // since each fold takes memory
	case s.covariates != nil && inSeries:
		return min(deals, mostInSeries)
	}
	return deals
}

// deal makes the folds of some deals. Each is trained on so many of each row's people.
func (s *sampling) deal(ctx context.Context, deals int, seed uint64, train func(k int, people []float64) fold) ([]fold, error) {
	random := rand.New(rand.NewPCG(seed, 0x6976626f756e6473))
	var dealt [foldsInDeal][]float64 // how many of each row's people are in each part
	for k := range dealt {
		dealt[k] = make([]float64, len(s.record))
	}
	clusters := s.homes()
	var folds []fold
	for range deals {
		if clusters == nil {
			s.dealPeople(random, dealt)
		} else {
			s.dealClusters(random, clusters, dealt)
		}
		for _, training := range dealt {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			folds = append(folds, train(len(folds), training))
		}
	}
	return folds, nil
}

// dealPeople gives each person a part at random.
func (s *sampling) dealPeople(random *rand.Rand, dealt [foldsInDeal][]float64) {
	const few = 30
	for row, people := range s.people {
		var counts [foldsInDeal]float64
		if people <= few {
			digits := random.Uint64()
			for range int(people) {
				counts[digits%foldsInDeal]++
				digits /= foldsInDeal
			}
		}
		for k := 0; k < foldsInDeal && people > 0 && s.people[row] > few; k++ {
			chance := 1 / float64(foldsInDeal-k)
			binomial := people*chance + random.NormFloat64()*math.Sqrt(people*chance*(1-chance))
			counts[k] = max(0, min(people, math.Round(binomial)))
			people -= counts[k]
		}
		for k, count := range counts {
			dealt[k][row] = count
		}
	}
}

// homes lists the clusters by the first block that each is in, arm by arm.
func (s *sampling) homes() [][]int32 {
	if s.records.Cluster == nil {
		return nil
	}
	blocks := slices.Clone(s.blocks)
	slices.SortStableFunc(blocks, func(a, b block) int { return a.sample - b.sample })
	homes, seen := make([][]int32, len(blocks)), make([]bool, s.table.Clusters)
	for i, b := range blocks {
		for _, record := range within(s.record, b.rows) {
			if cluster := s.records.Cluster[record]; !seen[cluster] {
				homes[i], seen[cluster] = append(homes[i], cluster), true
			}
		}
	}
	return homes
}

// dealClusters deals whole clusters in turn, in a random order within each block.
func (s *sampling) dealClusters(random *rand.Rand, homes [][]int32, dealt [foldsInDeal][]float64) {
	parts, next := make([]uint8, s.table.Clusters), 0
	for _, clusters := range homes {
		if len(clusters) < foldsInDeal {
			next = random.IntN(foldsInDeal) // or else every deal would be the same
		}
		random.Shuffle(len(clusters), func(i, j int) { clusters[i], clusters[j] = clusters[j], clusters[i] })
		for _, cluster := range clusters {
			parts[cluster], next = uint8(next), (next+1)%foldsInDeal
		}
	}
	for _, part := range dealt {
		clear(part)
	}
	for row, record := range s.record {
		dealt[parts[s.records.Cluster[record]]][row] = s.people[row]
	}
}

// A trainer makes folds.
type trainer struct {
	*sampling
	model *markovFit
	// observed and own have a table of standardised weights for each stratum: of
	// everyone, and of the fold in hand.
	observed, own []float64
	overall       []float64 // everyone's table, over all strata
	weights       []float64 // for each row
	classes       []class   // without covariates
	// Working memory for the models of the covariates.
	byFeature []weighedRecords
	cases     []logitCase
	method    optimize.LBFGS
	points    [][]float64
}

func newTrainer(s *sampling, model *markovFit) *trainer {
	tables := len(s.strata) * s.size()
	t := &trainer{sampling: s, model: model, observed: make([]float64, tables), own: make([]float64, tables), weights: make([]float64, len(s.record))}
	t.tally(s.people, t.observed)
	t.overall = make([]float64, s.size())
	for observed := range slices.Chunk(t.observed, s.size()) {
		floats.Add(t.overall, observed)
	}
	for _, cells := range s.samples {
		rescale(within(t.overall, cells), 1)
	}
	if s.covariates != nil {
		t.byFeature = make([]weighedRecords, s.covariates.count)
	} else {
		t.classes = t.strataAsClasses()
	}
	return t
}

func (t *trainer) inStratum(tables []float64, stratum int) []float64 {
	return tables[stratum*t.size() : (stratum+1)*t.size()]
}

// tally sets each stratum's table to the standardised weights of some of each row's people.
func (t *trainer) tally(people, tables []float64) {
	clear(tables)
	floats.MulTo(t.weights, people, t.standardised)
	for _, b := range t.blocks {
		t.vectors.Tally(within(t.record, b.rows), within(t.weights, b.rows), t.inArm(t.inStratum(tables, b.stratum), b.arm))
	}
}

// folds makes those of some deals.
func (t *trainer) folds(ctx context.Context, deals int, seed uint64) ([]fold, error) {
	return t.deal(ctx, deals, seed, func(_ int, people []float64) fold { return t.train(people) })
}

// train makes the fold that has this many of each row's people.
func (t *trainer) train(people []float64) fold {
	f := t.pool(people)
	if t.covariates != nil {
		t.classify(&f, people)
		t.holdOut(&f, people)
	} else {
		t.stratify(&f)
	}
	t.rankClasses(&f)
	return f
}

// pool begins a fold with the tables that all its classes share.
func (t *trainer) pool(people []float64) fold {
	t.tally(people, t.own)
	f := fold{trained: make([]float64, len(t.samples)), pooled: make([]float64, t.size())}
	for _, b := range t.blocks {
		own := within(t.inStratum(t.own, b.stratum), t.samples[b.sample])
		floats.Add(within(f.pooled, t.samples[b.sample]), own)
		f.trained[b.sample] += floats.Sum(own) / t.strata[b.stratum].share * b.effective
	}
	for sample, cells := range t.samples {
		rescale(within(f.pooled, cells), f.trained[sample])
	}
	f.unconfounded = t.model.fit(f.pooled)
	for _, cells := range t.samples {
		shrink(within(f.pooled, cells), within(f.unconfounded, cells), float64(cells.to-cells.from))
	}
	return f
}

// rescale makes some weights add up to a total, unless they are all zero. Any that
// are negative, as sums of pseudo-values can be, become zero.
func rescale(weights []float64, total float64) {
	sum := 0.0
	for i, weight := range weights {
		weights[i] = max(0, weight)
		sum += weights[i]
	}
	if sum > 0 {
		floats.Scale(total/sum, weights)
	}
}

// shrink turns counts into shares, after adding some people's worth of a prior.
func shrink(counts, prior []float64, people float64) {
	floats.AddScaled(counts, people, prior)
	floats.Scale(1/floats.Sum(counts), counts)
}

// strataAsClasses centres each stratum on the whole trial's table, since its own fit would
// flatter the scores of a thin one.
func (t *trainer) strataAsClasses() []class {
	classes := make([]class, len(t.strata))
	for i := range classes {
		here := &t.strata[i]
		classes[i] = class{stratum: here, share: here.share, arms: here.arms, centre: t.masked(t.overall, here), parts: within(t.blocks, here.blocks), leader: i}
	}
	return classes
}

// stratify fits the strata as a fold's classes.
func (t *trainer) stratify(f *fold) {
	f.classes, f.fits, f.heldOuts = t.classes, slices.Clone(t.own), floats.SubTo(make([]float64, len(t.own)), t.observed, t.own)
	heldShares := make([]float64, len(t.strata))
	for i, c := range f.classes {
		for _, b := range c.parts {
			cells := t.samples[b.sample]
			fit := within(f.fit(i), cells)
			heldShares[i] += floats.Sum(within(f.heldOut(i), cells)) * b.share / c.share
			rescale(fit, floats.Sum(fit)/c.share*b.effective)
			shrink(fit, within(f.pooled, cells), borrowed)
		}
		if len(t.strata) == 1 {
			copy(f.fits, f.pooled)
		}
		copy(f.fit(i), t.masked(f.fit(i), c.stratum))
	}
	t.complete(f, heldShares)
}

// complete turns each class's tally of the people held out into its part of the
// estimated table: its centre, plus their departures from it. heldShares has their
// share of the population.
func (t *trainer) complete(f *fold, heldShares []float64) {
	const scale = foldsInDeal / (foldsInDeal - 1.0)
	shortfall := 1 - scale*floats.Sum(heldShares)
	for i, c := range f.classes {
		for _, cells := range t.samples {
			heldOut := within(f.heldOut(i), cells)
			weight := scale*(heldShares[i]-floats.Sum(heldOut)) + shortfall*c.share
			for k, centre := range within(c.centre, cells) {
				heldOut[k] = scale*heldOut[k] + weight*centre
			}
		}
	}
}
