package benchmarks

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"testing"
)

// outcomeFile has a binary outcome, a measurement or a time to an event. All its values differ.
func outcomeFile(b *testing.B, kind string, rows int) string {
	random := rand.New(rand.NewPCG(*trialSeed, uint64(rows)))
	return dataFile(b, kind+".csv", func(w io.Writer) {
		fmt.Fprintln(w, map[string]string{"binary": "z,x,y", "measured": "z,x,y", "censored": "z,x,days,died", "switching": "z,days,died,switched"}[kind])
		eachParticipant(rows, func(_, z, x, y int) {
			score := random.NormFloat64() + 0.4*float64(x)
			event, censoring := 400*math.Exp(score), 900*random.ExpFloat64()
			days, died := min(event, censoring), 0
			if event <= censoring {
				died = 1
			}
			switch switched := 600 * random.ExpFloat64(); {
			case kind == "binary":
				fmt.Fprintf(w, "%d,%d,%d\n", z, x, y)
			case kind == "measured":
				fmt.Fprintf(w, "%d,%d,%.6f\n", z, x, skewed(score))
			case kind == "censored":
				fmt.Fprintf(w, "%d,%d,%.5f,%d\n", z, x, days, died)
			case z == 0 && switched < days:
				fmt.Fprintf(w, "%d,%.5f,%d,%.5f\n", z, days, died, switched)
			default:
				fmt.Fprintf(w, "%d,%.5f,%d,\n", z, days, died)
			}
		})
	})
}

var outcomeFlags = map[string][]string{
	"measured":  {"--y-range", "0,100"},
	"censored":  {"--time", "days", "--status", "died", "--horizon", "365"},
	"switching": {"--time", "days", "--status", "died", "--horizon", "365", "--switch-time", "switched"},
}

// BenchmarkOutcomes times the command's default report: on a thousand participants
// against that of a binary trial, and on more against merely reading the file.
func BenchmarkOutcomes(b *testing.B) {
	program := buildProgram(b, "../cmd/ivbounds")
	for _, kind := range []string{"measured", "censored", "switching"} {
		for _, rows := range []int{1000, 100_000, 1_000_000} {
			b.Run(fmt.Sprintf("%s/%d", kind, rows), func(b *testing.B) {
				path := outcomeFile(b, kind, rows)
				report := command(program, append([]string{"analyze", path}, outcomeFlags[kind]...)...)
				if rows == 1000 {
					compare(b, "x-binary", report, command(program, "analyze", outcomeFile(b, "binary", rows)))
					return
				}
				compare(b, "x-csv", report, func() error {
					timeBareCSV(b, path)
					return nil
				})
			})
		}
	}
}
