package infer

import (
	"math"

	"gonum.org/v1/gonum/integrate/quad"
)

// The distributions here stay accurate for counts up to 2^53. Differences of
// log-gamma functions, and the continued fraction for the incomplete beta
// function, which gonum uses, both fail long before that.

// deviance returns x log(x/mean) + mean − x without cancellation.
func deviance(x, mean float64) float64 {
	if x == 0 {
		return mean
	}
	v := (x - mean) / (x + mean)
	if math.Abs(v) > 0.01 {
		return x*math.Log(x/mean) + mean - x
	}
	square := v * v
	return (x-mean)*v + 2*x*v*square*(1.0/3+square*(1.0/5+square/7))
}

// logPoisson is the log probability of a count x, which need not be whole, in the
// saddle-point form of Loader (2000).
func logPoisson(x, mean float64) float64 {
	if x < 30 {
		logFactorial, _ := math.Lgamma(x + 1)
		if x == 0 {
			return -mean
		}
		return x*math.Log(mean) - mean - logFactorial
	}
	stirling := (1.0/12 - (1.0/360-1/(1260*x*x))/(x*x)) / x
	return -deviance(x, mean) - stirling - math.Log(2*math.Pi*x)/2
}

// logBinomial is the log probability of k in n trials, where p + q = 1.
func logBinomial(k, n, p, q float64) float64 {
	return logPoisson(k, n*p) + logPoisson(n-k, n*q) - logPoisson(n, n)
}

// A count is a log-concave distribution on the whole numbers.
type count struct {
	logMass func(k float64) float64
	// next is the mass at k+1 as a multiple of that at k.
	next     func(k float64) float64
	variance float64
}

// tailRatio returns P(K ≥ k) / P(K = k), for k not far below the mean.
func (c count) tailRatio(k float64) float64 {
	// With a wider spread, the terms are many and smooth: their sum is an integral.
	const widest = 1e7
	if c.variance < widest || c.next(k) < 0.99 {
		sum := 1.0
		for term := 1.0; term > 1e-16*sum; k++ {
			term *= c.next(k)
			sum += term
		}
		return sum
	}
	span := 10 * math.Sqrt(c.variance)
	if decay := 1 - c.next(k); decay > 0 {
		span = min(span, 40/decay)
	}
	first := c.logMass(k)
	return 0.5 + (1-c.next(k))/12 + quad.Fixed(func(x float64) float64 { return math.Exp(c.logMass(k+x) - first) }, 0, span, 32, nil, 0)
}

// lowerLimit returns the one-sided Clopper–Pearson limit p for k successes in n,
// at which P(K ≥ k) = alpha ≤ ½. It also returns q = 1 − p, accurate when small.
func lowerLimit(successes, trials int64, alpha float64) (p, q float64) {
	if successes == 0 {
		return 0, 1
	}
	k, n := float64(successes), float64(trials)
	// The log of the tail is concave in the log odds, so Newton's method converges.
	spread := math.Sqrt(1/k + 1/(n-k+1))
	logOdds := math.Log(k/(n-k+1)) - math.Sqrt(-math.Log(2*alpha))*spread
	for range 100 {
		p, q = 1/(1+math.Exp(-logOdds)), 1/(1+math.Exp(logOdds))
		if p == 0 {
			break
		}
		binomial := count{
			logMass:  func(k float64) float64 { return logBinomial(k, n, p, q) },
			next:     func(k float64) float64 { return (n - k) * p / ((k + 1) * q) },
			variance: n * p * q,
		}
		ratio := binomial.tailRatio(k)
		step := (math.Log(alpha) - binomial.logMass(k) - math.Log(ratio)) * ratio / (k * q)
		if logOdds += step; math.Abs(step) < 1e-6*spread {
			break
		}
	}
	return 1 / (1 + math.Exp(-logOdds)), 1 / (1 + math.Exp(logOdds))
}

// fisherGreater is the p-value of Fisher's exact test that the first of two
// proportions is the greater.
func fisherGreater(first, firstTotal, second, secondTotal int64) float64 {
	if first == 0 || second == secondTotal {
		return 1
	}
	k, n, m := float64(first), float64(firstTotal), float64(secondTotal)
	both := float64(first + second)
	p, q := both/(n+m), (n+m-both)/(n+m)
	hypergeometric := count{
		logMass: func(k float64) float64 {
			return logBinomial(k, n, p, q) + logBinomial(both-k, m, p, q) - logBinomial(both, n+m, p, q)
		},
		next:     func(k float64) float64 { return (n - k) * (both - k) / ((k + 1) * (m - both + k + 1)) },
		variance: n * m * p * q / (n + m),
	}
	// Below the mean, the other tail is the short one. The margin keeps rounding
	// from sending each tail to the other.
	if k < n*p-0.5-math.Sqrt(hypergeometric.variance)/100 {
		return 1 - fisherGreater(second+1, secondTotal, first-1, firstTotal)
	}
	return min(1, math.Exp(hypergeometric.logMass(k)+math.Log(hypergeometric.tailRatio(k))))
}
