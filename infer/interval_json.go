package infer

import (
	"encoding/json"

	"github.com/ivbounds/ivbounds/bounds"
)

// Span returns the interval's ends.
func (i Interval) Span() bounds.Span {
	return bounds.Span{Lower: bounds.Number(i.Lower), Upper: bounds.Number(i.Upper)}
}

// storedInterval lets the ends be null or infinite.
type storedInterval struct {
	Method Method  `json:"method"`
	Level  float64 `json:"level"`
	bounds.Span
}

// MarshalJSON implements [json.Marshaler].
func (i Interval) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedInterval{i.Method, i.Level, i.Span()})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (i *Interval) UnmarshalJSON(text []byte) error {
	var stored storedInterval
	if err := json.Unmarshal(text, &stored); err != nil {
		return err
	}
	*i = Interval{Method: stored.Method, Level: stored.Level, Lower: float64(stored.Lower), Upper: float64(stored.Upper)}
	return nil
}
