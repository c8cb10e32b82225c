//go:build unix

package benchmarks

import (
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/table"
)

var crossfitRival = flag.String("crossfit-rival", "",
	"`command` that takes a z,x,y,stratum,cluster,weight file and the number of outcome levels, and prints an interval for the ace and its seconds")

// A designedTrial has two treatments, and a fifth of its people would defy their arm.
type designedTrial struct {
	name                                  string
	people, arms, levels, strata, centres int
	weighted                              bool
}

func (d designedTrial) records() *table.Records {
	random, r := rand.New(rand.NewPCG(*trialSeed, uint64(d.people))), new(table.Records)
	for range d.people {
		cluster := random.IntN(max(d.centres, d.arms*d.strata))
		z, frailty := cluster%d.arms, random.Float64()
		x := z * 2 / d.arms
		switch {
		case frailty < 0.2:
			x = 1 - x
		case frailty < 0.4:
			x = int(frailty * 10 / 3)
		}
		level := 0.4*frailty + 0.15*float64(x) + 0.4*random.Float64() + 0.01*float64(cluster%5)
		r.Z, r.X, r.Y = append(r.Z, int32(z)), append(r.X, int32(x)), append(r.Y, int32(level*float64(d.levels)))
		r.Stratum, r.Cluster = append(r.Stratum, int32(cluster/d.arms%d.strata)), append(r.Cluster, int32(cluster))
		r.Weight = append(r.Weight, 1)
		if d.weighted {
			r.Weight[len(r.Weight)-1] += math.Round(1000*random.Float64()) / 500
		}
	}
	return r
}

func (d designedTrial) table(b *testing.B) *table.Table {
	r, design, strata := d.records(), table.Design{Cluster: "cluster", Weight: "weight"}, table.Numbered("S", d.strata)
	if d.centres == 0 {
		r.Cluster, design.Cluster = nil, ""
	}
	if !d.weighted {
		r.Weight, design.Weight = nil, ""
	}
	t, err := table.FromRecords(table.Numbered("Z", d.arms), table.Numbered("X", 2), table.Numbered("Y", d.levels), strata, design, r)
	dataMust(b, err)
	return t
}

func (d designedTrial) file(b *testing.B) string {
	return dataFile(b, "trial.csv", func(w io.Writer) {
		fmt.Fprintln(w, "z,x,y,stratum,cluster,weight")
		r := d.records()
		for i, cluster := range r.Cluster {
			if d.centres == 0 {
				cluster = -1
			}
			fmt.Fprintf(w, "%d,%d,%d,%d,%d,%v\n", r.Z[i], r.X[i], r.Y[i], r.Stratum[i], cluster, r.Weight[i])
		}
	})
}

// BenchmarkCrossFit finds the cross-fitted estimate and interval of the ace from cold, with ten deals, in CPU time.
func BenchmarkCrossFit(b *testing.B) {
	for _, d := range []designedTrial{
		{"plain", 2000, 2, 2, 1, 0, false},
		{"50 clusters", 5000, 2, 2, 1, 50, false},
		{"weights", 2000, 2, 2, 1, 0, true},
		{"20 strata", 2000, 2, 2, 20, 0, false},
		{"100 strata", 2000, 2, 2, 100, 0, false},
		{"30 levels", 2000, 2, 30, 1, 0, false},
		{"100 levels", 2000, 2, 100, 1, 0, false},
		{"4 arms 7 levels", 4000, 4, 7, 1, 0, false},
		{"20 strata 13 levels", 4000, 2, 13, 20, 0, false},
		{"200000 in clusters", 200_000, 2, 2, 5, 1000, false},
	} {
		b.Run(d.name, func(b *testing.B) {
			t, ace, start := d.table(b), parseQuery(b, "E[Y(X=1)] - E[Y(X=0)]"), processorSeconds()
			for b.Loop() {
				program, err := bounds.New(bounds.Problem{Table: t})
				dataMust(b, err)
				dataMust(b, errorOf(infer.New(program).Estimate(b.Context(), ace, 0.95)))
			}
			each := (processorSeconds() - start) / float64(b.N)
			b.ReportMetric(1e9*each, "ns/op")
			if *crossfitRival == "" {
				return
			}
			words := append(strings.Fields(*crossfitRival), d.file(b), fmt.Sprint(d.levels))
			printed, err := exec.Command(words[0], words[1:]...).Output()
			dataMust(b, err)
			var lower, upper, seconds float64
			dataMust(b, errorOf(fmt.Sscan(string(printed), &lower, &upper, &seconds)))
			program, err := bounds.New(bounds.Problem{Table: t})
			dataMust(b, err)
			own, err := infer.New(program).Interval(b.Context(), ace, infer.CrossFit, 0.95)
			dataMust(b, err)
			b.ReportMetric(seconds/each, "x-faster")
			b.ReportMetric((own.Upper-own.Lower)/float64(d.levels-1)/(upper-lower), "x-rival-width")
		})
	}
}

// BenchmarkClusteredReport should stay within 3 times the same report without the clusters.
func BenchmarkClusteredReport(b *testing.B) {
	program, path := buildProgram(b, "../cmd/ivbounds"), designedTrial{"", 5000, 2, 2, 1, 50, false}.file(b)
	compare(b, "x-plain", command(program, "analyze", path, "--cluster", "cluster"), command(program, "analyze", path, "--independent"))
}

// BenchmarkAdjustedReport has a million rows and ten covariates. It should stay within 30
// times the time that encoding/csv takes to read the file.
func BenchmarkAdjustedReport(b *testing.B) {
	const covariates = "a,b,c,d,e,f,g,h,i,j"
	random, program := rand.New(rand.NewPCG(*trialSeed, 1)), buildProgram(b, "../cmd/ivbounds")
	path := dataFile(b, "adjusted.csv", func(w io.Writer) {
		fmt.Fprintln(w, covariates+",z,x,y")
		for range 1_000_000 {
			risk := 0.0
			for k := range 10 {
				value := random.NormFloat64()
				risk += value / float64(2+k)
				fmt.Fprintf(w, "%.4f,", value)
			}
			passes := func(level float64) int { return min(1, max(0, int(math.Ceil(level+random.NormFloat64())))) }
			z := passes(risk / 3)
			x := passes(float64(2*z-1) + risk/2)
			fmt.Fprintf(w, "%d,%d,%d\n", z, x, passes(risk+float64(x)/2))
		}
	})
	againstBareCSV(b, path, func() { dataMust(b, command(program, "analyze", path, "--adjust", covariates)()) })
}
