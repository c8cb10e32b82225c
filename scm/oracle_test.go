package scm_test

import (
	"fmt"
	"iter"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/scm"
)

// A toy is a random discrete model whose probabilities are all in quarters. Each
// noise term then has four cases, and plain loops over them give any answer.
type toy []toyVariable

type toyVariable struct {
	levels  int
	parents []int
	// value holds the level for each combination of parents and quarter of the noise.
	value [][4]int
}

func randomToy(random *rand.Rand, size int) toy {
	t := make(toy, size)
	for v := range t {
		t[v].levels = 2 + random.IntN(2)
		rows := 1
		for parent := range v {
			if random.IntN(3) > 0 {
				t[v].parents, rows = append(t[v].parents, parent), rows*t[parent].levels
			}
		}
		for range rows {
			var row [4]int
			first, second := random.IntN(5), random.IntN(5)
			for u := range row {
				switch {
				case t[v].levels == 2 && u < first, t[v].levels == 3 && u >= min(first, second) && u < max(first, second):
					row[u] = 1
				case t[v].levels == 3 && u >= max(first, second):
					row[u] = 2
				}
			}
			t[v].value = append(t[v].value, row)
		}
	}
	return t
}

// quarters is four times the probability of a level, given the parents among values.
func (v toyVariable) quarters(t toy, values []int, level int) (n int) {
	for _, value := range v.row(t, values) {
		if value == level {
			n++
		}
	}
	return n
}

func (v toyVariable) row(t toy, values []int) [4]int {
	row := 0
	for _, parent := range v.parents {
		row = row*t[parent].levels + values[parent]
	}
	return v.value[row]
}

// text writes the model file, effects first.
func (t toy) text() string {
	var lines []string
	for i, v := range t {
		values := make([]int, len(t))
		var table func(level, depth int) string
		table = func(level, depth int) string {
			if depth == len(v.parents) {
				return fmt.Sprint(float64(v.quarters(t, values, level)) / 4)
			}
			parent := v.parents[depth]
			values[parent] = 0
			text := table(level, depth+1)
			for x := 1; x < t[parent].levels; x++ {
				values[parent] = x
				text = fmt.Sprintf("ifelse(V%d == %d, %s, %s)", parent, x, table(level, depth+1), text)
			}
			return text
		}
		line := fmt.Sprintf("V%d ~ bernoulli(%s)", i, table(1, 0))
		if v.levels == 3 {
			line = fmt.Sprintf("V%d ~ categorical(%s, %s, %s)", i, table(0, 0), table(1, 0), table(2, 0))
		}
		lines = append([]string{line}, lines...)
	}
	return strings.Join(lines, "\n")
}

// solve returns one unit's values under some settings.
func (t toy) solve(unit []int, do map[int]int) []int {
	values := make([]int, len(t))
	for i, v := range t {
		value, set := do[i]
		if !set {
			value = v.row(t, values)[unit[i]]
		}
		values[i] = value
	}
	return values
}

// combinations yields every list whose ith element is below limit(i).
func combinations(n int, limit func(i int) int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		for values := make([]int, n); yield(values); {
			i := 0
			for ; i < n && values[i] == limit(i)-1; i++ {
				values[i] = 0
			}
			if i == n {
				return
			}
			values[i]++
		}
	}
}

// mean averages over the units that fit, and is nil if none does.
func (t toy) mean(f func(unit []int) (value int, fits bool)) *big.Rat {
	var sum, count int64
	for unit := range combinations(len(t), func(int) int { return 4 }) {
		if value, fits := f(unit); fits {
			sum, count = sum+int64(value), count+1
		}
	}
	if count == 0 {
		return nil
	}
	return big.NewRat(sum, count)
}

func parse(t testing.TB, text string) *scm.Model {
	t.Helper()
	m, err := scm.Parse("m.scm", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func ask(t testing.TB, m *scm.Model, format string, args ...any) scm.Answer {
	t.Helper()
	a, err := m.Query(t.Context(), fmt.Sprintf(format, args...), scm.Options{Draws: 200_000})
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func wantExactly(t testing.TB, a scm.Answer, want string) {
	t.Helper()
	if r, _ := new(big.Rat).SetString(want); a.Exact == nil || a.Exact.Cmp(r) != 0 {
		t.Errorf("%.200s = %v (%v by %s), want exactly %s", a.Query, a.Exact, a.Value, a.Method, want)
	}
}
