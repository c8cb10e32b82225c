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

// A logitCase is a row that a model is fitted to. The weights add up to 1.
type logitCase struct {
	row     int
	weight  float64
	offsets []float64
}

func newLogit(c *covariates, classes int) *logit {
	return &logit{covariates: c, classes: classes, totals: make([]float64, c.count*classes), coefficients: make([]float64, c.count*classes)}
}

func (m *logit) scaleWeights(factor float64) {
	floats.Scale(factor, m.totals)
	for i := range m.cases {
		m.cases[i].weight *= factor
	}
}

// predict sets each class's probability for a row. It returns the largest linear
// predictor, and the sum of the exponentials of the predictors less that.
func (m *logit) predict(chances []float64, row int, offsets []float64) (largest, sum float64) {
	copy(chances, offsets)
	for _, f := range m.of(row) {
		value := float64(f.value)
		for k, coefficient := range m.coefficients[int(f.index)*len(chances):][:len(chances)] {
			chances[k] += value * coefficient
		}
	}
	top := floats.MaxIdx(chances)
	largest = chances[top]
	for k, predictor := range chances {
		chances[k] = 1
		if k != top {
			chances[k] = math.Exp(predictor - largest)
		}
		sum += chances[k]
	}
	for k := range chances {
		chances[k] /= sum
	}
	return largest, sum
}

// fit minimises the mean loss plus penalty·|coefficients|²/2, until no slope is above the tolerance.
func (m *logit) fit(penalty, tolerance float64) {
	start, chances := slices.Clone(m.coefficients), make([]float64, m.classes)
	gradient, loss, known := make([]float64, len(start)), 0.0, false
	evaluate := func(x []float64) {
		if known && slices.Equal(x, m.coefficients) {
			return
		}
		copy(m.coefficients, x)
		floats.AddScaledTo(gradient, floats.ScaleTo(gradient, penalty, x), -1, m.totals)
		loss, known = penalty*floats.Dot(x, x)/2-floats.Dot(x, m.totals), true
		for _, c := range m.cases {
			largest, sum := m.predict(chances, c.row, c.offsets)
			loss += c.weight * (largest + math.Log(sum))
			for _, f := range m.of(c.row) {
				weight, slopes := c.weight*float64(f.value), gradient[int(f.index)*m.classes:][:len(chances)]
				for k, chance := range chances {
					slopes[k] += weight * chance
				}
			}
		}
	}
	problem := optimize.Problem{
		Func: func(x []float64) float64 { evaluate(x); return loss },
		Grad: func(into, x []float64) { evaluate(x); copy(into, gradient) },
	}
	// A search that stops short, on rounding error or its limit, still gives a usable model.
	result, _ := optimize.Minimize(problem, start, &optimize.Settings{GradientThreshold: tolerance, MajorIterations: 200}, &optimize.LBFGS{})
	if result != nil {
		start = result.X
	}
	copy(m.coefficients, start)
}
