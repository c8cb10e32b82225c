package input

import (
	"maps"
	"math"
	"slices"

	"github.com/ivbounds/ivbounds/input/internal/records"
	"github.com/ivbounds/ivbounds/table"
)

// mostCategories is the limit on the labels of a covariate.
const mostCategories = 1000

// A covariate reads a baseline column. Whether that holds numbers or categories
// is known only at the end, so a word is kept meanwhile as a NaN that carries its index.
type covariate struct {
	*column
	words     []string
	codes     map[string]int // by folded word
	firstWord position
	// few has the first few distinct numbers, and any label of each.
	few map[float64]string
}

const wordBits = 0x7ffc << 48 // a quiet NaN that arithmetic does not make

func (c *covariate) read(row records.Row) (float64, error) {
	text := c.cell(row)
	v, err := c.value(text)
	switch {
	case err != nil:
		return 0, err
	case v.kind == missingValue:
		return math.NaN(), nil
	case v.kind == numberValue:
		c.noteNumber(v.number, text)
		return v.number, nil
	}
	index, known := c.codes[string(v.key)]
	if !known {
		if len(c.words) == mostCategories {
			return 0, fileFault{c.errorf("has more than the limit of %d labels for a covariate: merge them, or leave it out of ‹adjust›", mostCategories)}
		}
		if c.words == nil {
			c.firstWord = c.here()
		}
		index = len(c.words)
		c.codes[string(v.key)], c.words = index, append(c.words, c.labels.shown(text))
	}
	return math.Float64frombits(wordBits | uint64(index)), nil
}

// manyNumbers is the most distinct numbers that may be categories beside words, as in 1, 2, 3 and "4+".
const manyNumbers = 30

func (c *covariate) noteNumber(number float64, text []byte) {
	if len(c.few) > manyNumbers {
		return
	}
	if c.few == nil {
		c.few = make(map[float64]string)
	}
	if _, known := c.few[number]; !known {
		c.few[number], _ = c.labels.word(text)
	}
}

// check refuses a word among many numbers, which would make a category of each.
func (c *covariate) check() error {
	if c.words != nil && len(c.few) > manyNumbers {
		return c.firstWord.errorf("column %s has %s among numbers: correct it, or give ‹na› %s to read it as missing", quote(c.name), quote(c.words[0]), shellWord(c.name+"="+c.words[0]))
	}
	return nil
}

// finish returns the covariate that has these values. It is categorical if it has
// words, or value labels for all its numbers. Levels are in alphabetical order.
func (c *covariate) finish(values []float64) table.Covariate {
	unlabelled := len(c.few) > manyNumbers || c.labels.numeric || slices.Contains(slices.Collect(maps.Values(c.few)), "")
	if c.words == nil && unlabelled {
		return table.Covariate{Name: c.name, Values: values}
	}
	labels := make(map[uint64]string)
	for _, value := range values {
		bits := math.Float64bits(value)
		switch {
		case labels[bits] != "":
		case bits&wordBits == wordBits && math.IsNaN(value):
			labels[bits] = c.words[bits&^wordBits]
		case math.IsNaN(value):
		case unlabelled:
			labels[bits] = formatNumber(value)
		default:
			labels[bits] = c.few[value]
		}
	}
	done := table.Covariate{Name: c.name, Values: make([]float64, len(values)), Levels: slices.Compact(slices.Sorted(maps.Values(labels)))}
	positions := make(map[uint64]float64)
	for bits, label := range labels {
		position, _ := slices.BinarySearch(done.Levels, label)
		positions[bits] = float64(position)
	}
	for i, value := range values {
		position, known := positions[math.Float64bits(value)]
		if !known {
			position = math.NaN()
		}
		done.Values[i] = position
	}
	return done
}
