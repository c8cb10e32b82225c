package trials

import (
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/table"
)

// A coverageCase is one population at one size. With no targets, it measures the
// size of the test of its assumptions. The natural bounds are a case of their own.
type coverageCase struct {
	group      string
	population coveragePopulation
	assume     []string
	targets    []iv.Target
	perArm     int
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
	covAllTarget = []iv.Target{iv.ACE, iv.Mean, iv.RR, iv.ATT, iv.CACE, iv.Increase, iv.Decrease, iv.PN, iv.PS}
)

type coverageList []coverageCase

// add adds each population at each of the three sizes.
func (l *coverageList) add(group string, assume []string, targets []iv.Target, populations ...coveragePopulation) {
	for _, p := range populations {
		for _, perArm := range []int{25, 100, 1000} {
			*l = append(*l, coverageCase{group, p, assume, targets, perArm})
		}
	}
}

// addAt adds the average effect at one more size: the least at which the likelihood
// interval is the default.
func (l *coverageList) addAt(group string, perArm int, p coveragePopulation) {
	*l = append(*l, coverageCase{group, p, nil, []iv.Target{iv.ACE}, perArm})
}

func coveragePlan(full bool) []coverageCase {
	var l coverageList
	if full {
		l.addBinary()
		l.addAssumptions()
		l.addShapes()
		l.addDesigns()
		l.addTests()
		l.add("natural bounds", nil, []iv.Target{iv.Natural}, covVitaminA, covLipid, covEqual, covOneEvent, covLipid.losingY(),
			covLipid.inTwoSamples(), coverageStrata(5, covLipid, covTwoSided, covRare))
		return l
	}
	ace, monotone := []iv.Target{iv.ACE}, []string{effect.Monotone}
	l.add("binary", nil, ace, covVitaminA, covLipid, covEqual, covOneEvent, covTwoTight)
	at100 := func(group string, p coveragePopulation, assume []string, targets ...iv.Target) {
		l = append(l, coverageCase{group, p, assume, targets, 100})
	}
	at100("binary", covTwoSided.unequal(), nil, covAllTarget...)
	at100("assumptions", covTwoSided, monotone, iv.ACE, iv.CACE)
	at100("larger shapes", coverageMixture(table.Shape{Arms: 3, Treatments: 2, Outcomes: 3}, 30, false, 1), nil, iv.ACE)
	at100("missing data", covLipid.losingY(), nil, iv.ACE)
	at100("strata", coverageStrata(2, covLipid, covTwoSided), nil, iv.ACE)
	at100("two samples", covLipid.inTwoSamples(), nil, iv.ACE)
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
	l.addAt("larger shapes", 28, coverageUniform(covShape(3, 2, 2)))
	l.addAt("larger shapes", 42, coverageUniform(covShape(2, 2, 3)))
	l.addAt("larger shapes", 40, coverageUniform(covShape(6, 2, 2)))
	l.addAt("larger shapes", 333, coverageUniform(covShape(2, 2, 12)))
}

func (l *coverageList) addDesigns() {
	main, monotone := []iv.Target{iv.ACE, iv.RR, iv.ATT}, []string{effect.Monotone}
	ordinal := coverageMixture(covShape(2, 2, 3), 100, false, 2)
	l.add("missing data", nil, main, covLipid.losingY(), covEqual.losingY(), covPerfect.losingBoth(), covRare.losingBoth())
	l.add("missing data", nil, main[:1], covVitaminA.losingY(), ordinal.losingY())
	l.add("missing data", monotone, []iv.Target{iv.ACE, iv.CACE}, covTwoSided.losingY())

	l.add("two samples", nil, main, covVitaminA.inTwoSamples(), covLipid.inTwoSamples(), covEqual.inTwoSamples(), covPerfect.inTwoSamples())
	l.add("two samples", nil, main[:1], covRare.inTwoSamples(), ordinal.inTwoSamples())
	l.add("two samples", monotone, []iv.Target{iv.ACE, iv.CACE}, covTwoSided.inTwoSamples())

	for _, count := range []int{2, 5} {
		l.add("strata", nil, main, coverageStrata(count, covLipid, covTwoSided, covRare))
		l.add("strata", nil, main[:1], coverageStrata(count, covEqual), coverageStrata(count, covPerfect), coverageStrata(count, covVitaminA))
	}
	l.add("strata", nil, main[:1], coverageStrata(20, covLipid, covTwoSided, covRare), coverageStrata(20, covEqual),
		coverageStrata(3, covLipid, covTwoSided).losingY(), coverageStrata(3, ordinal), coverageStrata(2, covLipid, covEqual).inTwoSamples(),
		coverageStrata(4, covEqual).uneven())
	l.addAt("strata", 64, coverageStrata(2, covEqual))
	l.addAt("strata", 253, coverageStrata(5, covEqual))
	l.addAt("strata", 253, coverageStrata(5, covPerfect))
	l.addAt("strata", 253, coverageStrata(5, covEqual).uneven())
	l.addAt("strata", 2024, coverageStrata(20, covEqual))
	l.addAt("strata", 2024, coverageStrata(20, covLipid, covTwoSided, covRare))
	l.add("strata", monotone, []iv.Target{iv.ACE, iv.CACE}, coverageStrata(3, covLipid, covTwoSided, covRare))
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
