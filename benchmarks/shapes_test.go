//go:build unix

package benchmarks

import (
	"context"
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
	"time"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

var (
	rival      = flag.String("rival", "", "a command that takes the arguments of highs.py and prints what it does, such as 'python highs.py'")
	rivalLimit = flag.Float64("rival-limit", 10, "the processor seconds after which the rival is stopped, or twelve times ours if that is more")
	solveLimit = flag.Duration("solve-limit", 30*time.Second, "the elapsed time after which a solve of ours is stopped")
	shapeCount = flag.Int("shapes", 48, "how many shapes BenchmarkRandomShapes and BenchmarkShapeQuestions draw")
)

func usage() (u syscall.Rusage) {
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u) // it fails only on a bad argument
	return u
}

func processorSeconds() float64 {
	u := usage()
	return float64(u.Utime.Nano()+u.Stime.Nano()) / 1e9
}

// boundsSeconds returns the least processor time, on all cores, of up to three cold solves.
// One that is stopped has no status, and the time that it took until then.
func boundsSeconds(b *testing.B, m metrics, problem bounds.Problem, question query.Expr) (r bounds.Range, seconds float64, err error) {
	ctx, cancel := context.WithTimeout(b.Context(), *solveLimit)
	defer cancel()
	seconds = math.Inf(1)
	for run := 0; run < 3 && (run == 0 || seconds < 0.1) && err == nil; run++ {
		runtime.GC()
		start := processorSeconds()
		r, err = coldBounds(ctx, problem, question)
		seconds = min(seconds, processorSeconds()-start)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		m["stopped"] = 1
		return r, seconds, nil
	}
	if err == nil && r.Status == bounds.Incompatible {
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

// isRefused reports a shape that is past the limits, and fails on any other error.
func isRefused(b *testing.B, m metrics, err error) bool {
	b.Helper()
	if errors.Is(err, response.ErrTooLarge) || errors.Is(err, lp.ErrTooLarge) {
		m["refused"] = 1
	} else if err != nil {
		b.Fatal(err)
	}
	return err != nil
}

// trialKinds are taken in turn.
var trialKinds = []trialKind{{name: "dense", people: 5000}, {name: "sparse", people: 40}}

// summarise reports some ratios, with how many are on the wrong side of 10.
func summarise(b *testing.B, name string, ratios []float64, highIsGood bool) {
	b.Helper()
	if ratios == nil {
		return
	}
	b.Run("summary/"+name, func(b *testing.B) {
		logs, missed, worst := 0.0, 0.0, slices.Max(ratios)
		for _, ratio := range ratios {
			if logs += math.Log(ratio); (ratio < 10) == highIsGood {
				missed++
			}
		}
		if highIsGood {
			worst = slices.Min(ratios)
		}
		b.ReportMetric(float64(len(ratios)), "shapes")
		b.ReportMetric(missed, "miss-10x")
		b.ReportMetric(worst, "x-worst")
		b.ReportMetric(math.Exp(logs/float64(len(ratios))), "x-geometric-mean")
		b.ReportMetric(peakMegabytes(), "peak-MB")
	})
}

// peakMegabytes is the most memory that the process has held so far.
func peakMegabytes() float64 {
	if runtime.GOOS != "linux" { // other systems count in other units
		return math.NaN()
	}
	return float64(usage().Maxrss) / 1024
}

// BenchmarkRandomShapes times the ace on shapes drawn from -trial-seed, dense and
// sparse in turn. The summary is of those on which the -rival takes 50 ms or more.
func BenchmarkRandomShapes(b *testing.B) {
	random := rand.New(rand.NewPCG(*trialSeed, 17))
	ratios := map[string][]float64{}
	for i := range *shapeCount {
		shape, kind := drawShape(random), trialKinds[i%2]
		measureOnce(b, fmt.Sprint(shape, "/", kind.name), func(b *testing.B, m metrics) {
			t := feasibleTrial(b, shape, kind, *trialSeed)
			r, ours, err := boundsSeconds(b, m, bounds.Problem{Table: t}, parseQuery(b, "E[Y(X=%d)] - E[Y(X=0)]", shape.Treatments-1))
			if isRefused(b, m, err) {
				return
			}
			m["ns/op"] = ours * 1e9
			// The rival lists the joint values of the outcomes in every arm.
			if *rival == "" || r.Status == "" || math.Pow(float64(shape.Outcomes), float64(shape.Treatments))*float64(shape.Arms) > 1<<24 {
				return
			}
			theirs, finished := rivalSeconds(b, t, r, max(*rivalLimit, 12*ours))
			m[map[bool]string{true: "x-faster-than-rival", false: "x-faster-at-least"}[finished]] = theirs / ours
			if theirs >= 0.05 {
				ratios[kind.name] = append(ratios[kind.name], theirs/ours)
			}
		})
	}
	for _, kind := range trialKinds {
		summarise(b, kind.name, ratios[kind.name], true)
	}
	summarise(b, "all", slices.Concat(ratios["dense"], ratios["sparse"]), true)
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

// A shapeQuestion is a question, with an assumption that may be nil.
type shapeQuestion struct {
	name, text string
	assumption query.Expr
}

// shapeQuestions returns the ace first, and then the other named targets and assumptions.
func shapeQuestions(b *testing.B, shape table.Shape) []shapeQuestion {
	b.Helper()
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
	monotone := neighbours(shape.Arms, "X(Z=%d) >= X(Z=%d)")
	var exclusion []string
	for x := range shape.Treatments {
		exclusion = append(exclusion, neighbours(shape.Arms, fmt.Sprintf("Y(Z=%%d, X=%[1]d) = Y(Z=%%d, X=%[1]d)", x))...)
	}
	named := strings.NewReplacer("HI", fmt.Sprint(shape.Treatments-1), "LAST", fmt.Sprint(shape.Arms-1)).Replace
	ace := named("E[Y(X=HI)] - E[Y(X=0)]")
	return []shapeQuestion{
		{"ace", ace, nil},
		{"rr", named("E[Y(X=HI)] / E[Y(X=0)]"), nil},
		{"increase", named("P(Y(X=HI) > Y(X=0))"), nil},
		{"att", named("E[Y(X=HI) - Y(X=0) | X=HI]"), nil},
		{"cace", named("E[Y(X=HI) - Y(X=0) | X(Z=0)=0, X(Z=LAST)=HI]"), nil},
		{"monotone", ace, all(monotone)},
		{"monotone-response", ace, all(neighbours(shape.Treatments, "Y(X=%d) >= Y(X=%d)"))},
		{"defiers", ace, fewExceptions(monotone)},
		{"direct-effect", ace, fewExceptions(exclusion)},
	}
}

// BenchmarkShapeQuestions times other questions and assumptions beside the ace on the
// same table, on the shapes of BenchmarkRandomShapes.
func BenchmarkShapeQuestions(b *testing.B) {
	random := rand.New(rand.NewPCG(*trialSeed, 17))
	var questions []shapeQuestion
	ratios := map[string][]float64{}
	for i := range *shapeCount {
		shape, kind := drawShape(random), trialKinds[i%2]
		questions = shapeQuestions(b, shape)
		for _, q := range questions[1:] {
			measureOnce(b, fmt.Sprint(shape, "/", kind.name, "/", q.name), func(b *testing.B, m metrics) {
				kind.monotone, kind.monotoneResponse = q.name == "monotone" || q.name == "defiers", q.name == "monotone-response"
				plain := bounds.Problem{Table: feasibleTrial(b, shape, kind, *trialSeed)}
				problem := plain
				if q.assumption != nil {
					problem.Assumptions = []query.Expr{q.assumption}
				}
				problem.Model, _ = response.Instrument(plain.Table, q.name == "direct-effect")
				_, baseline, plainErr := boundsSeconds(b, m, plain, parseQuery(b, "%s", questions[0].text))
				_, seconds, err := boundsSeconds(b, m, problem, parseQuery(b, "%s", q.text))
				if !isRefused(b, m, errors.Join(plainErr, err)) {
					m["ns/op"], m["x-ace"] = seconds*1e9, seconds/baseline
					ratios[q.name] = append(ratios[q.name], seconds/baseline)
				}
			})
		}
	}
	for _, q := range questions {
		summarise(b, q.name, ratios[q.name], false)
	}
}
