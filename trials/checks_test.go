package trials

import "testing"

// The self-test measures a few settings well. This runs each of them briefly.
func TestChecksKeepTheirSizeAndFindGrossViolations(t *testing.T) {
	const replicates = 6
	var size, power float64
	for k, s := range checkSettings {
		boundary, err := s.rejections(t.Context(), s.model.boundary, 0.05, replicates, 2, uint64(k))
		if err != nil {
			t.Fatal(s.name, err)
		}
		gross, err := s.rejections(t.Context(), s.model.gross, 0.05, replicates, 3, uint64(k))
		if err != nil || boundary.Value > 0.4 || gross.Value < 0.5 {
			t.Errorf("%s, %s: size %v, power %v, error %v", s.model.name, s.name, boundary, gross, err)
		}
		size, power = size+boundary.Value, power+gross.Value
	}
	if settings := float64(len(checkSettings)); size > 0.065*settings || power < 0.9*settings {
		t.Errorf("over all settings, the size is %v and the power %v", size/settings, power/settings)
	}
}
