package infer

import (
	"math"
	"testing"
)

func TestExpOfNegativeIsExp(t *testing.T) {
	for x := 0.0; x > -50; x -= 0.0037 {
		if got, want := expOfNegative(x), math.Exp(x); math.Abs(got-want) > 1e-12*want+2e-17 {
			t.Fatalf("at %v: got %v, want %v", x, got, want)
		}
	}
}
