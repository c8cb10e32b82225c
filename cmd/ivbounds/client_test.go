package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"os"
	"path/filepath"
	"testing"
)

func TestColumnsFromRBecomeCSV(t *testing.T) {
	var columns []byte
	for _, part := range []any{
		[]int32{2, 3},
		[]byte("arm\x00"), int32(2), []byte("a,\"b\"\x00高\x00"), []int32{2, math.MinInt32, 1},
		[]byte("dose\x00"), int32(-1), []float64{0.30000000000000004, 1e15 + 1, math.NaN()},
	} {
		columns, _ = binary.Append(columns, binary.LittleEndian, part)
	}
	source, target := filepath.Join(t.TempDir(), "in"), filepath.Join(t.TempDir(), "out")
	if err := errors.Join(os.WriteFile(source, columns, 0o600), columnsToCSV(source, target)); err != nil {
		t.Fatal(err)
	}
	want := `"arm","dose"
"高",0.3
NA,1000000000000001
"a,""b""",NA
`
	if got, _ := os.ReadFile(target); string(got) != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	for length := range columns {
		if _, _, err := readColumns(bytes.NewBuffer(columns[:length])); err == nil {
			t.Errorf("the first %d bytes were taken for the whole", length)
		}
	}
}
