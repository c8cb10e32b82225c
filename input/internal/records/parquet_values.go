package records

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// halfFloats marks, by index, the columns of 16-bit floats, which the library takes for bytes.
func halfFloats(file *parquet.File) map[int]bool {
	halves, leaf := make(map[int]bool), 0
	for _, element := range file.Metadata().Schema {
		if !element.Type.Valid { // a group
			continue
		}
		_, halves[leaf] = element.LogicalType.Value.(*format.Float16Type)
		leaf++
	}
	return halves
}

// parquetFormat chooses how a column's values are written as text.
func parquetFormat(t parquet.Type, isHalf bool) func([]byte, parquet.Value) []byte {
	if isHalf {
		return appendHalf
	}
	if t.LogicalType() == nil {
		return appendValue
	}
	switch logical := t.LogicalType().Value.(type) {
	case *format.DecimalType:
		return func(text []byte, v parquet.Value) []byte { return appendDecimal(text, v, int(logical.Scale)) }
	case *format.DateType:
		date := timeSince(time.Unix(0, 0), day)
		return func(text []byte, v parquet.Value) []byte { return date(text, float64(v.Int32())) }
	case *format.TimestampType:
		perSecond := ticksPerSecond(logical.Unit)
		return func(text []byte, v parquet.Value) []byte { return appendTime(text, instant(v.Int64(), perSecond)) }
	case *format.TimeType:
		perSecond := ticksPerSecond(logical.Unit)
		return func(text []byte, v parquet.Value) []byte {
			return instant(v.Int64(), perSecond).UTC().AppendFormat(text, time.TimeOnly+".999999999")
		}
	case *format.UUIDType:
		return func(text []byte, v parquet.Value) []byte { return hex.AppendEncode(text, v.ByteArray()) }
	case *format.IntType:
		if !logical.IsSigned {
			return appendUnsigned
		}
	}
	return appendValue
}

func ticksPerSecond(unit format.TimeUnit) int64 {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return 1e3
	case *format.MicroSeconds:
		return 1e6
	}
	return 1e9
}

func instant(ticks, perSecond int64) time.Time {
	return time.Unix(ticks/perSecond, ticks%perSecond*(1e9/perSecond))
}

func appendUnsigned(text []byte, v parquet.Value) []byte {
	if v.Kind() == parquet.Int32 {
		return strconv.AppendUint(text, uint64(v.Uint32()), 10)
	}
	return strconv.AppendUint(text, v.Uint64(), 10)
}

func appendValue(text []byte, v parquet.Value) []byte {
	switch v.Kind() {
	case parquet.Boolean:
		return strconv.AppendBool(text, v.Boolean())
	case parquet.Int32:
		return strconv.AppendInt(text, int64(v.Int32()), 10)
	case parquet.Int64:
		return strconv.AppendInt(text, v.Int64(), 10)
	case parquet.Float:
		return appendSingle(text, float64(v.Float()))
	case parquet.Double:
		return appendDouble(text, v.Double())
	case parquet.Int96: // Spark's timestamp: nanoseconds, then a Julian day
		const julian1970 = 2440588
		words := v.Int96()
		return appendTime(text, time.Unix((int64(words[2])-julian1970)*24*60*60, int64(words[1])<<32|int64(words[0])))
	}
	return append(text, bytes.TrimSpace(v.ByteArray())...)
}

// appendDecimal writes a decimal, whose digits are an integer or two's complement bytes.
func appendDecimal(text []byte, v parquet.Value, scale int) []byte {
	from := len(text)
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		text = appendValue(text, v)
	} else {
		raw := v.ByteArray()
		n := new(big.Int).SetBytes(raw)
		if len(raw) > 0 && raw[0]&0x80 != 0 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
		}
		text = n.Append(text, 10)
	}
	if string(text[from:]) == "0" {
		return text
	}
	for ; scale > 0 && text[len(text)-1] == '0'; scale-- {
		text = text[:len(text)-1]
	}
	if scale == 0 {
		return text
	}
	return strconv.AppendInt(append(text, 'e'), int64(-scale), 10)
}

// appendHalf writes the shortest decimal that rounds to a 16-bit float.
func appendHalf(text []byte, v parquet.Value) []byte {
	if len(v.ByteArray()) != 2 {
		return appendValue(text, v)
	}
	bits := binary.LittleEndian.Uint16(v.ByteArray())
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	sign := float64(1 - 2*int(bits>>15))
	switch {
	case exponent == 31 && fraction != 0:
		return text
	case exponent == 31:
		return appendDouble(text, math.Inf(int(sign)))
	case exponent > 0:
		fraction += 1024
	}
	spacing := math.Ldexp(1, max(exponent, 1)-25)
	value, below := fraction*spacing, spacing
	if fraction == 1024 && exponent > 1 { // numbers lie closer together under a power of two
		below /= 2
	}
	for scale := 1.0; ; scale *= 10 {
		short := math.Round(value*scale) / scale
		if short > value-below/2 && short < value+spacing/2 {
			return appendDouble(text, sign*short)
		}
	}
}
