package table

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// A Variable is a categorical variable with its levels.
type Variable struct {
	// Name is the variable's name in the user's data.
	Name string `json:"name"`
	// Label describes the variable in words, if its file or the user does.
	Label string `json:"label,omitempty"`
	// Levels are the labels, lowest first.
	Levels []string `json:"levels"`
	// Codes, if set, has the number that stands for each level in a Stata or SPSS file.
	Codes []string `json:"codes,omitempty"`
	// Unordered is set when the order of Levels carries no meaning.
	Unordered bool `json:"unordered,omitempty"`
	// Points, if set, has what each level counts for in a mean.
	Points []*big.Rat `json:"points,omitempty"`
}

// Numbered returns a variable whose levels are 0, 1, …, levels-1.
func Numbered(name string, levels int) Variable {
	labels := make([]string, levels)
	for i := range labels {
		labels[i] = strconv.Itoa(i)
	}
	return Variable{Name: name, Levels: labels}
}

// Level finds the level with this label or, failing that, this code. Case and surrounding spaces do not
// matter, and numbers are compared by value.
func (v Variable) Level(label string) (int, bool) {
	for i, level := range v.Levels {
		if level == label {
			return i, true
		}
	}
	label = strings.TrimSpace(label)
	number, numeric := ParseNumber(label)
	for i, level := range v.Levels {
		if strings.EqualFold(level, label) {
			return i, true
		}
		if numeric {
			if other, ok := ParseNumber(level); ok && other.Cmp(number) == 0 {
				return i, true
			}
		}
	}
	if v.Codes != nil {
		return Variable{Levels: v.Codes}.Level(label)
	}
	return 0, false
}

// Values returns the labels as numbers, or false if any label is a word.
func (v Variable) Values() ([]*big.Rat, bool) {
	values := make([]*big.Rat, len(v.Levels))
	for i, level := range v.Levels {
		value, ok := ParseNumber(level)
		if !ok {
			return nil, false
		}
		values[i] = value
	}
	return values, true
}

// Scores returns what each level counts for in a mean. Without Points, that is 0
// and 1 for two levels, and otherwise the labels' values, or their ranks from 0 if
// they are words. The numbers must not be modified.
func (v Variable) Scores() []*big.Rat {
	if len(v.Points) == len(v.Levels) {
		return v.Points
	}
	if len(v.Levels) != 2 {
		if values, ok := v.Values(); ok {
			return values
		}
	}
	ranks := make([]*big.Rat, len(v.Levels))
	for i := range ranks {
		ranks[i] = new(big.Rat).SetInt64(int64(i))
	}
	return ranks
}

// The exponent is kept short so that "1e999999999" cannot exhaust memory.
var decimal = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?$`)
})

// ParseNumber reads a decimal number, such as 12, -0.5 or 1e-3, exactly.
func ParseNumber(text string) (*big.Rat, bool) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return new(big.Rat).SetInt64(n), true
	}
	if !decimal().MatchString(text) {
		return nil, false
	}
	return new(big.Rat).SetString(text)
}
