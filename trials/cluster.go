package trials

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/scm"
	"github.com/ivbounds/ivbounds/table"
)

// Limits of simulated cluster trials.
const (
	maxClusterSize = 1_000_000
	// minClusters is the fewest in an arm for which the coverage study backs the interval.
	minClusters = 6
	maxClusters = 10_000
	// clusteredReplicates is the default, since each trial is cross-fitted.
	clusteredReplicates = 500
)

// ClusterColumn names the column that a clustered [Simulation] adds.
const ClusterColumn = "Cluster"

// Clustering says that participants are randomised in clusters of one size. The zero
// value randomises them one by one.
type Clustering struct {
	Size int64 `json:"size"`
	// Correlation is the intraclass correlation, within arms, of the outcome and of
	// everything else that is recorded. Each person's own distribution is unchanged.
	Correlation float64 `json:"icc"`
}

func (c Clustering) clustered() bool { return c.Size > 0 }

func (c Clustering) check() error {
	switch {
	case c == Clustering{}:
	case c.Size < 1 || c.Size > maxClusterSize:
		return option.Errorf("‹cluster-size› must be from 1 to %d", maxClusterSize)
	case !(c.Correlation >= 0 && c.Correlation < 1):
		return option.Errorf("‹icc› must be at least 0 and below 1, such as 0.05")
	}
	return nil
}

// allocate is [allocate] in whole clusters. It rounds n up to fill the last.
func (c Clustering) allocate(arms []table.Sample, n int64) []int64 {
	size := max(c.Size, 1)
	sizes := allocate(arms, (n+size-1)/size)
	for i := range sizes {
		sizes[i] *= size
	}
	return sizes
}

// sizeRange returns the least and greatest number of participants in a simulated trial.
func (c Clustering) sizeRange(arms []table.Sample) (least, most int64) {
	if !c.clustered() {
		return int64(len(arms)), maxStudySize
	}
	clusters := int64(minClusters * len(arms))
	for clusters < maxClusters && slices.Min(allocate(arms, clusters)) < minClusters {
		clusters++
	}
	return clusters * c.Size, maxClusters * c.Size
}

// drawTable draws arms of these sizes. Each cluster has its own chances of the cells,
// from the Dirichlet distribution that gives them the population's mean and the correlation.
func (c Clustering) drawTable(random *rand.Rand, population *table.Table, sizes []int64) (*table.Table, error) {
	r, cluster := new(table.Records), int32(0)
	for i, arm := range population.Samples() {
		shares := make([]float64, len(arm.Cells))
		for k, cell := range arm.Cells {
			weight := population.Weight(cell)
			shares[k] = lp.Float(weight.Quo(weight, arm.Total))
		}
		for range sizes[i] / c.Size {
			for k, n := range c.ownChances(random, shares).draw(nil, random, c.Size) {
				if n == 0 {
					continue
				}
				cell := arm.Cells[k]
				r.Z, r.X, r.Y = append(r.Z, int32(cell.Z)), append(r.X, int32(cell.X)), append(r.Y, int32(cell.Y))
				r.Count, r.Cluster = append(r.Count, n), append(r.Cluster, cluster)
			}
			cluster++
		}
	}
	return table.FromRecords(population.Z, population.X, population.Y, table.Variable{}, table.Design{Cluster: ClusterColumn}, r)
}

// ownChances draws one cluster's chances by breaking a stick: each cell takes a beta share of what is left.
func (c Clustering) ownChances(random *rand.Rand, shares []float64) multinomial {
	chances, later := make(multinomial, len(shares)), 0.0
	concentration := 1/c.Correlation - 1
	for k, share := range slices.Backward(shares) {
		if share > 0 {
			chances[k] = share / (share + later)
		}
		if share > 0 && later > 0 && c.Correlation > 0 {
			drawn := distuv.Beta{Alpha: concentration * share, Beta: concentration * later, Src: random}.Rand()
			if !(drawn >= 0) { // both gamma variates underflow when the cluster is all but of one kind
				drawn = float64(oneIf(random.Float64() < chances[k]))
			}
			chances[k] = drawn
		}
		later += share
	}
	return chances
}

// eachClustered is [Simulation.each] for clusters. A cluster takes the arm of a fresh
// participant. Each member is either a fresh participant of that arm or, as in Pólya's
// urn, the double of an earlier member, which makes the correlation exact.
func (s Simulation) eachClustered(ctx context.Context, columns []string, use func(block [][]float64) error) error {
	assignment, found := s.Model.Scope().Find(s.assignment())
	if !found || s.Model.Levels(assignment) == nil {
		return option.Errorf("clusters need a discrete assignment, and the model has none called %s; name it with ‹z›", s.assignment())
	}
	recorded := append(slices.Clone(columns[:len(columns)-1]), assignment)
	next, stop := iter.Pull2(s.Model.Sample(table.MaxParticipants, s.Seed, scm.Names(recorded...)...))
	defer stop()
	fresh := &recruits{next: next, waiting: map[float64][][]float64{}}
	random, block := stream(s.Seed, 1), make([][]float64, len(columns))
	for done, cluster := int64(0), 1.0; done < s.N; cluster++ {
		members, err := fresh.cluster(ctx, random, min(s.Clustering.Size, s.N-done), s.Clustering.Correlation)
		if err != nil {
			return err
		}
		last := len(columns) - 1
		for j := range block {
			block[j] = block[j][:0]
		}
		for _, member := range members {
			for j := range last {
				block[j] = append(block[j], member[j])
			}
			block[last] = append(block[last], cluster)
		}
		if err := use(block); err != nil {
			return err
		}
		done += int64(len(members))
		s.report(done)
	}
	return nil
}

// recruits hands out a model's participants, whose last value is their arm.
type recruits struct {
	next    func() ([][]float64, error, bool)
	waiting map[float64][][]float64
	// arms has those of some participants in the order drawn, for clusters to take.
	arms []float64
}

func (r *recruits) draw(ctx context.Context) error {
	const maxWaiting = 1 << 14 // the rest are passed over, which biases nothing
	block, err, ok := r.next()
	switch {
	case err != nil:
		return err
	case !ok:
		return fmt.Errorf("the simulation is past the limit of %d draws", int64(table.MaxParticipants))
	}
	arms := block[len(block)-1]
	if len(r.arms) == 0 {
		r.arms = slices.Clone(arms)
		return ctx.Err()
	}
	for i, arm := range arms {
		if len(r.waiting[arm]) >= maxWaiting {
			continue
		}
		person := make([]float64, len(block))
		for j, column := range block {
			person[j] = column[i]
		}
		r.waiting[arm] = append(r.waiting[arm], person)
	}
	return ctx.Err()
}

func (r *recruits) cluster(ctx context.Context, random *rand.Rand, size int64, correlation float64) ([][]float64, error) {
	if len(r.arms) == 0 {
		if err := r.draw(ctx); err != nil {
			return nil, err
		}
	}
	arm := r.arms[0]
	r.arms = r.arms[1:]
	members := make([][]float64, 0, size)
	for range size {
		if earlier, copies := polyaDraw(random, len(members), correlation); copies {
			members = append(members, members[earlier])
			continue
		}
		for len(r.waiting[arm]) == 0 {
			if err := r.draw(ctx); err != nil {
				return nil, err
			}
		}
		members = append(members, r.waiting[arm][0])
		r.waiting[arm] = r.waiting[arm][1:]
	}
	return members, nil
}

// polyaDraw says whether the next draw from an urn repeats one of the earlier ones, and
// which. Any two draws are then the same one with a chance equal to the correlation.
func polyaDraw(random *rand.Rand, earlier int, correlation float64) (which int, repeats bool) {
	position := random.Float64() * (float64(earlier) + 1/correlation - 1)
	return int(min(position, float64(earlier))), position < float64(earlier)
}
