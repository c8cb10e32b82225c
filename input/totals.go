package input

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/input/internal/records"
	"github.com/ivbounds/ivbounds/table"
)

// isTotal reports whether a cell is a word that heads a row of totals. Two
// letters rule out most cells.
func isTotal(text []byte) bool {
	return len(text) >= len("total") && (text[2]|0x20 == 't' || text[3]|0x20 == 't' || text[3]|0x20 == 'n') && isTotalWord(text)
}

func isTotalWord(text []byte) bool {
	word := string(bytes.TrimRight(text, ": "))
	return strings.EqualFold(word, "total") || strings.EqualFold(word, "totals") || strings.EqualFold(word, "subtotal") || strings.EqualFold(word, "grand total")
}

// mayBeTotal also takes words that are as often ordinary labels.
func mayBeTotal(label string) bool {
	word := strings.ToLower(label)
	return isTotal([]byte(label)) || strings.HasPrefix(word, "all ") || slices.Contains([]string{"all", "overall", "sum", "both", "pooled", "combined"}, word)
}

// isFootnote reports whether a row is a comment, a footnote or a code fence.
func isFootnote(row records.Row, width int) bool {
	if len(row) == width && row.Filled() > 1 {
		return false
	}
	start := strings.ToLower(string(row[0]))
	if row.Filled() == 1 { // a sheet's table may not start in the first column
		start = strings.ToLower(string(bytes.Join(row, nil)))
	}
	return slices.ContainsFunc([]string{"# ", "##", "```", "* ", "†", "note:", "notes:", "note.", "source:", "sources:"},
		func(prefix string) bool { return strings.HasPrefix(start+" ", prefix) })
}

// What a row's cells say of its being a total.
const (
	markNone  code = iota
	markTotal      // a cell says "Total"
	markMaybe      // a column that is not in use says "Overall" or the like
	numMarks
)

// A claim is a combination that looks like a total of others.
type claim struct {
	combo int
	// over has a '*' for each variable that it sums over.
	over string
	// certain is set if the rows cannot be data.
	certain bool
}

func (r *reading) claimOf(index int) (claim, bool) {
	c, codes := r.combos[index], r.codesOf(index)
	over := make([]byte, len(codes))
	var worded, blank, labelled bool
	for i, value := range codes {
		switch v := r.variables[i]; {
		case value == codeTotal || value == codeBlank || value >= firstLabel && v.kind == nominal && v.label(value) == blankLabel:
			over[i], blank = '*', true
		case value >= firstLabel && !v.closed && mayBeTotal(v.label(value)):
			over[i], worded = '*', true
		case value != codeUnmeasured:
			labelled = true
		}
	}
	certain := blank && (c.mark == markTotal || !labelled && !worded)
	if !certain && !worded && c.mark == markNone {
		return claim{}, false
	}
	return claim{index, string(over), certain}, true
}

// settleTotals sets aside the rows that are totals of others. A label such as
// "Total" or "All" is taken for one only if the counts bear that out.
func (r *reading) settleTotals() {
	var claims []claim
	isClaim := make([]bool, len(r.combos))
	for i, c := range r.combos {
		if r.files[c.file].Layout == table.ParticipantRows {
			continue
		}
		if claim, ok := r.claimOf(i); ok {
			claims, isClaim[i] = append(claims, claim), true
		}
	}
	if len(claims) == 0 {
		return
	}
	// An uncertain claim may be data, as the stratum "ALL" is in leukaemia.
	borneOut := !r.probabilities()
	for g := range r.groups {
		sums := r.summer(&r.groups[g], func(combo int) bool { return !isClaim[combo] })
		for _, claim := range claims {
			n := r.groups[g].count(claim.combo)
			borneOut = borneOut && (claim.certain || n == 0 || n == sums(claim) || r.combos[claim.combo].mark == markTotal && agrees(n, sums(claim)))
		}
	}
	for _, claim := range claims {
		r.combos[claim.combo].isTotal = claim.certain || borneOut
	}
	for i := range r.groups {
		g := &r.groups[i]
		sums := r.summer(g, func(combo int) bool { return !r.combos[combo].isTotal })
		for _, claim := range claims {
			c := r.combos[claim.combo]
			checkable := claim.certain && r.files[c.file].Rows.Filtered == 0 && g.err == nil
			if checkable && !agrees(g.count(claim.combo), sums(claim)) {
				g.err = r.firstRow(c).errorf("this row of totals has %d, but the rows that it covers add up to %d: look for a lost or mistyped row, or remove the total",
					g.count(claim.combo), sums(claim))
			}
		}
	}
}

// agrees allows for subtotals and a grand total that are labelled alike.
func agrees(claimed, sum int64) bool { return claimed == 0 || claimed == sum || claimed == 2*sum }

// summer returns a function that adds up the data that a claim covers.
func (r *reading) summer(g *group, isData func(combo int) bool) func(claim) int64 {
	key := func(combo int, over string) string {
		codes := slices.Clone(r.codesOf(combo))
		for i := range codes {
			if over[i] == '*' {
				codes[i] = 0
			}
		}
		return fmt.Sprint(r.combos[combo].file, codes)
	}
	sums := make(map[string]map[string]int64)
	return func(c claim) int64 {
		if sums[c.over] == nil {
			sums[c.over] = make(map[string]int64)
			for i, n := range g.counts {
				if n > 0 && isData(i) {
					sums[c.over][key(i, c.over)] += n
				}
			}
		}
		return sums[c.over][key(c.combo, c.over)]
	}
}
