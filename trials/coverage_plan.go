package trials

import (
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/table"
)

// A coverageCase is one population at one size. With no targets, it measures the
// size of the test of its assumptions.
type coverageCase struct {
	group      string
	population coveragePopulation
	assume     []string
	targets    []iv.Target
	perArm     int
	// compared has methods to try on the first target, beside the default.
	compared []infer.Method
}

// The binary populations.
var (
	covVitaminA  = coverageTable("Vitamin A", table.Binary, 74, 11514, 0, 0, 34, 2385, 12, 9663)
	covLipid     = coverageTable("Lipid", table.Binary, 158, 14, 0, 0, 52, 12, 23, 78)
	covEqual     = coverageTable("All cells equal", table.Binary, 1, 1, 1, 1, 1, 1, 1, 1)
	covNoUptake  = coverageTable("45,5,5,45 in both arms", table.Binary, 45, 5, 5, 45, 45, 5, 5, 45)
	covPerfect   = coverageTable("Perfect compliance", table.Binary, 70, 30, 0, 0, 0, 0, 50, 50)
	covOneEvent  = coverageTable("Perfect compliance, 2% against 0%", table.Binary, 98, 2, 0, 0, 0, 0, 100, 0)
	covOneTight  = coverageTable("One inequality tight", table.Binary, 55, 5, 20, 20, 5, 45, 25, 25)
	covTwoTight  = coverageTable("Two inequalities tight", table.Binary, 60, 0, 40, 0, 0, 40, 0, 60)
	covRare      = coverageTable("Rare events", table.Binary, 880, 15, 100, 5, 245, 5, 720, 30)
	covTwoSided  = coverageTable("Two-sided noncompliance", table.Binary, 56, 24, 8, 12, 14, 6, 32, 48)
	covSomeDefy  = coverageTable("5% defiers", table.Binary, 50, 20, 15, 15, 20, 25, 20, 35)
	covRisk      = coverageTable("Perfect compliance, 5% against 0%", table.Binary, 100, 0, 0, 0, 0, 0, 95, 5)
	covTenth     = coverageTable("Perfect compliance, 10% against 1%", table.Binary, 99, 1, 0, 0, 0, 0, 90, 10)
	covHelps     = coverageTable("Effect 0.8", table.Binary, 90, 10, 0, 0, 9, 1, 9, 81)
	covHarms     = coverageTable("Effect −0.8", table.Binary, 10, 90, 0, 0, 1, 9, 81, 9)
	covUnlike    = coverageTable("Unlike arms", table.Binary, 45, 5, 5, 45, 5, 45, 45, 5)
	covAllTarget = []iv.Target{iv.ACE, iv.Mean, iv.RR, iv.ATT, iv.CACE, iv.Increase, iv.Decrease, iv.PN, iv.PS}
)

type coverageList []coverageCase

// add adds each population at each of three sizes. Plain ones compare the methods.
func (l *coverageList) add(group string, assume []string, targets []iv.Target, populations ...coveragePopulation) {
	for _, perArm := range []int{25, 100, 1000} {
		l.addAt(group, perArm, assume, targets, populations...)
	}
}

// addAt adds each population at one size.
func (l *coverageList) addAt(group string, perArm int, assume []string, targets []iv.Target, populations ...coveragePopulation) {
	for _, p := range populations {
		c := coverageCase{group: group, population: p, assume: assume, targets: targets, perArm: perArm}
		plain := len(p.strata) == 1 && p.design == coverageDesign{} && p.shape.Cells() <= 48
		if plain && perArm < 1000 && targets != nil && targets[0] == iv.ACE {
			c.compared = []infer.Method{infer.Likelihood, infer.CrossFit, infer.Exact}
		}
		*l = append(*l, c)
	}
}

func coveragePlan(full bool) []coverageCase {
	var l coverageList
	if full {
		l.addBinary()
		l.addAssumptions()
		l.addShapes()
		l.addSamples()
		l.addStrata()
		l.addClusters()
		l.addWeights()
		l.addCovariates()
		l.addTests()
		l.add("natural bounds", nil, []iv.Target{iv.Natural}, covVitaminA, covLipid, covEqual, covOneEvent, covLipid.losingY(),
			covLipid.inTwoSamples(), coverageStrata(5, covLipid, covTwoSided, covRare))
		return l
	}
	ace, monotone := []iv.Target{iv.ACE}, []string{effect.Monotone}
	l.add("binary", nil, ace, covVitaminA, covLipid, covEqual, covOneEvent, covTwoTight)
	at100 := func(group string, p coveragePopulation, assume []string, targets ...iv.Target) {
		l.addAt(group, 100, assume, targets, p)
	}
	at100("binary", covTwoSided.unequal(), nil, covAllTarget...)
	at100("assumptions", covTwoSided, monotone, iv.ACE, iv.CACE)
	at100("larger shapes", coverageMixture(table.Shape{Arms: 3, Treatments: 2, Outcomes: 3}, 30, false, 1), nil, iv.ACE)
	at100("missing data", covLipid.losingY(), nil, iv.ACE)
	at100("strata", coverageStrata(2, covLipid, covTwoSided), nil, iv.ACE)
	at100("two samples", covLipid.inTwoSamples(), nil, iv.ACE)
	at100("weights", covLipid.weighted(), nil, iv.ACE)
	at100("case-control", covTwoSided.caseControl(), nil, iv.ACE)
	l.addAt("clusters", 300, nil, []iv.Target{iv.ACE, coverageITT}, covLipid.clustered(6, 0.05), covTwoSided.clustered(10, 0.1).paired())
	l.add("tests", nil, nil, covOneTight, covTwoTight)
	l.add("tests", monotone, nil, covEqual, coverageUniform(table.Shape{Arms: 3, Treatments: 2, Outcomes: 2}))
	return l
}

func (l *coverageList) addBinary() {
	l.add("binary", nil, covAllTarget, covVitaminA, covLipid, covEqual, covNoUptake, covPerfect, covOneEvent, covTwoTight, covRare)
	main := []iv.Target{iv.ACE, iv.Mean, iv.RR}
	l.add("binary", nil, main, covOneTight, covLipid.unequal(), covEqual.unequal(), covRare.unequal())
	for number := range uint64(3) {
		l.add("binary", nil, covAllTarget, coverageMixture(table.Binary, 6<<number, false, 1+number))
	}
}

func (l *coverageList) addAssumptions() {
	targets := []iv.Target{iv.ACE, iv.RR, iv.CACE}
	ordered := coverageMixture(table.Binary, 12, true, 1)
	l.add("assumptions", []string{effect.Monotone}, targets, covVitaminA, covEqual, covRare, covTwoSided)
	l.add("assumptions", []string{effect.MonotoneResponse}, targets, covLipid, covEqual, ordered)
	l.add("assumptions", []string{effect.Monotone, effect.MonotoneResponse}, targets, covRare, ordered)
	l.add("limits", []string{"defiers<=0.05"}, targets, covSomeDefy, covEqual, covRare)
	l.add("limits", []string{"direct-effect<=0.05"}, targets[:2], covLipid, covOneTight)
}

func (l *coverageList) addShapes() {
	ace := []iv.Target{iv.ACE}
	for _, shape := range []table.Shape{covShape(3, 2, 2), covShape(2, 2, 3), covShape(2, 3, 2)} {
		targets := []iv.Target{iv.ACE, iv.Mean, iv.RR, iv.ATT, iv.Increase}
		l.add("larger shapes", nil, targets, coverageMixture(shape, 10, false, 1))
		l.add("larger shapes", nil, ace, coverageUniform(shape), coverageMixture(shape, 100, false, 2))
		l.add("larger shapes", []string{effect.Monotone}, ace, coverageMixture(shape, 30, true, 3))
	}
	l.add("larger shapes", []string{effect.MonotoneResponse}, ace, coverageMixture(covShape(2, 2, 3), 30, true, 3))
	for _, shape := range []table.Shape{covShape(3, 3, 2), covShape(6, 2, 2), covShape(2, 2, 5), covShape(3, 3, 3), covShape(2, 2, 12)} {
		l.add("larger shapes", nil, ace, coverageUniform(shape), coverageMixture(shape, 100, false, 2))
	}
	// These are the least sizes at which the likelihood interval is the default.
	l.addAt("larger shapes", 28, nil, ace, coverageUniform(covShape(3, 2, 2)))
	l.addAt("larger shapes", 42, nil, ace, coverageUniform(covShape(2, 2, 3)))
	l.addAt("larger shapes", 40, nil, ace, coverageUniform(covShape(6, 2, 2)))
	l.addAt("larger shapes", 333, nil, ace, coverageUniform(covShape(2, 2, 12)))
	l.addAt("larger shapes", 500, nil, ace, coverageUniform(covShape(2, 2, 30)), coverageMixture(covShape(2, 2, 30), 300, false, 2),
		coverageMixture(covShape(2, 2, 30), 300, true, 3), coverageMixture(covShape(4, 2, 7), 300, false, 2), coverageUniform(covShape(16, 2, 2)))
}

func (l *coverageList) addSamples() {
	main, monotone := []iv.Target{iv.ACE, iv.RR, iv.ATT}, []string{effect.Monotone}
	ordinal := coverageMixture(covShape(2, 2, 3), 100, false, 2)
	l.add("missing data", nil, main, covLipid.losingY(), covEqual.losingY(), covPerfect.losingBoth(), covRare.losingBoth())
	l.add("missing data", nil, main[:1], covVitaminA.losingY(), ordinal.losingY())
	l.add("missing data", monotone, []iv.Target{iv.ACE, iv.CACE}, covTwoSided.losingY())

	l.add("two samples", nil, main, covVitaminA.inTwoSamples(), covLipid.inTwoSamples(), covEqual.inTwoSamples(), covPerfect.inTwoSamples())
	l.add("two samples", nil, main[:1], covRare.inTwoSamples(), ordinal.inTwoSamples())
	l.add("two samples", monotone, []iv.Target{iv.ACE, iv.CACE}, covTwoSided.inTwoSamples())
}

func (l *coverageList) addStrata() {
	main, ace := []iv.Target{iv.ACE, iv.RR, iv.ATT, coverageITT, coverageWald}, []iv.Target{iv.ACE}
	l.add("strata", nil, main, coverageStrata(2, covHelps, covHarms), coverageStrata(3, covLipid, covTwoSided, covRare))
	l.add("strata", nil, ace, coverageStrata(5, covEqual), coverageStrata(5, covPerfect), coverageStrata(2, covVitaminA),
		coverageStrata(4, covEqual).uneven(), coverageStrata(4, covTwoTight, covOneTight), coverageStrata(3, covLipid, covTwoSided).losingY(),
		coverageStrata(3, coverageMixture(covShape(2, 2, 3), 100, false, 2)), coverageStrata(2, covLipid, covEqual).inTwoSamples())
	l.addAt("strata", 100, nil, []iv.Target{iv.ACE, coverageITT}, coverageStrata(50, covPerfect), coverageStrata(20, covEqual), coverageStrata(20, covHelps, covHarms))
	l.addAt("strata", 1000, nil, []iv.Target{iv.ACE, coverageITT}, coverageStrata(20, covEqual), coverageStrata(20, covHelps, covHarms),
		coverageStrata(100, covLipid, covTwoSided, covRare))
	l.add("strata", []string{effect.Monotone}, []iv.Target{iv.ACE, iv.CACE}, coverageStrata(3, covLipid, covTwoSided, covRare))
	l.add("strata", []string{"defiers<=0.05"}, ace, coverageStrata(2, covSomeDefy, covTwoSided))
	l.add("diagram inputs", nil, ace, covUnlike.asDiagram(), covUnlike.unequal().asDiagram())
	l.addAt("diagram inputs", 100, nil, main[:3], covLipid.asDiagram())
}

func (l *coverageList) addClusters() {
	main, ace := []iv.Target{iv.ACE, iv.RR, coverageITT, coverageWald}, []iv.Target{iv.ACE, coverageITT}
	for _, clusters := range []int{6, 10, 25} {
		size := 50 * clusters
		for _, correlation := range []float64{0.02, 0.2} {
			l.addAt("clusters", size, nil, main, covLipid.clustered(clusters, correlation), covPerfect.clustered(clusters, correlation))
			l.addAt("clusters", size, nil, ace, covEqual.clustered(clusters, correlation), covTwoSided.unequal().clustered(clusters, correlation))
			l.addAt("rare clustered events", 2*size, nil, ace, covRisk.clustered(clusters, correlation), covRare.clustered(clusters, correlation),
				covOneEvent.clustered(clusters, correlation), covTenth.clustered(clusters, correlation))
		}
		l.addAt("pairs and spanning clusters", size, nil, ace, covTwoSided.clustered(clusters, 0.1).paired(), covPerfect.clustered(clusters, 0.1).paired(),
			covTwoSided.clustered(clusters, 0.1).spanning(), covPerfect.clustered(clusters, 0.1).spanning())
	}
	l.addAt("clusters", 500, nil, ace, covTwoTight.clustered(10, 0.05), covLipid.losingY().clustered(10, 0.05), covLipid.weighted().clustered(10, 0.05),
		coverageStrata(2, covHelps, covHarms).clustered(12, 0.05), coverageMixture(covShape(3, 2, 3), 100, false, 2).clustered(10, 0.05))
	l.addAt("clusters", 500, []string{effect.Monotone}, []iv.Target{iv.CACE, iv.ATT, iv.PN}, covTwoSided.clustered(10, 0.05))
	l.addAt("clusters", 500, []string{"defiers<=0.05"}, ace[:1], covSomeDefy.clustered(10, 0.05))
}

func (l *coverageList) addWeights() {
	main := []iv.Target{iv.ACE, iv.RR, iv.ATT, coverageITT, coverageWald}
	// About two in five of these numbers are sampled.
	l.addAt("weights", 200, nil, main, covLipid.weighted(), covPerfect.weighted(), covRare.weighted())
	l.addAt("weights", 2000, nil, main[:1], covLipid.weighted())
	for _, size := range []int{200, 2000} {
		l.addAt("weights", size, nil, main[:1], covEqual.weighted(), covOneEvent.weighted(), coverageStrata(3, covHelps, covHarms).weighted())
	}
	for _, size := range []int{50, 500} {
		l.addAt("case-control", size, nil, main, covLipid.caseControl(), covRare.caseControl(), covPerfect.caseControl())
		l.addAt("case-control", size, nil, main[:1], covEqual.caseControl(), coverageStrata(2, covTwoSided, covRare).caseControl())
	}
}

func (l *coverageList) addCovariates() {
	main, mixed := []iv.Target{iv.ACE, iv.RR, coverageITT}, coverageStrata(2, covHelps, covHarms)
	l.addAt("covariates", 200, nil, main, mixed.adjusted(3, 0), mixed.adjusted(3, 0.7))
	l.addAt("covariates", 200, nil, main[:1], coverageStrata(2, covEqual).adjusted(3, 0), coverageStrata(2, covTwoTight, covLipid).adjusted(2, 0),
		mixed.adjusted(2, 0).clustered(8, 0.05), coverageStrata(4, covLipid, covRare).adjusted(2, 0.5))
}

func (l *coverageList) addTests() {
	l.add("tests", nil, nil, covOneTight, covTwoTight, covOneTight.unequal(), coverageStrata(3, covOneTight),
		coverageTable("One inequality tight, rarely", table.Binary, 96, 2, 1, 1, 94, 4, 1, 1),
		coverageTable("One inequality tight", covShape(2, 2, 3), 40, 20, 5, 15, 10, 10, 10, 10, 40, 10, 15, 15),
		coverageTable("Two inequalities tight", covShape(3, 2, 2), 55, 5, 20, 20, 5, 45, 25, 25, 10, 45, 20, 25),
		coverageMixture(covShape(3, 3, 3), 8, false, 1), coverageMixture(covShape(8, 2, 2), 4, false, 1))
	l.add("tests", []string{effect.Monotone}, nil, covEqual, covNoUptake, covEqual.unequal(), coverageStrata(3, covEqual),
		coverageTable("Rare cells, no uptake", covShape(2, 2, 3), 90, 3, 1, 4, 1, 1, 90, 3, 1, 4, 1, 1),
		coverageUniform(covShape(3, 2, 2)), coverageUniform(covShape(2, 2, 5)), coverageUniform(covShape(3, 3, 3)))
}

func covShape(arms, treatments, outcomes int) table.Shape {
	return table.Shape{Arms: arms, Treatments: treatments, Outcomes: outcomes}
}
