package iv

import (
	"cmp"
	"context"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// PosteriorOptions say what to sample and how. The zero value gives the
// posterior of ACE under the default prior.
type PosteriorOptions struct {
	// Ask, Assume and Margin are as in [Options], but the default target is ACE alone.
	Ask
	Assume []string
	Margin *big.Rat
	// Level is that of the credible intervals; zero means 0.95.
	Level float64
	// Prior lists Dirichlet weights: "0.5" for every response type, or
	// "Y(X=1) < Y(X=0): 0.1" for those of which a statement is true. See [infer.Prior].
	Prior []string
	// Draws, Seed and Progress are as in [infer.PosteriorOptions].
	Draws    int
	Seed     uint64
	Progress func(done, total int)
}

// A PosteriorResult is the Bayesian analysis of one table.
type PosteriorResult struct {
	// Result has the data, the checks and the sample's own bounds, but no estimates.
	*Result
	Level   float64        `json:"level"`
	Prior   PriorAccount   `json:"prior"`
	Sampler SamplerAccount `json:"sampler"`
	// Posteriors has an entry for each of Result.Bounds.
	Posteriors []QuestionPosterior `json:"posteriors"`
}

// A PriorAccount states the Dirichlet prior. Weights are in participants.
type PriorAccount struct {
	Types       int           `json:"types"`
	Weight      float64       `json:"weight"`
	Exceptions  []PriorWeight `json:"exceptions,omitempty"`
	TotalWeight float64       `json:"total_weight"`
}

// A PriorWeight is the weight of the types of which a statement is true.
type PriorWeight struct {
	Who    string  `json:"who"`
	Weight float64 `json:"weight"`
}

// A SamplerAccount says how the draws were made, and how well the worst of them mixed.
type SamplerAccount struct {
	Chains   int    `json:"chains"`
	Draws    int    `json:"draws"`
	Thinning int    `json:"thinning"`
	Seed     uint64 `json:"seed"`
	infer.Mixing
	Converged bool `json:"converged"`
}

// A QuestionPosterior sets a question's prior beside its posterior. Its
// distributions are nil if the question is undefined.
type QuestionPosterior struct {
	Target    string   `json:"target"`
	Contrast  []string `json:"contrast,omitempty"`
	Treatment string   `json:"treatment,omitempty"`
	Query     string   `json:"query"`
	// Against is no effect, or the margin, if the question has either.
	Against   *float64      `json:"against,omitempty"`
	Prior     *Distribution `json:"prior"`
	Posterior *Distribution `json:"posterior"`
	// LowerBound and UpperBound are the posteriors of the population's sharp bounds.
	LowerBound *Distribution `json:"lower_bound"`
	UpperBound *Distribution `json:"upper_bound"`
}

// Posterior is the Bayesian analysis of Chickering and Pearl (1997), for any
// question and assumptions. It needs counts that are not case-control data.
func Posterior(ctx context.Context, t *table.Table, options PosteriorOptions) (*PosteriorResult, error) {
	if slices.Contains(options.Targets, Natural) {
		return nil, option.Errorf("natural is another way to bound ace, not a quantity with a posterior of its own; ask for ace")
	}
	if err := refuseMedian(options.Targets); err != nil {
		return nil, err
	}
	if len(options.Targets) == 0 && len(options.Queries) == 0 {
		options.Targets = []Target{ACE}
	}
	options.Draws = cmp.Or(options.Draws, infer.DefaultDraws)
	if options.Draws < infer.MinDraws || options.Draws > infer.MaxDraws {
		return nil, option.Errorf("‹draws› must be from %d to %d", infer.MinDraws, infer.MaxDraws)
	}
	a, err := newAnalysis(t, Options{Targets: options.Targets, Queries: options.Queries, Contrast: options.Contrast,
		Assume: options.Assume, Margin: options.Margin, Level: options.Level})
	if err != nil {
		return nil, err
	}
	if a.Scale != nil || a.assumed().Has(effect.MissingGap) {
		return nil, option.Errorf("the posterior needs counts in categories, with no limit on the missing outcomes; cut a measurement with ‹y-cuts›, or use analyze")
	}
	if err := a.ask(); err != nil {
		return nil, err
	}
	prior, err := parsePrior(t, options.Prior)
	if err != nil {
		return nil, err
	}
	var questions []query.Expr
	for _, q := range a.questions {
		questions = append(questions, q.Expr)
	}
	draws, err := infer.SamplePosterior(ctx, a.study.Program(), questions,
		infer.PosteriorOptions{Prior: prior, Draws: options.Draws, Seed: options.Seed, Progress: options.Progress})
	if err != nil {
		return nil, err
	}
	r := &PosteriorResult{
		Level: a.options.Level,
		Prior: PriorAccount{Types: draws.Types, Weight: draws.Weight, TotalWeight: math.Round(draws.TotalWeight*1e6) / 1e6},
		Sampler: SamplerAccount{Chains: infer.PosteriorChains, Draws: options.Draws - options.Draws%infer.PosteriorChains,
			Thinning: draws.Thinning, Seed: options.Seed, Mixing: draws.Mixing, Converged: draws.Mixing.Good()},
	}
	for _, e := range prior.Exceptions {
		r.Prior.Exceptions = append(r.Prior.Exceptions, PriorWeight{e.Who.String(), e.Weight})
	}
	a.note("prior-inside-bounds", "The data can fix the bounds, but not the position between them: that comes from the prior at any sample size.")
	if t.HasMissing() {
		a.note("missing-prior", "Each true cell has its own chance of going unrecorded, with a flat prior, so values are not taken to be missing at random.")
	}
	if r.Result, err = a.run(ctx, a.addConflicts); err != nil {
		return nil, err
	}
	for i, b := range r.Bounds {
		r.Posteriors = append(r.Posteriors, r.questionPosterior(b, draws.Questions[i]))
	}
	return r, nil
}

func (r *PosteriorResult) questionPosterior(b effect.Entry, draws infer.QuestionDraws) QuestionPosterior {
	p := QuestionPosterior{Target: b.Target, Contrast: b.Contrast, Treatment: b.Treatment, Query: b.Query}
	if against, _ := r.against(b); against != nil {
		p.Against = new(lp.Float(against))
	}
	describe := func(d infer.Draws) *Distribution { return distributionOf(d, r.Level, p.Against, draws.Linear) }
	p.Prior, p.Posterior = describe(draws.Prior), describe(draws.Value)
	p.LowerBound, p.UpperBound = describe(draws.Lower), describe(draws.Upper)
	return p
}

func parsePrior(t *table.Table, texts []string) (prior infer.Prior, err error) {
	for _, text := range texts {
		colon := strings.LastIndex(text, ":")
		number, ok := table.ParseNumber(strings.TrimSpace(text[colon+1:]))
		if !ok {
			return prior, option.Errorf("‹prior› %s: give a weight for every type, such as 0.5, or for some, such as 'Y(X=1) < Y(X=0): 0.1'", text)
		}
		weight := lp.Float(number)
		if weight < infer.MinPriorWeight || weight > infer.MaxPriorWeight {
			return prior, option.Errorf("‹prior› %s: a weight must be from %g to %.0f; to rule types out, use ‹assume›", text, infer.MinPriorWeight, infer.MaxPriorWeight)
		}
		if colon < 0 {
			prior.Weight = weight
			continue
		}
		who, err := effect.Parse(t, text[:colon])
		if err != nil {
			return prior, option.Errorf("‹prior›: %w", err)
		}
		if !query.IsEvent(who) || query.AboutPopulation(who) {
			return prior, option.Errorf("‹prior› %s: before the colon, put a statement about one person, such as Y(X=1) < Y(X=0)", text)
		}
		prior.Exceptions = append(prior.Exceptions, infer.PriorException{Who: who, Weight: weight})
	}
	return prior, nil
}
