package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/report/page"
)

// estimands sets the results out by the strategies of ICH E9(R1) for the
// intercurrent event of not taking the assigned treatment.
func (t trial) estimands() []page.Block {
	var entries []effect.Entry
	estimands := page.Table{Columns: []string{"Strategy", "Estimand", "Result", intervalHeading(t.allIntervals()...), "Assumes"}}
	addEstimates := func(name, strategy string, estimand func(iv.Estimate) string) {
		for _, e := range t.Estimates {
			if e.Name == name {
				u := t.estimateUnit(e)
				estimands.Add(strategy, u.labelled(estimand(e)), u.value(e.Value), u.intervalCell(e.Interval), t.estimateAssumes(e))
			}
		}
	}
	addBounds := func(strategy string, targets ...iv.Target) {
		for _, b := range t.Bounds {
			if slices.Contains(targets, iv.Target(b.Target)) {
				entries = append(entries, b)
				u := t.unit(b)
				estimands.Add(strategy, u.labelled(sentenceCase(t.subject(b))), u.boundsCell(b), u.intervalCell(b.Interval), t.assumes(b.Target))
			}
		}
	}
	addEstimates(iv.ITT, "Treatment policy", func(e iv.Estimate) string {
		return fmt.Sprintf("The effect of assignment by %s on %s, whatever was taken (intention to treat)", t.z.compared(e.Arms), t.measureOf(e.Target))
	})
	addBounds("Hypothetical", iv.ACE, iv.RR, iv.RMST, iv.Median)
	addBounds("Principal stratum", iv.CACE)
	addEstimates(iv.Wald, "Principal stratum", func(e iv.Estimate) string {
		return fmt.Sprintf("The average effect of %s on %s among compliers (Wald ratio)", t.compared(e.Contrast), t.measureOf(e.Target))
	})
	if len(estimands.Rows) == 0 {
		return nil
	}
	estimands.Caption = "By the ICH E9(R1) strategy for not taking the assigned treatment"
	estimands.Footnotes = footnotes(sentences(t.instrumentLegend(), t.censoringLegend()), fittedLegend(entries))
	return []page.Block{page.Heading("Estimands"), withoutBlankColumns(estimands)}
}

var trialReferences = map[string]string{
	"Balke and Pearl":    "Balke A, Pearl J (1997). Bounds on treatment effects from studies with imperfect compliance. Journal of the American Statistical Association 92, 1171–1176.",
	"Bell and McCaffrey": "Bell RM, McCaffrey DF (2002). Bias reduction in standard errors for linear regression with multi-stage samples. Survey Methodology 28, 169–181.",
	"Imbens and Manski":  "Imbens GW, Manski CF (2004). Confidence intervals for partially identified parameters. Econometrica 72, 1845–1857.",
	"Clopper":            "Clopper CJ, Pearson ES (1934). The use of confidence or fiducial limits illustrated in the case of the binomial. Biometrika 26, 404–413.",
	"Cox and Shi":        "Cox G, Shi X (2023). Simple adaptive size-exact testing for full-vector and subvector inference in moment inequality models. Review of Economic Studies 90, 201–228.",
	"Fieller":            "Fieller EC (1954). Some problems in interval estimation. Journal of the Royal Statistical Society B 16, 175–185.",
	"Manski 1990":        "Manski CF (1990). Nonparametric bounds on treatment effects. American Economic Review 80, 319–323.",
	"Newcombe":           "Newcombe RG (1998). Interval estimation for the difference between independent proportions: comparison of eleven methods. Statistics in Medicine 17, 873–890.",
	"Pearl 2003":         "Pearl J (2003). Statistics and causal inference: a review. Test 12, 281–345.",
	"Robins and Richar":  "Wang L, Robins JM, Richardson TS (2017). On falsification of the binary instrumental variable model. Biometrika 104, 229–236.",
}

var methodWords = map[infer.Method]string{
	infer.Likelihood: "profile likelihood with conditional chi-square degrees of freedom, adapted from Cox and Shi (2023) and validated by simulation",
	infer.Exact:      "optimising over simultaneous limits of Clopper and Pearson (1934), which is valid at any sample size",
	infer.CrossFit: "cross-fitting: the dual solution of the program was chosen on part of the trial and its scores were averaged over the rest, " +
		"with critical values as in Imbens and Manski (2004)",
	infer.Robust:   "t statistics with robust standard errors",
	infer.Newcombe: "the score method of Newcombe (1998)",
	infer.Fieller:  "the method of Fieller (1954)",
}

var armTestWords = map[infer.Method]string{
	infer.ChiSquare:   "Pearson's chi-square test without continuity correction",
	infer.FisherExact: "Fisher's exact test",
	infer.Robust:      "the t statistic behind its interval",
}

var testWords = map[infer.Method]string{
	infer.Fisher:       "one-sided Fisher tests of its inequalities (Wang, Robins and Richardson 2017)",
	infer.Likelihood:   "a likelihood-ratio test",
	infer.Inequalities: "the largest violation among them, with Bonferroni's correction and standard errors that follow the design",
}

// methods describes what was done, for a paper or a study report, and lists the works that it cites.
func (t trial) methods() []page.Block {
	text := strings.Join(slices.Concat(t.designMethods(), t.outcomeMethods(), t.inferenceMethods()), " ")
	var references page.List
	cited := maps.Clone(trialReferences)
	maps.Copy(cited, outcomeReferences)
	for _, key := range slices.Sorted(maps.Keys(cited)) {
		if strings.Contains(text, key) {
			references = append(references, page.Words(cited[key]))
		}
	}
	return []page.Block{page.Heading("Methods"), page.Paragraphf("%s", text), page.Heading("References"), references}
}

func (t trial) designMethods() []string {
	assumed := fmt.Sprintf("We assumed that assignment (%s) was %s", t.z.name(), t.randomWords())
	if t.Checks[0].Assumed {
		assumed += " and affected the outcome only through the treatment received"
	}
	if len(t.Assumptions) > 0 {
		assumed += ", and further assumed " + assumptionList(t.Assumptions)
	}
	sentences := []string{
		fmt.Sprintf("The %s was bounded by linear programming over response types (Balke and Pearl 1997), with ivbounds.", t.topic()),
		assumed + "." + t.cutWords(),
		"The bounds are the least and greatest values in any population that reproduces the data under these assumptions.",
	}
	add := func(applies bool, sentence string) {
		if applies {
			sentences = append(sentences, sentence)
		}
	}
	add(slices.ContainsFunc(t.Bounds, func(b effect.Entry) bool { return b.Fitted != nil }),
		"No population reproduced the sample exactly, so the bounds given are those at the best-fitting population.")
	add(slices.ContainsFunc(t.Bounds, func(b effect.Entry) bool { return b.Status == bounds.Estimate }),
		"The bounds were estimated by cross-fitting, and are not those of the sample's own table.")
	add(len(t.table.Covariates) > 0, "The bounds, the intention-to-treat difference and the Wald ratio were adjusted for the covariates, "+
		"with a logistic model for the chance of each assignment.")
	add(t.Data.Strata != nil, "Results were standardised to the strata's shares of the sample.")
	add(t.table.Weighted(), "Participants were weighted by "+t.table.Design.Weight+".")
	missingAssumed := slices.ContainsFunc(t.Assumptions, func(a string) bool { return strings.HasPrefix(a, effect.MissingGap+"<=") })
	anyMissing := t.Data.Missing > 0 || t.table.Scale == nil && t.table.HasMissing()
	add(anyMissing && missingAssumed, "Participants with a missing treatment or outcome were kept in the bounds; the point estimates use those with the values that they need.")
	add(anyMissing && !missingAssumed, "Participants with a missing treatment or outcome were kept in the bounds, with no assumption about why; the point estimates use those with the values that they need.")
	add(t.Data.Excluded > 0, "We excluded "+counted(int(t.Data.Excluded), "participant")+" with missing values.")
	add(t.table.TwoSample(), "Treatment and outcome were measured in separate samples, so only their margins in each arm constrain the bounds.")
	add(t.Data.Prevalence != nil, "Cases and controls were reweighted to the stated prevalence.")
	add(slices.ContainsFunc(t.Bounds, func(b effect.Entry) bool { return iv.Target(b.Target) == iv.Natural }),
		"The natural bounds (Manski 1990) are given for comparison.")
	return sentences
}

func (t trial) inferenceMethods() []string {
	var sentences []string
	used := map[infer.Method][]string{}
	var methods []infer.Method
	use := func(i *infer.Interval, name string) {
		if i == nil {
			return
		}
		if used[i.Method] == nil {
			methods = append(methods, i.Method)
		}
		if !slices.Contains(used[i.Method], name) {
			used[i.Method] = append(used[i.Method], name)
		}
	}
	for _, b := range t.Bounds {
		switch {
		case iv.Target(b.Target) == iv.Natural:
			use(b.Interval, "the natural bounds")
		case b.Status == bounds.Outer, b.Status == bounds.Estimate:
			use(b.Interval, "the bounds")
		default:
			use(b.Interval, "the sharp bounds")
		}
	}
	for _, e := range slices.Concat(t.Estimates, t.Uptake) {
		use(e.Interval, map[string]string{iv.ITT: "the intention-to-treat difference", iv.AsTreated: "the as-treated difference",
			iv.PerProtocol: "the per-protocol difference", iv.Wald: "the Wald ratio", iv.Uptake: "the difference in uptake"}[e.Name])
	}
	for _, method := range methods {
		sentences = append(sentences, "For "+andList(used[method])+", "+intervalHeading(t.allIntervals()...)+"s are by "+methodWords[method]+".")
	}
	switch {
	case methods == nil:
	case t.table.Cluster != "":
		sentences = append(sentences, fmt.Sprintf("Standard errors allow for the %s of %s, with the small-sample correction of Bell and McCaffrey (2002) "+
			"and Welch's degrees of freedom.", counted(t.table.Clusters, "cluster"), t.table.Cluster))
	default:
		sentences = append(sentences, "Participants were taken to be independent.")
	}
	sentences = append(sentences, t.ittMethods()...)
	if t.switching() {
		return sentences
	}
	checked := "The model's testable implications (Pearl 2003) were checked in the sample"
	if test := t.ModelCheck(); test.PValue.Exists() && testWords[test.Method] != "" {
		checked += ", and tested by " + testWords[test.Method]
	}
	return append(sentences, checked+".")
}

func (t trial) ittMethods() []string {
	var tests []string
	for _, e := range t.Estimates {
		test := armTestWords[e.Test]
		if e.Test == infer.ChiSquare && !t.binary() {
			test = "the chi-square test for trend"
		}
		if test != "" && !slices.Contains(tests, test) {
			tests = append(tests, test)
		}
	}
	if tests == nil {
		return nil
	}
	return []string{"The intention-to-treat p-value is two-sided, from " + strings.Join(tests, " or ") + "."}
}
