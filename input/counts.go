package input

import (
	"fmt"
	"math/big"
	"strings"
	"unicode"

	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/table"
)

// ParseCounts reads a table typed as a list, such as "158,14,0,0,52,12,23,78",
// in z, x, y order with y fastest. Numbers that are not all whole are
// probabilities. Of the options, it uses the levels, as labels, and the prevalence.
func ParseCounts(text string, shape table.Shape, options Options) (*Data, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	if options.YRange != nil {
		return nil, option.Errorf("‹y-range› applies to a file: give the outcome's values in ‹counts› with ‹y-levels›")
	}
	fields := strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) })
	if len(fields) != shape.Cells() {
		return nil, option.Errorf("‹counts› has %s, but a %v table needs %d: write no thousands separators, and give any other shape with ‹shape›",
			plural(int64(len(fields)), "number"), shape, shape.Cells())
	}
	at := position{file: option.Name("counts")}
	d, err := parseNumbers(fields, shape)
	if err != nil {
		return nil, at.wrap(err)
	}
	variables, err := trialVariables(options)
	if err != nil {
		return nil, err
	}
	for i, target := range []*table.Variable{&d.Table.Z, &d.Table.X, &d.Table.Y} {
		target.Label = variables[i].spec.Label
		if v := variables[i]; v.closed && len(v.labels) != len(target.Levels) {
			return nil, option.Errorf("%s has %d levels, but a %v table has %d: change it or ‹shape›", v.levelsFlag, len(v.labels), shape, len(target.Levels))
		} else if v.closed {
			target.Levels = v.labels
		}
	}
	d.Table.Account = &d.Account
	occupied := make([]bool, shape.Arms)
	for c := range d.Table.Cells() {
		occupied[c.Z] = occupied[c.Z] || !d.Table.Empty(c)
	}
	for z, ok := range occupied {
		if !ok {
			return nil, at.errorf("the arm Z = %s has nobody in it: the order is z, x, y with y fastest", d.Table.Z.Levels[z])
		}
	}
	if options.Prevalence != nil {
		if d.Table, err = d.Table.WithPrevalence(options.Prevalence); err != nil {
			return nil, at.wrap(err)
		}
	}
	return d, nil
}

func parseNumbers(fields []string, shape table.Shape) (d *Data, err error) {
	from := column{numbers: notation{mark: '.', fixed: true}, here: func() position { return position{} }}
	one := big.NewRat(1, 1)
	counts, whole := make([]int64, len(fields)), true
	for i, field := range fields {
		n, ok := table.ParseNumber(field)
		switch {
		case ok && n.Sign() < 0:
			return nil, fmt.Errorf("number %d is negative (%s): a count must be 0 or more", i+1, field)
		case ok && n.IsInt() && !n.Num().IsInt64():
			return nil, fmt.Errorf("number %d is past the limit of %d", i+1, int64(table.MaxParticipants))
		case ok && n.IsInt():
			counts[i] = n.Num().Int64()
		default:
			if p, _, err := from.probability([]byte(field)); err != nil || p.Cmp(one) > 0 {
				return nil, fmt.Errorf("number %d (%s) is neither a whole count nor a probability", i+1, quote(field))
			}
			whole = false
		}
	}
	d = new(Data)
	if whole {
		if d.Table, err = table.FromCounts(shape, counts...); err != nil {
			return nil, err
		}
		d.Participants = d.Table.Participants()
		return d, nil
	}
	var all mass
	arms, probabilities, most := make([]mass, shape.Arms), make([]*big.Rat, len(fields)), 0
	for i, field := range fields {
		p, places, err := from.probability([]byte(field))
		if err != nil || p.Cmp(one) > 0 {
			return nil, fmt.Errorf("number %d (%s) is more than 1, but others are fractions: give all counts or all probabilities", i+1, field)
		}
		all.add(p)
		arms[shape.Cell(i).Z].add(p)
		probabilities[i], most = p, max(most, places)
	}
	if d.Table, err = table.FromProbabilities(shape, probabilities...); err != nil {
		return nil, err
	}
	d.Notes, err = sumsToOne(&all, arms, d.Table.Z, most, false)
	return d, err
}
