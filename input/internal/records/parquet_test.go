package records

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

type halfType struct{ parquet.Type }

func (halfType) LogicalType() *format.LogicalType {
	return &format.LogicalType{Value: &format.Float16Type{}}
}

func TestParquetValues(t *testing.T) {
	const midnight, afternoon = 1706659200, 1706659200 + 13*3600 + 5*60
	half := func(bits uint16) []byte { return binary.LittleEndian.AppendUint16(nil, bits) }
	for _, c := range []struct {
		node   parquet.Node
		values []any
		want   string
	}{
		{parquet.Timestamp(parquet.Millisecond), []any{int64(midnight * 1e3), int64(-500)}, "2024-01-31|1969-12-31 23:59:59.5"},
		{parquet.Timestamp(parquet.Microsecond), []any{int64(afternoon * 1e6)}, "2024-01-31 13:05:00"},
		{parquet.Timestamp(parquet.Nanosecond), []any{int64(afternoon*1e9 + 1)}, "2024-01-31 13:05:00.000000001"},
		{parquet.Leaf(parquet.Int96Type), []any{deprecated.Int96{1e9, 0, 2460341}}, "2024-01-31 00:00:01"},
		{parquet.Time(parquet.Millisecond), []any{int32(47100e3)}, "13:05:00"},
		{parquet.Date(), []any{int32(-1)}, "1969-12-31"},
		{parquet.Uint(64), []any{uint64(1 << 63)}, "9223372036854775808"},
		{parquet.Decimal(2, 9, parquet.Int32Type), []any{int32(100), int32(0), int32(-8050), int32(1000)}, "1|0|-805e-1|10"},
		{parquet.Decimal(3, 4, parquet.FixedLenByteArrayType(2)), []any{[2]byte{0xFB, 0x9B}}, "-1125e-3"},
		{
			parquet.Leaf(halfType{parquet.FixedLenByteArrayType(2)}),
			[]any{half(0), half(0x3C00), half(0x3A66), half(0xC100), half(0x7BFF), half(1), half(0x7E00)},
			"0|1|0.8|-2.5|65504|6e-08|",
		},
	} {
		var out bytes.Buffer
		w := parquet.NewWriter(&out, parquet.NewSchema("t", parquet.Group{"v": c.node}))
		for _, value := range c.values {
			_, err := w.WriteRows([]parquet.Row{{parquet.ValueOf(value).Level(0, 0, 0)}})
			must(t, err)
		}
		must(t, w.Close())
		equal(t, mustRead(t, out.Bytes(), Options{}).column(0), c.want)
	}
}

func TestWholeParquetRowsMayBeFarApart(t *testing.T) {
	type row struct {
		A, B int32
		Tags []int32
	}
	var rows []row
	for i := range int32(3000) {
		rows = append(rows, row{i, -i, []int32{1, 2}})
	}
	var out bytes.Buffer
	must(t, parquet.Write(&out, rows, parquet.MaxRowsPerRowGroup(700), parquet.PageBufferSize(512)))
	f, err := Open(&out, nil, Options{})
	must(t, err)
	defer f.Close()
	must(t, f.Use([]int{0}))
	for i := range rows {
		_, err := f.Next()
		must(t, err)
		if i%997 == 1 {
			equal(t, f.Whole().Strings(), []string{fmt.Sprint(i), fmt.Sprint(-i), ""})
		}
	}
}
