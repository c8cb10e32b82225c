package infer

import (
	"math"

	"github.com/ivbounds/ivbounds/bounds"
)

// A span is the ends of an interval.
type span struct{ lower, upper float64 }

var (
	nowhere    = span{math.NaN(), math.NaN()}
	everywhere = span{math.Inf(-1), math.Inf(1)}
)

func (s span) rounded() bounds.Span {
	return bounds.Span{Lower: bounds.Number(s.lower), Upper: bounds.Number(s.upper)}
}

func (s span) minus(t span) span { return span{s.lower - t.upper, s.upper - t.lower} }

// clamped moves each end into another span.
func (s span) clamped(t span) span {
	return span{max(t.lower, min(t.upper, s.lower)), max(t.lower, min(t.upper, s.upper))}
}

// widened returns s stretched to hold t. If either is nowhere, it is s.
func (s span) widened(t span) span {
	if math.IsNaN(t.lower) {
		return s
	}
	return span{min(s.lower, t.lower), max(s.upper, t.upper)}
}
