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
	"github.com/ivbounds/ivbounds/internal/parallel"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// Limits and defaults of [SamplePosterior].
const (
	// MaxPosteriorTypes is the most response types, over all strata.
	MaxPosteriorTypes = 5000
	// MaxPosteriorEquations is the most equations that tie variables together: about one
	// for each cell of a stratum, or of all strata if a limit is assumed.
	MaxPosteriorEquations = 300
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
	// A flat prior on hundreds of types would outweigh many a trial.
	defaultPriorTotal = 16
	// maxSamplerWork limits thinning: it is the most variables times sweeps for DefaultDraws.
	maxSamplerWork = 5e7
	warmUpSweeps   = 300
)

// A Prior is a Dirichlet distribution over the response types of each stratum,
// cut down to the populations that keep any assumed limits.
type Prior struct {
	// Weight is each type's parameter, in participants. Zero means 1, the flat
	// prior, for up to 16 types, and otherwise a total of 16 shared equally.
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
	return p, s.addBounds(ctx, program.Problem(), defined, posterior.tables)
}

type sampler struct {
	*density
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
	m, err := program.Matrix(nil, MaxPosteriorTypes)
	if errors.Is(err, response.ErrTooLarge) {
		return nil, fmt.Errorf("%w: a posterior takes up to %d over all strata; %s", response.ErrTooLarge, MaxPosteriorTypes, table.MergeAdvice)
	} else if err != nil {
		return nil, err
	}
	inside, err := insideLimits(ctx, m)
	if err != nil {
		return nil, err
	}
	s := &sampler{options: options}
	for _, share := range inside[:len(m.Types)] {
		if share > 0 {
			s.result.Types++
		}
	}
	s.result.Weight = cmp.Or(options.Prior.Weight, min(1, defaultPriorTotal/float64(s.result.Types)))
	weights, err := priorWeights(program, len(m.Types), s.result.Weight, options.Prior.Exceptions)
	if err != nil {
		return nil, err
	}
	if s.density, err = newDensity(data, m, inside, weights); err != nil {
		return nil, err
	}
	for _, b := range s.blocks {
		if b.rows > MaxPosteriorEquations {
			return nil, fmt.Errorf("%w: the posterior has %d linked equations and the limit is %d; merge strata or levels", lp.ErrTooLarge, b.rows, MaxPosteriorEquations)
		}
	}
	s.result.TotalWeight = floats.Sum(s.weights)
	// Each of these draws costs two exact linear programs for each question.
	s.boundDraws = max(options.Draws*10/max(len(m.Cells), 20), MinDraws) / PosteriorChains
	return s, s.addQuestions(program, questions)
}

func priorWeights(program *bounds.Program, types int, usual float64, exceptions []PriorException) ([]float64, error) {
	check := func(weight float64) error {
		if weight >= MinPriorWeight && weight <= MaxPriorWeight {
			return nil
		}
		return fmt.Errorf("a prior weight must be from %g to %.0f, not %g", MinPriorWeight, MaxPriorWeight, weight)
	}
	weights := slices.Repeat([]float64{usual}, types)
	for _, exception := range exceptions {
		if err := check(exception.Weight); err != nil {
			return nil, err
		}
		m, err := program.Matrix(query.Expect{Probability: true, Of: exception.Who}, MaxPosteriorTypes)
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
	return weights, check(usual)
}

func (s *sampler) addQuestions(program *bounds.Program, questions []query.Expr) error {
	for position, question := range questions {
		m, err := program.Matrix(question, MaxPosteriorTypes)
		if err != nil {
			return err
		}
		r := typeRatio{position: position}
		for _, j := range s.columns {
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
	tables   [][][]int64 // for some draws of each chain, from [density.recorded]
	thinning int
	mixing   Mixing
}

// run samples the prior (data = 0) or the posterior (data = 1). A round that
// has not mixed becomes warm-up for another that is thinned more.
func (s *sampler) run(ctx context.Context, data float64) (*samplerRun, error) {
	chains := make([]*chain, PosteriorChains)
	err := parallel.Each(ctx, len(chains), func(ctx context.Context, i int) error {
		chains[i] = newChain(s.density, s.options.Seed, uint64(i+int(data)*len(chains)))
		return chains[i].warmUp(ctx, data)
	})
	if err != nil {
		return nil, err
	}
	length := s.options.Draws / len(chains)
	r := &samplerRun{values: make([]Draws, len(s.questions)+1), tables: make([][][]int64, len(chains)), thinning: 1}
	for i := range r.values {
		r.values[i] = slices.Collect(slices.Chunk(make([]float64, length*len(chains)), length))
	}
	wanted := max(minEffectiveSize, float64(s.options.Draws)/10)
	if data > 0 {
		r.thinning = max(1, 200/len(s.factors)) // sweeps of a small model are cheap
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
		affordable := int(maxSamplerWork / (DefaultDraws * float64(len(s.factors))))
		if (r.mixing.Good() && size >= wanted) || 2*r.thinning > affordable {
			return r, nil
		}
		r.thinning = min(affordable, int(float64(r.thinning)*min(max(2, 1.5*wanted/size), 8)))
	}
}

// sweepsPerStep is roughly how many sweeps take as long as the bounds of one draw.
const sweepsPerStep = 20

// warmUp brings in the data gradually. The posterior of a large trial is so
// narrow that a chain would otherwise have a long walk to it.
func (c *chain) warmUp(ctx context.Context, data float64) error {
	c.scaleData(data)
	participants := max(c.participants, 1)
	for i := range 2 * warmUpSweeps {
		if err := ctx.Err(); err != nil {
			return err
		}
		c.scaleData(data * math.Pow(participants, min(float64(i)/warmUpSweeps-1, 0)))
		c.sweep()
	}
	return nil
}

func (s *sampler) record(ctx context.Context, c *chain, i int, r *samplerRun) error {
	length, sweeps := len(r.values[0][i]), 0
	r.tables[i] = r.tables[i][:0]
	for k := range length {
		for range r.thinning {
			c.sweep()
			if sweeps++; sweeps%sweepsPerStep == 0 {
				if err := ctx.Err(); err != nil {
					return err
				}
				s.advance(1)
			}
		}
		population := c.population()
		for q, question := range s.questions {
			r.values[q][i][k] = question.at(population)
		}
		r.values[len(s.questions)][i][k] = c.logLikelihood()
		if c.participants > 0 && len(r.tables[i])*length <= k*s.boundDraws && len(r.tables[i]) < s.boundDraws {
			r.tables[i] = append(r.tables[i], s.recorded(c.value))
		}
	}
	return nil
}

func (s *sampler) addBounds(ctx context.Context, problem bounds.Problem, questions []query.Expr, tables [][][]int64) error {
	all := slices.Concat(tables...)
	ends := make([][][2]float64, len(all))
	err := parallel.Each(ctx, len(all), func(ctx context.Context, i int) (err error) {
		ends[i], err = s.populationBounds(ctx, problem, questions, all[i])
		s.advance(len(questions))
		return err
	})
	if err != nil {
		return err
	}
	for q, question := range s.questions {
		result := &s.result.Questions[question.position]
		for side, draws := range []*Draws{&result.Lower, &result.Upper} {
			values := make([]float64, len(all))
			for i := range values {
				values[i] = ends[i][q][side]
			}
			if !slices.ContainsFunc(values, math.IsNaN) {
				*draws = slices.Collect(slices.Chunk(values, len(tables[0])))
			}
		}
	}
	return nil
}
