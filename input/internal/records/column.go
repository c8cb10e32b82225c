package records

import (
	"bytes"
	"regexp"
	"strconv"
)

// Declared is the cell for a value that the file itself declares to be missing,
// such as SPSS's "9 = no answer". It is not empty, so no default for blanks replaces it.
const Declared = "NA"

// A Column is what a file says about one of its columns, beside its name.
type Column struct {
	// Label is the variable's description, such as "Planned treatment".
	Label string
	// Levels are the value labels, in the order of their codes, without those of
	// missing values. Cells hold the codes, and may hold some that have no label.
	Levels []Level
}

// A Level is a code, written as cells write it, and its value label.
type Level struct{ Code, Label string }

// appendLevel adds a value label, in the order of codes. A blank label is none,
// and of two for one code the later stands.
func appendLevel(levels []Level, code, label string) []Level {
	if last := len(levels) - 1; last >= 0 && levels[last].Code == code {
		levels = levels[:last]
	}
	if label == "" {
		return levels
	}
	return append(levels, Level{code, label})
}

// Column describes the column with an index in the header. It is zero in
// formats that say nothing of their columns.
func (f *File) Column(index int) Column {
	if index >= len(f.columns) {
		return Column{}
	}
	return f.columns[index]
}

// appendUnmarked writes a number with no decimal mark, 1.125 as 1125e-3, so that
// it means the same whichever mark the text cells around it use.
func appendUnmarked(text []byte, value float64, digits int) []byte {
	var buffer [32]byte
	mantissa, power, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], value, 'e', digits-1, 64), []byte("e"))
	whole, fraction, _ := bytes.Cut(mantissa, []byte("."))
	fraction = bytes.TrimRight(fraction, "0")
	exponent, _ := strconv.Atoi(string(power))
	exponent -= len(fraction)
	text = append(append(text, whole...), fraction...)
	if exponent >= 0 {
		return append(text, bytes.Repeat([]byte("0"), exponent)...)
	}
	return strconv.AppendInt(append(text, 'e'), int64(exponent), 10)
}

// Display returns a cell as a message should show it: 1125e-3 as 1.125.
func Display(cell string) string {
	if !unmarked.MatchString(cell) {
		return cell
	}
	value, _ := strconv.ParseFloat(cell, 64)
	return strconv.FormatFloat(value, 'f', -1, 64)
}

var unmarked = regexp.MustCompile(`^-?[1-9]\d{0,14}e-\d\d?$`)
