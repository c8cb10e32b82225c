package infer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/infer/internal/mcmc"
	"github.com/ivbounds/ivbounds/internal/parallel"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// Limits and defaults of [SamplePosterior].
const (
	// maxStratumTypes is the most response types in one stratum, and maxPosteriorTypes over all strata.
	maxStratumTypes   = 5000
	maxPosteriorTypes = 16_000
	// maxPosteriorEquations is the most equations that tie variables together: about one
	// for each cell of a stratum, or of all strata if a limit is assumed.
	maxPosteriorEquations = 300
	// MinPriorWeight and MaxPriorWeight limit a type's Dirichlet parameter.
	MinPriorWeight = 0.001
	MaxPriorWeight = 1e6
	// MinDraws and MaxDraws limit [PosteriorOptions].Draws.
	MinDraws     = 1000
	MaxDraws     = 200_000
	DefaultDraws = 4000
	// PosteriorChains is the number of chains.
	PosteriorChains = 4
)

const (
	// defaultPriorTotal is the weight of the flat prior on a binary trial's 16 types.
	// A flat prior on hundreds of types would outweigh many a trial. Less than 1 for
	// a stratum would say that it has very few types, and leave the chains stuck among those.
	defaultPriorTotal = 16
	// maxSamplerWork limits thinning: it is the most variables times sweeps for DefaultDraws.
	maxSamplerWork = 50_000_000
	// stratumThinning is allowed however many the strata are, if that is within the limit for one of them.
	stratumThinning = 8
)

// A Prior is a Dirichlet distribution over the response types of each stratum,
// cut down to the populations that keep any assumed limits.
type Prior struct {
	// Weight is each type's parameter, in participants. Zero means 1, the flat
	// prior, for up to 16 types, and otherwise a total of 16 shared equally, or of 1 for each stratum if that is more.
	Weight float64
	// Exceptions give other weights to some types. The last that applies counts.
	Exceptions []PriorException
}

// A PriorException gives its own weight to each type of which a statement is true.
type PriorException struct {
	Who    query.Expr
	Weight float64
}

// PosteriorOptions are the choices of [SamplePosterior]. The zero value gives the defaults.
type PosteriorOptions struct {
	Prior Prior
	// Draws is the number kept, over all chains.
	Draws int
	Seed  uint64
	// Progress, if set, is called from several goroutines. The total may grow.
	Progress func(done, total int)
}

// A Posterior holds draws from the prior and the posterior of some questions.
type Posterior struct {
	// Types counts the response types, over all strata. Weight is the prior's
	// parameter for a type with no exception, and TotalWeight the sum over all.
	Types               int
	Weight, TotalWeight float64
	// Thinning is the number of sweeps between one draw and the next.
	Thinning int
	// Mixing is the worst of the questions' posteriors and of the likelihood.
	Mixing    Mixing
	Questions []QuestionDraws
}

// QuestionDraws are the draws of one question. All are nil if it is a ratio
// whose denominator is zero for every type.
type QuestionDraws struct {
	Prior, Value Draws
	// Lower and Upper are the sharp bounds in the table that a drawn population
	// would give, for an evenly spaced part of the draws. Unlike Value, they
	// settle on the truth whatever the prior. They are nil if the assumptions leave
	// such tables no room for rounding.
	Lower, Upper Draws
	// Linear is set unless the question is a ratio, which may have no mean.
	Linear bool
}

// SamplePosterior is the Bayesian analysis of Chickering and Pearl (1997): a
// Dirichlet prior over response types, and a multinomial likelihood for each
// sample. It thins the chains until they mix, or until its work is at a limit;
// see Posterior.Mixing. The result depends on the seed and not on the cores.
func SamplePosterior(ctx context.Context, program *bounds.Program, questions []query.Expr, options PosteriorOptions) (*Posterior, error) {
	options.Draws = cmp.Or(options.Draws, DefaultDraws)
	if options.Draws < MinDraws || options.Draws > MaxDraws {
		return nil, fmt.Errorf("the number of draws must be from %d to %d", MinDraws, MaxDraws)
	}
	s, err := newSampler(ctx, program, questions, options)
	if err != nil {
		return nil, err
	}
	prior, err := s.run(ctx, 0)
	if err != nil {
		return nil, err
	}
	posterior, err := s.run(ctx, 1)
	if err != nil {
		return nil, err
	}
	p := &s.result
	p.Thinning, p.Mixing = posterior.thinning, posterior.mixing
	var defined []query.Expr
	for i, q := range s.questions {
		p.Questions[q.position].Prior, p.Questions[q.position].Value = prior.values[i], posterior.values[i]
		defined = append(defined, questions[q.position])
	}
	return p, s.addBounds(ctx, program, defined, posterior.tables)
}

type sampler struct {
	*mcmc.Density
	options   PosteriorOptions
	questions []typeRatio
	// boundDraws is the number of draws from each chain whose bounds are found.
	boundDraws    int
	done, planned atomic.Int64
	result        Posterior
}

// A typeRatio is a question's value for each type of a density.
type typeRatio struct {
	position               int
	numerator, denominator []float64
}

func (r typeRatio) at(population []float64) float64 {
	if r.denominator == nil {
		return floats.Dot(r.numerator, population)
	}
	return floats.Dot(r.numerator, population) / floats.Dot(r.denominator, population)
}

func hasLikelihood(t *table.Table) error {
	switch {
	case !t.HasCounts():
		return errors.New("a posterior needs counts: probabilities carry no sample size, so they have no likelihood")
	case t.Prevalence() != nil:
		return errors.New("there is no posterior for case-control data: sampling on the outcome leaves the arms' sizes unknown, and reweighted counts are not a likelihood")
	case !t.Multinomial():
		return fmt.Errorf("a posterior needs plain counts of independent participants, and cannot allow for %s; the bounds' interval does", departure(&t.Design))
	}
	return nil
}

func newSampler(ctx context.Context, program *bounds.Program, questions []query.Expr, options PosteriorOptions) (*sampler, error) {
	data := program.Problem().Table
	if err := hasLikelihood(data); err != nil {
		return nil, err
	}
	m, err := program.Matrix(nil, maxPosteriorTypes)
	if errors.Is(err, response.ErrTooLarge) || program.NumTypes() > maxStratumTypes {
		return nil, fmt.Errorf("%w: a posterior takes up to %d in a stratum, and %d over all strata; %s",
			response.ErrTooLarge, maxStratumTypes, maxPosteriorTypes, table.MergeAdvice)
	} else if err != nil {
		return nil, err
	}
	inside, err := mcmc.Interior(ctx, m)
	if err != nil {
		return nil, err
	}
	s := &sampler{options: options}
	for _, share := range inside[:len(m.Types)] {
		if share > 0 {
			s.result.Types++
		}
	}
	strata := len(slices.Compact(slices.Clone(m.Strata)))
	s.result.Weight = cmp.Or(options.Prior.Weight, min(1, float64(max(defaultPriorTotal, strata))/float64(s.result.Types)))
	weights, err := priorWeights(program, len(m.Types), s.result.Weight, options.Prior.Exceptions)
	if err != nil {
		return nil, err
	}
	if s.Density, err = mcmc.NewDensity(data, m, inside, weights); err != nil {
		return nil, err
	}
	_, _, equations := s.Size()
	if equations > maxPosteriorEquations {
		return nil, fmt.Errorf("%w: the posterior has %d linked equations and the limit is %d; merge strata or levels", lp.ErrTooLarge, equations, maxPosteriorEquations)
	}
	s.result.TotalWeight = floats.Sum(s.Weights)
	// Each of these draws costs two exact linear programs for each question.
	s.boundDraws = max(options.Draws*10/max(len(m.Cells), 20), MinDraws) / PosteriorChains
	return s, s.addQuestions(program, questions)
}

func checkWeight(weight float64) error {
	if weight >= MinPriorWeight && weight <= MaxPriorWeight {
		return nil
	}
	return fmt.Errorf("a prior weight must be from %g to %.0f, not %g", MinPriorWeight, MaxPriorWeight, weight)
}

func priorWeights(program *bounds.Program, types int, usual float64, exceptions []PriorException) ([]float64, error) {
	weights := slices.Repeat([]float64{usual}, types)
	for _, exception := range exceptions {
		if err := checkWeight(exception.Weight); err != nil {
			return nil, err
		}
		m, err := program.Matrix(query.Expect{Probability: true, Of: exception.Who}, maxPosteriorTypes)
		if err != nil {
			return nil, fmt.Errorf("the prior for %v: %w", exception.Who, err)
		}
		applies := false
		for j := range weights {
			if m.Columns[j].Cost.Sign() != 0 {
				weights[j], applies = exception.Weight, true
			}
		}
		if !applies {
			return nil, fmt.Errorf("the prior for %v applies to no response type that the assumptions allow", exception.Who)
		}
	}
	return weights, checkWeight(usual)
}

func (s *sampler) addQuestions(program *bounds.Program, questions []query.Expr) error {
	for position, question := range questions {
		m, err := program.Matrix(question, maxPosteriorTypes)
		if err != nil {
			return err
		}
		r := typeRatio{position: position}
		for _, j := range s.Columns {
			r.numerator = append(r.numerator, lp.Float(m.Columns[j].Cost))
			if m.Denominator != nil {
				r.denominator = append(r.denominator, lp.Float(m.Denominator[j]))
			}
		}
		s.result.Questions = append(s.result.Questions, QuestionDraws{Linear: m.Denominator == nil})
		if m.Denominator == nil || slices.ContainsFunc(r.denominator, func(v float64) bool { return v != 0 }) {
			s.questions = append(s.questions, r)
		}
	}
	return nil
}

func (s *sampler) advance(steps int) {
	if done := s.done.Add(int64(steps)); s.options.Progress != nil {
		s.options.Progress(int(done), int(s.planned.Load()))
	}
}

// A samplerRun is the draws of one distribution.
type samplerRun struct {
	values   []Draws     // for each question, and then the log-likelihood
	tables   [][][]int64 // for some draws of each chain, from [mcmc.Chain.Recorded]
	thinning int
	mixing   Mixing
}

// run samples the prior (data = 0) or the posterior (data = 1). A round that
// has not mixed becomes warm-up for another that is thinned more.
func (s *sampler) run(ctx context.Context, data float64) (*samplerRun, error) {
	chains := make([]*mcmc.Chain, PosteriorChains)
	err := parallel.Each(ctx, len(chains), func(ctx context.Context, i int) error {
		chains[i] = mcmc.NewChain(s.Density, s.options.Seed, uint64(i+int(data)*len(chains)))
		return chains[i].WarmUp(ctx, data)
	})
	if err != nil {
		return nil, err
	}
	length := s.options.Draws / len(chains)
	r := &samplerRun{values: make([]Draws, len(s.questions)+1), thinning: 1}
	for i := range r.values {
		r.values[i] = slices.Collect(slices.Chunk(make([]float64, length*len(chains)), length))
	}
	wanted := max(minEffectiveSize, float64(s.options.Draws)/10)
	variables, tied, _ := s.Size()
	affordable := maxSamplerWork / DefaultDraws / variables
	affordable = max(affordable, min(stratumThinning, maxSamplerWork/DefaultDraws/tied))
	if data > 0 {
		r.tables = make([][][]int64, len(chains))
		r.thinning = max(1, 200/variables) // sweeps of a small model are cheap
		s.planned.Add(int64(s.boundDraws * len(chains) * len(s.questions)))
	}
	for {
		s.planned.Add(int64(length * len(chains) * r.thinning / sweepsPerStep))
		err := parallel.Each(ctx, len(chains), func(ctx context.Context, i int) error { return s.record(ctx, chains[i], i, r) })
		if err != nil {
			return nil, err
		}
		r.mixing = Mixing{Bulk: math.Inf(1), Tail: math.Inf(1)}
		for _, draws := range r.values {
			r.mixing = r.mixing.worse(draws.Mixing())
		}
		size := min(r.mixing.Bulk, r.mixing.Tail)
		if (r.mixing.Good() && size >= wanted) || 2*r.thinning > affordable {
			return r, nil
		}
		r.thinning = min(affordable, int(float64(r.thinning)*min(max(2, 1.5*wanted/size), 8)))
	}
}

// sweepsPerStep is roughly how many sweeps take as long as the bounds of one draw.
const sweepsPerStep = 20

func (s *sampler) record(ctx context.Context, c *mcmc.Chain, i int, r *samplerRun) error {
	length, sweeps := len(r.values[0][i]), 0
	var tables [][]int64
	for k := range length {
		for range r.thinning {
			c.Sweep()
			if sweeps++; sweeps%sweepsPerStep == 0 {
				if err := ctx.Err(); err != nil {
					return err
				}
				s.advance(1)
			}
		}
		population := c.Population()
		for q, question := range s.questions {
			r.values[q][i][k] = question.at(population)
		}
		r.values[len(s.questions)][i][k] = c.LogLikelihood()
		if r.tables != nil && len(tables)*length <= k*s.boundDraws && len(tables) < s.boundDraws {
			tables = append(tables, c.Recorded())
			r.tables[i] = tables
		}
	}
	return nil
}

func (s *sampler) addBounds(ctx context.Context, program *bounds.Program, questions []query.Expr, tables [][][]int64) (err error) {
	bounders := make([]*mcmc.Bounder, len(tables))
	for i := range bounders {
		if bounders[i], err = s.NewBounder(program, questions); err != nil {
			return err
		}
	}
	length := len(tables[0])
	ends := make([][][2]float64, len(tables)*length)
	err = parallel.Each(ctx, len(tables), func(ctx context.Context, i int) (err error) {
		for k := 0; k < length && err == nil; k++ {
			ends[i*length+k], err = bounders[i].Bounds(ctx, tables[i][k])
			err = cmp.Or(err, ctx.Err())
			s.advance(len(questions))
		}
		return err
	})
	if err != nil {
		return err
	}
	for q, question := range s.questions {
		result := &s.result.Questions[question.position]
		for side, draws := range []*Draws{&result.Lower, &result.Upper} {
			values := make([]float64, len(ends))
			for i := range values {
				values[i] = ends[i][q][side]
			}
			if !slices.ContainsFunc(values, math.IsNaN) {
				*draws = slices.Collect(slices.Chunk(values, length))
			}
		}
	}
	return nil
}
