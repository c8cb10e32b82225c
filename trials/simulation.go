package trials

import (
	"bufio"
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ivbounds/ivbounds/scm"
)

// A Simulation is one sample from a model, to be written as CSV.
type Simulation struct {
	Model *scm.Model
	// Columns are the variables to record. The default is all that are not latent.
	Columns []string
	// N is the number of participants.
	N    int64
	Seed uint64
	// Clustering, if set, randomises the variable Z, by default "Z", by cluster, and adds
	// [ClusterColumn]. The last cluster may be short.
	Clustering Clustering
	Z          string
	// Progress, if not nil, is told how many participants have been drawn one by one.
	Progress func(done, total int)
}

func (s Simulation) columns() ([]string, error) {
	columns := s.Columns
	if len(columns) == 0 {
		columns = s.Model.Observed()
	}
	if len(columns) == 0 {
		return nil, errors.New("every variable is latent, so there is nothing to record")
	}
	if s.Clustering.clustered() {
		if slices.ContainsFunc(columns, func(name string) bool { return strings.EqualFold(name, ClusterColumn) }) {
			return nil, fmt.Errorf("the model has a variable called %s, which is the name of the clusters' column; rename it", ClusterColumn)
		}
		columns = append(slices.Clip(columns), ClusterColumn)
	}
	return columns, cmp.Or(s.Clustering.check(), checkParticipants(s.N))
}

func (s Simulation) assignment() string { return cmp.Or(s.Z, "Z") }

func (s Simulation) report(done int64) {
	if s.Progress != nil {
		s.Progress(int(done), int(s.N))
	}
}

// each draws the participants, and passes them to use in blocks.
func (s Simulation) each(ctx context.Context, columns []string, use func(block [][]float64) error) error {
	if s.Clustering.clustered() {
		return s.eachClustered(ctx, columns, use)
	}
	var done int64
	for block, err := range s.Model.Sample(s.N, s.Seed, scm.Names(columns...)...) {
		if err == nil {
			err = ctx.Err()
		}
		if err == nil {
			err = use(block)
		}
		if err != nil {
			return err
		}
		done += int64(len(block[0]))
		s.report(done)
	}
	return nil
}

// WriteRows writes a header and a row for each participant, in constant memory.
// If the model is invalid for any participant, it writes nothing.
func (s Simulation) WriteRows(ctx context.Context, w io.Writer) error {
	columns, err := s.columns()
	if err != nil {
		return err
	}
	// Drawing costs far less than writing, so a model that might fail is rehearsed.
	check := s
	if s.Model.Sound() {
		check.N = 1
	}
	if err := check.each(ctx, columns, func([][]float64) error { return nil }); err != nil {
		return err
	}
	out, err := startCSV(w, columns)
	if err != nil {
		return err
	}
	var text []byte
	err = s.each(ctx, columns, func(block [][]float64) error {
		text = text[:0]
		for i := range block[0] {
			for _, column := range block {
				text = append(appendValue(text, column[i]), ',')
			}
			text[len(text)-1] = '\n'
		}
		_, err := out.Write(text)
		return err
	})
	if err != nil {
		return err
	}
	return out.Flush()
}

func startCSV(w io.Writer, names []string) (*bufio.Writer, error) {
	header := make([]string, len(names))
	for i, name := range names {
		// An apostrophe stops a spreadsheet from running a name as a formula.
		header[i] = name
		if strings.ContainsAny(name[:1], "=+-@\t\r") {
			header[i] = "'" + name
		}
	}
	out := bufio.NewWriterSize(w, 64<<10)
	return out, csv.NewWriter(out).WriteAll([][]string{header})
}

// appendValue writes twelve digits, which hides rounding, so that 0.1 + 0.2 and 0.3 are one level.
func appendValue(text []byte, x float64) []byte {
	switch n := int64(x); {
	case float64(n) != x || math.Abs(x) > 1<<53:
		return strconv.AppendFloat(text, x, 'g', 12, 64)
	case 0 <= n && n <= 9:
		return append(text, '0'+byte(n))
	default:
		return strconv.AppendInt(text, n, 10)
	}
}
