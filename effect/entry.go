package effect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/query"
)

// Schema is the version of the JSON that reports are written in. It changes
// only if a key is removed or takes another meaning.
const Schema = 1

// An Entry is the answer to one question, as reports store it.
type Entry struct {
	// Target is the question's name, or "query".
	Target string `json:"target"`
	// Contrast has the labels of the two treatments compared, and Treatment that
	// of the one whose mean outcome this is.
	Contrast  []string `json:"contrast,omitempty"`
	Treatment string   `json:"treatment,omitempty"`
	// Query is the question, written out.
	Query  string        `json:"query"`
	Status bounds.Status `json:"status"`
	// Span has the bounds. Its ends have no value if the status gives none.
	Span
	// Exact is there for a table of up to 64 cells, and with a certificate.
	Exact *Fractions `json:"exact,omitempty"`
	// Fitted has, for an incompatible entry, the bounds at the model's best fit.
	Fitted      *Span               `json:"fitted,omitempty"`
	Interval    *Interval           `json:"interval,omitempty"`
	Certificate *bounds.Certificate `json:"certificate,omitempty"`

	exact *Fractions // kept even where the JSON leaves it out
}

// An Interval is a confidence interval. Its ends have no value if it is empty,
// which rejects the model.
type Interval struct {
	Method infer.Method `json:"method"`
	Level  float64      `json:"level"`
	Span
}

// IntervalOf returns an interval as reports store it.
func IntervalOf(i infer.Interval) *Interval {
	return &Interval{i.Method, i.Level, Span{Number(i.Lower), Number(i.Upper)}}
}

// A Note is a remark on a result. Programs may rely on its code, not on its text.
type Note struct {
	Code string `json:"code"`
	Text string `json:"text"`
}

// NoInterval is the method that asks for no intervals.
const NoInterval infer.Method = "none"

// DefaultLevel is the confidence level unless another is given.
const DefaultLevel = 0.95

// EntryOptions say what an [Entry] holds besides the bounds.
type EntryOptions struct {
	// Interval is the method, or NoInterval. By default it suits the question and data.
	Interval infer.Method
	// Level is the confidence level; zero means DefaultLevel.
	Level float64
	// Certificate asks for the proofs that [Entry.Verify] rechecks.
	Certificate bool
}

// A Bounder turns questions about one program into entries. It is not safe for concurrent use.
type Bounder struct {
	Program *bounds.Program
	// Inference is the program's sampling error, for further intervals and tests.
	Inference *infer.Analysis

	options EntryOptions
	notes   []Note
}

// NewBounder returns a bounder for a program.
func NewBounder(program *bounds.Program, options EntryOptions) *Bounder {
	options.Level = cmp.Or(options.Level, DefaultLevel)
	return &Bounder{Program: program, Inference: infer.New(program), options: options}
}

// Notes says what was left out of the entries so far, and why.
func (b *Bounder) Notes() []Note { return b.notes }

// Bound answers a question with its bounds, its fitted bounds if no population
// fits, and its interval. The entry's target is "query".
func (b *Bounder) Bound(ctx context.Context, question query.Expr) (Entry, error) {
	entry, err := b.Sharp(ctx, question)
	if err != nil {
		return Entry{}, err
	}
	if entry.Status == bounds.Incompatible {
		fitted, err := b.Inference.Fitted(ctx, question)
		if err == nil {
			entry.Fitted = new(SpanOf(fitted))
		} else if err := b.Omit(err); err != nil {
			return Entry{}, err
		}
	}
	if b.options.Interval == NoInterval {
		return entry, nil
	}
	interval, err := b.Inference.Interval(ctx, question, b.options.Interval, b.options.Level)
	if err != nil {
		return entry, b.Omit(err)
	}
	if entry.Interval = IntervalOf(interval); interval.Rejected() {
		b.note("interval-empty", fmt.Sprintf("The exact method rejects the model at the %.4g%% level, so its interval is empty.", 100*(1-b.options.Level)))
	}
	if interval.Method == infer.Likelihood && b.Inference.DefaultMethod() != infer.Likelihood {
		b.note("likelihood-unsupported", "The coverage study does not back the likelihood interval for a table this thin, or of this kind, "+
			"so it may be too short. The exact interval is valid at any size.")
	}
	return entry, nil
}

// Sharp is [Bounder.Bound] without the fitted bounds and the interval.
func (b *Bounder) Sharp(ctx context.Context, question query.Expr) (Entry, error) {
	r, err := b.Inference.Bound(ctx, question)
	if err != nil {
		return Entry{}, err
	}
	if lower, upper := r.Floats(); math.Abs(lower) == math.MaxFloat64 || math.Abs(upper) == math.MaxFloat64 {
		return Entry{}, fmt.Errorf("the bounds on %.200s are past the largest number that a report holds, about 1e308; use a larger unit", question)
	}
	return b.Entry(question, r), nil
}

// Entry writes up a range that is already known.
func (b *Bounder) Entry(question query.Expr, r bounds.Range) Entry {
	const maxExactCells = 64
	entry := Entry{Target: "query", Query: question.String(), Status: r.Status, Span: SpanOf(r)}
	if entry.Lower.Exists() {
		entry.exact = fractionsOf(r)
	}
	if b.options.Certificate || b.Program.Problem().Table.Shape().Cells() <= maxExactCells {
		entry.Exact = entry.exact
	}
	if b.options.Certificate {
		entry.Certificate = r.Certificate()
	}
	return entry
}

// Omit turns an [infer.OmittedError] into a note whose code is "omitted-" and its
// reason, and returns any other error.
func (b *Bounder) Omit(err error) error {
	if omitted, ok := errors.AsType[*infer.OmittedError](err); ok {
		text := omitted.Error()
		b.note("omitted-"+string(omitted.Reason), strings.ToUpper(text[:1])+text[1:]+".")
		return nil
	}
	return err
}

func (b *Bounder) note(code, text string) {
	if note := (Note{code, text}); !slices.Contains(b.notes, note) {
		b.notes = append(b.notes, note)
	}
}
