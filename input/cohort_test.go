package input_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/input"
)

// A subject is one participant of a simulated trial. A y of -1 is missing.
type subject struct{ id, z, x, y int }

type cohort []subject

// drawCohort randomises n people one by one, with one-sided noncompliance.
func drawCohort(random *rand.Rand, n int) cohort {
	people := make(cohort, n)
	for i := range people {
		people[i] = drawSubject(random, 1001+i, random.IntN(2))
	}
	return people
}

func drawSubject(random *rand.Rand, id, z int) subject {
	x := z * min(random.IntN(4), 1)
	return subject{id, z, x, min(random.IntN(2+2*x), 1)}
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 12)) }

// csv writes a header, and then the rows that each participant has, if any.
func (c cohort) csv(header string, rows func(s subject) string) string {
	var text strings.Builder
	text.WriteString(header + "\n")
	for _, s := range c {
		if row := rows(s); row != "" {
			text.WriteString(strings.TrimSuffix(row, "\n") + "\n")
		}
	}
	return text.String()
}

func (s subject) zxy() string { return fmt.Sprintf("%d,%d,%d", s.z, s.x, s.y) }

// cells counts the participants, in the form of weights.
func (c cohort) cells() string {
	counts := make(map[subject]int)
	for _, s := range c {
		s.id = 0
		counts[s]++
	}
	var cells []string
	for zx := range 4 {
		cell := subject{z: zx / 2, x: zx % 2}
		for _, cell.y = range []int{0, 1} {
			cells = append(cells, fmt.Sprint(counts[cell]))
		}
		cell.y = -1
		if counts[cell] > 0 {
			cells = append(cells, fmt.Sprint("?", counts[cell]))
		}
	}
	return strings.Join(cells, " ")
}

// lacking returns the cohort with some outcomes missing.
func (c cohort) lacking(lacks func(subject) bool) cohort {
	result := append(cohort(nil), c...)
	for i, s := range result {
		if lacks(s) {
			result[i].y = -1
		}
	}
	return result
}

func wantCells(t *testing.T, content string, options input.Options, want cohort) *input.Data {
	t.Helper()
	d := mustRead(t, content, options)
	if got := weights(d.Table); got != want.cells() {
		t.Errorf("got %s, want %s", got, want.cells())
	}
	return d
}

func wantRefusal(t *testing.T, content string, options input.Options, words ...string) {
	t.Helper()
	_, err := read(t, content, options)
	wantError(t, err, words...)
}

func onDisk(t *testing.T, content string) input.Source {
	path := filepath.Join(t.TempDir(), "t.csv")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return input.Path(path)
}

func streamOf(name, content string) *input.Source {
	return new(input.Stream(name, strings.NewReader(content)))
}
