package input

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/ivbounds/ivbounds/input/internal/records"
	"github.com/ivbounds/ivbounds/option"
)

// An Error is a fault in a file.
type Error struct {
	File string
	// Line is the line of a text file or the row of any other, or 0 for a fault
	// of the whole file.
	Line int
	Err  error

	unit string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s, %s %d: %v", e.File, e.unit, e.Line, e.Err)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// A position is a place in a file.
type position struct {
	file, unit string
	line       int
}

// wrap places an error, unless it has its place or is a mistake in the options.
func (p position) wrap(err error) error {
	if _, placed := errors.AsType[*Error](err); placed || option.IsMistake(err) {
		return err
	}
	return &Error{File: p.file, Line: p.line, Err: err, unit: p.unit}
}

func (p position) errorf(format string, args ...any) error {
	return p.wrap(fmt.Errorf(format, args...))
}

// whole is the position of the file itself.
func (p position) whole() position { return position{file: p.file} }

// quote shows a value from a file, shortened if need be.
func quote[T string | []byte](text T) string {
	const longest = 60
	if len(text) > longest {
		return strconv.Quote(strings.ToValidUTF8(string(text[:longest]), "") + "…")
	}
	return strconv.Quote(records.Display(string(text)))
}

// shellWord quotes an option's value in a message, if a shell would need that.
func shellWord(text string) string {
	if strings.ContainsAny(text, " <>!()&|;*?$#\"") {
		return "'" + text + "'"
	}
	return text
}

func formatNumber(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }

// list shows the first few of some values from a file.
func list(values []string) string {
	const most = 15
	shown := make([]string, min(len(values), most))
	for i := range shown {
		shown[i] = quote(values[i])
	}
	if len(values) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(values)-most)
	}
	return strings.Join(shown, ", ")
}

func plural(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
