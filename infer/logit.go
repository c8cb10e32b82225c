package infer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
)

// A logit is a multinomial logistic regression with a ridge penalty. Its likelihood
// needs the responses only through their totals, so they may be fractions of classes.
type logit struct {
	*covariates
	classes int
	cases   []logitCase
	// totals and coefficients have an entry for each feature and class. A total is the
	// sum over cases of weight × feature × response.
	totals, coefficients []float64
}

// A logitCase is a pattern that a model is fitted to. The weights add up to 1.
type logitCase struct {
	pattern int
	weight  float64
	offsets []float64
}

func newLogit(c *covariates, classes int) *logit {
	return &logit{covariates: c, classes: classes, totals: make([]float64, c.count*classes), coefficients: make([]float64, c.count*classes)}
}

// predict sets each class's probability for a pattern.
func (m *logit) predict(chances []float64, pattern int, offsets []float64) {
	_, sum := m.odds(chances, pattern, offsets)
	floats.Scale(1/sum, chances)
}

// odds sets each class's odds against the likeliest. It returns that one's linear
// predictor, and the sum of the odds.
func (m *logit) odds(odds []float64, pattern int, offsets []float64) (largest, sum float64) {
	copy(odds, offsets)
	for _, f := range m.of(pattern) {
		addScaled(odds, float64(f.value), m.coefficients[int(f.index)*len(odds):])
	}
	largest = odds[0]
	for _, predictor := range odds {
		if predictor > largest {
			largest = predictor
		}
	}
	for k, predictor := range odds {
		odds[k] = expOfNegative(predictor - largest)
		sum += odds[k]
	}
	return largest, sum
}

// addScaled adds a multiple of the start of one list to another.
func addScaled(to []float64, multiple float64, from []float64) {
	const worthACall = 8
	if len(to) >= worthACall {
		floats.AddScaled(to, multiple, from[:len(to)])
		return
	}
	for k, value := range from[:len(to)] {
		to[k] += multiple * value
	}
}

const expSteps = 64

// expTable has exp(−i/expSteps), down to where that is lost beside 1.
var expTable = func() (table [40 * expSteps]float64) {
	for i := range table {
		table[i] = math.Exp(-float64(i) / expSteps)
	}
	return table
}()

// expOfNegative is exp(x) for x ≤ 0, to twelve digits, or 0 where that is lost beside 1.
// It is inlined, and so quicker than math.Exp, in which a fit would spend a third of its time.
func expOfNegative(x float64) float64 {
	if x > -39 {
		i := int(0.5 - x*expSteps)
		x += float64(i) / expSteps
		return expTable[i] * (1 + x + x*x*(1./2+x*(1./6+x*(1./24))))
	}
	return 0
}

// fit minimises the mean loss plus penalty·|coefficients|²/2, until no slope is above the tolerance.
// Fits that take turns with one method share its memory.
func (m *logit) fit(method *optimize.LBFGS, penalty, tolerance float64) {
	start, odds := slices.Clone(m.coefficients), make([]float64, m.classes)
	gradient, loss, known := make([]float64, len(start)), 0.0, false
	evaluate := func(x []float64) {
		if known && slices.Equal(x, m.coefficients) {
			return
		}
		copy(m.coefficients, x)
		floats.AddScaledTo(gradient, floats.ScaleTo(gradient, penalty, x), -1, m.totals)
		loss, known = penalty*floats.Dot(x, x)/2-floats.Dot(x, m.totals), true
		for _, c := range m.cases {
			largest, sum := m.odds(odds, c.pattern, c.offsets)
			loss += c.weight * (largest + math.Log(sum))
			for _, f := range m.of(c.pattern) {
				addScaled(gradient[int(f.index)*m.classes:][:m.classes], c.weight*float64(f.value)/sum, odds)
			}
		}
	}
	problem := optimize.Problem{
		Func: func(x []float64) float64 { evaluate(x); return loss },
		Grad: func(into, x []float64) { evaluate(x); copy(into, gradient) },
	}
	// A search that stops short, on rounding error or its limit, still gives a usable model.
	result, _ := optimize.Minimize(problem, start, &optimize.Settings{GradientThreshold: tolerance, MajorIterations: 200}, method)
	if result != nil {
		start = result.X
	}
	copy(m.coefficients, start)
}
