//go:build unix

package benchmarks

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

var (
	rival      = flag.String("rival", "", "a command that takes the arguments of highs.py and prints what it does, such as 'python highs.py'")
	rivalLimit = flag.Float64("rival-limit", 10, "the processor seconds after which the rival is stopped, or twelve times ours if that is more")
	shapeCount = flag.Int("shapes", 48, "how many shapes BenchmarkRandomShapes draws")
)

func processorSeconds() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on a bad argument
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

// boundsSeconds returns the least processor time, on all cores, of up to three cold solves.
func boundsSeconds(b *testing.B, problem bounds.Problem, question query.Expr) (r bounds.Range, seconds float64, err error) {
	seconds = math.Inf(1)
	for run := 0; run < 3 && (run == 0 || seconds < 0.1) && err == nil; run++ {
		runtime.GC()
		start := processorSeconds()
		r, err = coldBounds(b, problem, question)
		seconds = min(seconds, processorSeconds()-start)
	}
	if err == nil && r.Status != bounds.Sharp {
		b.Fatalf("a table of real people is %s", r.Status)
	}
	return r, seconds, err
}

// drawShape draws each size evenly on a logarithmic scale.
func drawShape(random *rand.Rand) table.Shape {
	upTo := func(most float64) int { return int(2 * math.Pow((most+1)/2, random.Float64())) }
	for {
		if shape := (table.Shape{Arms: upTo(1000), Treatments: upTo(6), Outcomes: upTo(200)}); shape.Cells() <= 2000 {
			return shape
		}
	}
}

// BenchmarkRandomShapes times the ace on shapes drawn from -trial-seed, dense and
// sparse in turn. The summary is of those on which the -rival takes 50 ms or more.
func BenchmarkRandomShapes(b *testing.B) {
	random := rand.New(rand.NewPCG(*trialSeed, 17))
	var ratios []float64
	for i := range *shapeCount {
		shape, kind := drawShape(random), []trialKind{{name: "dense", people: 5000}, {name: "sparse", people: 40}}[i%2]
		b.Run(fmt.Sprint(shape, "/", kind.name), func(b *testing.B) {
			t := feasibleTrial(b, shape, kind, *trialSeed)
			r, ours, err := boundsSeconds(b, bounds.Problem{Table: t}, parseQuery(b, "E[Y(X=%d)] - E[Y(X=0)]", shape.Treatments-1))
			if errors.Is(err, response.ErrTooLarge) {
				b.ReportMetric(1, "refused")
				return
			} else if err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(ours*1e9, "ns/op")
			// The rival lists the joint values of the outcomes in every arm.
			if *rival == "" || math.Pow(float64(shape.Outcomes), float64(shape.Treatments))*float64(shape.Arms) > 1<<24 {
				return
			}
			theirs, finished := rivalSeconds(b, t, r, max(*rivalLimit, 12*ours))
			b.ReportMetric(theirs/ours, map[bool]string{true: "x-faster-than-rival", false: "x-faster-at-least"}[finished])
			if theirs >= 0.05 {
				ratios = append(ratios, theirs/ours)
			}
		})
	}
	if ratios == nil {
		return
	}
	b.Run("summary", func(b *testing.B) {
		logs, below := 0.0, 0.0
		for _, ratio := range ratios {
			logs += math.Log(ratio)
			if ratio < 10 {
				below++
			}
		}
		b.ReportMetric(float64(len(ratios)), "shapes")
		b.ReportMetric(below, "below-10x")
		b.ReportMetric(slices.Min(ratios), "x-worst")
		b.ReportMetric(math.Exp(logs/float64(len(ratios))), "x-geometric-mean")
	})
}

// rivalSeconds returns the rival's time, or the limit if it was stopped there. It fails if the rival's bounds differ from ours.
func rivalSeconds(b *testing.B, t *table.Table, ours bounds.Range, limit float64) (seconds float64, finished bool) {
	b.Helper()
	words := append(strings.Fields(*rival), tableFile(b, t), fmt.Sprint(limit))
	command := exec.Command(words[0], words[1:]...)
	output, err := command.Output()
	if command.ProcessState != nil {
		if status, _ := command.ProcessState.Sys().(syscall.WaitStatus); status.Signal() == syscall.SIGPROF {
			return limit, false
		}
	}
	var theirLower, theirUpper float64
	if err == nil {
		_, err = fmt.Sscan(string(output), &theirLower, &theirUpper, &seconds)
	}
	if lower, upper := ours.Floats(); err != nil || math.Abs(lower-theirLower)+math.Abs(upper-theirUpper) > 1e-5 {
		b.Fatalf("we have [%v, %v]; the rival has %s (%v)", lower, upper, output, err)
	}
	return seconds, true
}

// neighbours joins a comparison of each level from 1 up with the one before it, which are its %[1]d and %[2]d.
func neighbours(levels int, comparison string) []string {
	var links []string
	for level := 1; level < levels; level++ {
		links = append(links, fmt.Sprintf(comparison, level, level-1))
	}
	return links
}

// BenchmarkShapeQuestions times other questions and assumptions, beside the ace on the same table.
func BenchmarkShapeQuestions(b *testing.B) {
	all := func(statements []string) query.Expr {
		var parsed []query.Expr
		for _, statement := range statements {
			parsed = append(parsed, parseQuery(b, "%s", statement))
		}
		return query.All(parsed...)
	}
	fewExceptions := func(statements []string) query.Expr {
		exceptions := query.Expect{Probability: true, Of: query.Unary{Op: query.Not, Operand: all(statements)}}
		return query.Binary{Op: query.LessEqual, Left: exceptions, Right: parseQuery(b, "0.05")}
	}
	for _, name := range []string{"4x4x4", "2x2x100", "4x2x20", "12x3x3", "6x4x10", "100x2x2"} {
		shape := parseShape(b, name)
		names := strings.NewReplacer("HI", fmt.Sprint(shape.Treatments-1), "LAST", fmt.Sprint(shape.Arms-1))
		monotone := neighbours(shape.Arms, "X(Z=%d) >= X(Z=%d)")
		var exclusion []string
		for x := range shape.Treatments {
			exclusion = append(exclusion, neighbours(shape.Arms, fmt.Sprintf("Y(Z=%%d, X=%[1]d) = Y(Z=%%d, X=%[1]d)", x))...)
		}
		const ace = "E[Y(X=HI)] - E[Y(X=0)]"
		for _, c := range []struct {
			name, question string
			assumption     query.Expr
		}{
			{"increase", "P(Y(X=HI) > Y(X=0))", nil},
			{"rr", "E[Y(X=HI)] / E[Y(X=0)]", nil},
			{"att", "E[Y(X=HI) - Y(X=0) | X=HI]", nil},
			{"cace", "E[Y(X=HI) - Y(X=0) | X(Z=0)=0, X(Z=LAST)=HI]", nil},
			{"monotone", ace, all(monotone)},
			{"monotone-response", ace, all(neighbours(shape.Treatments, "Y(X=%d) >= Y(X=%d)"))},
			{"defiers", ace, fewExceptions(monotone)},
			{"direct-effect", ace, fewExceptions(exclusion)},
		} {
			b.Run(name+"/"+c.name, func(b *testing.B) {
				if c.name == "direct-effect" && shape.Arms > 50 {
					b.Skip("it takes minutes")
				}
				kind := trialKind{people: 5000, monotone: c.name == "monotone" || c.name == "defiers", monotoneResponse: c.name == "monotone-response"}
				plain := bounds.Problem{Table: feasibleTrial(b, shape, kind, *trialSeed)}
				problem := plain
				if c.assumption != nil {
					problem.Assumptions = []query.Expr{c.assumption}
				}
				problem.Model, _ = response.Instrument(plain.Table, c.name == "direct-effect")
				_, baseline, plainErr := boundsSeconds(b, plain, parseQuery(b, "%s", names.Replace(ace)))
				_, seconds, err := boundsSeconds(b, problem, parseQuery(b, "%s", names.Replace(c.question)))
				if err = errors.Join(plainErr, err); err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(seconds*1e9, "ns/op")
				b.ReportMetric(seconds/baseline, "x-ace")
			})
		}
	}
}
