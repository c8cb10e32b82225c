package records

import (
	"encoding/binary"
	"math"
	"reflect"
	"testing"
)

func TestAFrameFromRKeepsItsLabels(t *testing.T) {
	file := []byte(frameSignature)
	for _, part := range []any{
		[]int32{2, 3},
		int32(2), []byte("arm\x00\x00"), []int32{0, 0, 2}, []byte("a,\"b\"\x00高\x00"), []int32{2, math.MinInt32, 1},
		int32(2), []byte("dose\x00Daily dose\x00"), int32(1), []byte("1e+15\x00"), int32(1), []byte("high\x00"), int32(0),
		[]float64{0.30000000000000004, 1e15, math.NaN()},
	} {
		file, _ = binary.Append(file, binary.LittleEndian, part)
	}
	want := content{
		header:  []string{"arm", "dose"},
		columns: []Column{{}, {"Daily dose", []Level{{"1000000000000000", "high"}}}},
		rows:    [][]string{{"高", "0.3"}, {"", "1000000000000000"}, {`a,"b"`, ""}},
	}
	if got := mustRead(t, file, Options{}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for length := len(frameSignature); length < len(file); length++ {
		if _, err := readAll(file[:length], Options{}); err == nil {
			t.Errorf("the first %d bytes were taken for the whole", length)
		}
	}
}
