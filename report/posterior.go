package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/report/chart"
	"github.com/ivbounds/ivbounds/report/page"
)

// Posterior words the result of [iv.Posterior].
func Posterior(result *iv.PosteriorResult, style Style) *page.Document {
	p := posterior{result, newTrial(result.Result, style)}
	d := style.document("Bayesian analysis of the "+p.trial.topic(), page.Brief{page.Paragraphf("%v", p.trial.source())})
	d.Add(p.warnings()...)
	for i := range p.trial.headline() {
		d.Add(p.answer(i))
	}
	for i := range result.Posteriors {
		d.Add(p.question(i)...)
	}
	d.AddFull(page.Heading("Data and checks"))
	d.AddFull(p.trial.participants(true), p.trial.checks(), p.trial.inequalities())
	d.AddFull(page.Heading("Methods"))
	d.Add(p.methods(), noteTexts(result.Notes), p.records())
	return d
}

type posterior struct {
	*iv.PosteriorResult
	trial trial
}

func (p posterior) warnings() []page.Block {
	var blocks []page.Block
	if check := p.ModelCheck(); check.Rejected && !check.PValue.Exists() {
		blocks = append(blocks, misfit(&p.Result.Result))
	} else if check.Rejected {
		blocks = append(blocks, page.Warningf("The data reject the model (%v). A posterior takes the model for granted, so the one below cannot be trusted; "+
			"the checks show what fails.", checkPValue(check)))
	} else if !check.Holds {
		blocks = append(blocks, page.Paragraphf("The sample departs from the model by no more than chance explains (%v).", checkPValue(check)))
	}
	if s := p.Sampler; !s.Converged {
		blocks = append(blocks, page.Warningf("The chains have not mixed (R-hat %.3f, effective sample size %.0f; wanted: at most 1.01, at least 400), "+
			"so the figures are rough. Take more draws, or give the prior more weight.", s.RHat, min(s.Bulk, s.Tail)))
	}
	return blocks
}

// chanceWords writes a share of draws, which cannot show a chance to be exactly 0 or 1.
func chanceWords(share bounds.Number) page.Text {
	switch {
	case !share.Exists():
		return page.Estimate(math.NaN())
	case share < 0.001:
		return page.Words("<0.1%")
	case share > 0.999:
		return page.Words(">99.9%")
	}
	return percentWords(float64(share))
}

// likelierSide returns the side of Against that the posterior favours, and how to read its chance.
func likelierSide(q iv.QuestionPosterior) (string, func(*iv.Distribution) bounds.Number) {
	if q.Posterior.Below > q.Posterior.Above {
		return "below", func(d *iv.Distribution) bounds.Number { return d.Below }
	}
	return "above", func(d *iv.Distribution) bounds.Number { return d.Above }
}

func (p posterior) answer(i int) page.Block {
	q, b := p.Posteriors[i], p.Bounds[i]
	subject, u := sentenceCase(assuming(p.Assumptions)+p.trial.subject(b)), p.trial.unit(b)
	if q.Posterior == nil {
		return page.Answerf("%s is undefined: its denominator is zero in every population.", subject)
	}
	parts := []page.Text{page.Textf("%s has a posterior median of %v, with a %v credible interval of %v.",
		subject, u.spanWords(bounds.Span{Lower: q.Posterior.Median, Upper: q.Posterior.Median}), page.Given(p.Level).Percent(), u.span(q.Posterior.Span))}
	if b.Verdict != nil {
		side, chance := likelierSide(q)
		parts = append(parts, page.Textf("The probability that it is %s %v is %v.", side, u.referenceWords(b.Verdict), chanceWords(chance(q.Posterior))))
		if hasRoom(q) {
			// The bounds come from fewer draws, which could put this just above its limit.
			both, lead := min(chance(q.LowerBound), chance(q.UpperBound), chance(q.Posterior)), "The"
			if both < chance(q.Posterior)-0.05 {
				lead = "That leans on the prior, which alone sets the position between the bounds: the"
			}
			parts = append(parts, page.Textf("%s probability that both bounds are %s %v is %v.", lead, side, u.referenceWords(b.Verdict), chanceWords(both)))
		}
	}
	return page.Answerf("%v", page.Join(" ", parts...))
}

// hasRoom reports whether the question has bounds that differ, and so is not identified.
func hasRoom(q iv.QuestionPosterior) bool {
	return q.LowerBound != nil && q.LowerBound.Span != q.UpperBound.Span
}

type namedDistribution struct {
	name string
	*iv.Distribution
}

func distributionsOf(q iv.QuestionPosterior) []namedDistribution {
	var all []namedDistribution
	for _, d := range []namedDistribution{{"Prior", q.Prior}, {"Posterior", q.Posterior}, {"Lower bound", q.LowerBound}, {"Upper bound", q.UpperBound}} {
		if d.Distribution != nil {
			all = append(all, d)
		}
	}
	return all
}

func (p posterior) question(i int) []page.Block {
	q, b := p.Posteriors[i], p.Bounds[i]
	u := p.trial.unit(b)
	label, axis := u.labelled(p.trial.label(b)), p.trial.axis(b)
	if q.Posterior == nil {
		return []page.Block{page.Heading(label), page.Paragraphf("Undefined: its denominator is always zero.")}
	}
	side, chance := likelierSide(q)
	chanceHeading := ""
	if q.Against != nil {
		chanceHeading = page.Textf("P(%s %v)", side, u.show(page.Given(*q.Against))).Show(0)
	}
	level := page.Given(p.Level).Percent().Show(0)
	t := page.Table{Columns: []string{"Distribution", "Median", level + " credible interval", chanceHeading, "R-hat", "ESS"}}
	forest := chart.Forest{Axis: axis, PointName: "median", IntervalName: level + " credible interval"}
	shown := distributionsOf(q)
	if !hasRoom(q) {
		shown = shown[:2]
	}
	for _, d := range shown {
		t.Add(d.name, u.value(d.Median), u.span(d.Span), page.Figures{Text: chanceWords(chance(d.Distribution))},
			page.Figures{Text: page.Textf("%.3f", d.RHat)}, page.Count(int(min(d.Bulk, d.Tail))))
		forest.Rows = append(forest.Rows, chart.Row{Label: d.name, Value: u.chartSpan(bounds.Span{Lower: d.Median, Upper: d.Median}), Interval: u.chartSpan(d.Span)})
	}
	if q.Against != nil {
		forest.Marks = []chart.Mark{{At: u.plotted(*q.Against)}}
	}
	blocks := []page.Block{page.Heading(label), withoutBlankColumns(t)}
	if i == 0 {
		blocks = append(blocks, page.Brief{page.Figure{Chart: forest}})
	}
	if b.Lower.Exists() && b.Interval != nil && !b.Interval.Rejected() {
		blocks = append(blocks, page.Paragraphf("With no prior, the sample gives %v, and the %s confidence interval is %v.",
			u.span(b.Span), level, u.span(b.Interval.Span())))
	}
	return append(blocks, page.Full{page.Figure{Caption: "Prior and posterior", Chart: densityOf(q, axis, u), Main: i == 0}})
}

func densityOf(q iv.QuestionPosterior, axis string, u unit) chart.Density {
	density := chart.Density{Axis: axis}
	for _, d := range []namedDistribution{{"posterior", q.Posterior}, {"prior", q.Prior}} {
		if x, y := d.Density(); x != nil {
			density.Curves = append(density.Curves, chart.Curve{Label: d.name, X: u.allPlotted(x), Y: y})
		}
	}
	if hasRoom(q) {
		density.Marks = []chart.Mark{
			{At: u.plotted(float64(q.LowerBound.Median)), Label: "lower bound"},
			{At: u.plotted(float64(q.UpperBound.Median)), Label: "upper bound"},
		}
	}
	return density
}

func (p posterior) methods() page.Block {
	weights := fmt.Sprintf("%.4g each", p.Prior.Weight)
	for _, e := range p.Prior.Exceptions {
		weights += fmt.Sprintf(", but %g where %s", e.Weight, e.Who)
	}
	s := p.Sampler
	return page.Paragraphf("The prior is Dirichlet over %v response types, with weight %s: as much as %.6g participants. "+
		"Chickering and Pearl's Gibbs sampler, with added moves along the unidentified directions, gave %v draws from %d chains (thinned by %d, seed %d). "+
		"ESS is the lesser of the bulk and tail effective sample sizes.",
		page.Count(p.Prior.Types), weights, p.Prior.TotalWeight, page.Count(s.Draws), s.Chains, s.Thinning, s.Seed)
}

func (p posterior) records() page.Data {
	t := page.Table{Columns: strings.Fields("target contrast treatment query distribution mean sd median level lower upper against above below r_hat ess_bulk ess_tail")}
	value := func(n bounds.Number) page.Number { return page.Estimate(float64(n)) }
	for _, q := range p.Posteriors {
		against := math.NaN()
		if q.Against != nil {
			against = *q.Against
		}
		for _, d := range distributionsOf(q) {
			lower, upper := spanText(d.Span).Ends()
			t.Add(q.Target, strings.Join(q.Contrast, " vs "), q.Treatment, q.Query, strings.ReplaceAll(strings.ToLower(d.name), " ", "_"),
				value(d.Mean), value(d.SD), value(d.Median), page.Given(p.Level), lower, upper,
				page.Given(against), value(d.Above), value(d.Below), page.Estimate(d.RHat), page.Count(int(d.Bulk)), page.Count(int(d.Tail)))
		}
	}
	return page.Data(t)
}
