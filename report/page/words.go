package page

import (
	"fmt"
	"strings"
)

// Text is the content of a cell or a sentence: words, a number, or a mixture.
type Text interface {
	// Show returns the text with its numbers rounded to digits decimal places.
	Show(digits int) string
}

// Words is text without numbers to round.
type Words string

// Show implements [Text].
func (w Words) Show(int) string { return string(w) }

type textFunc func(digits int) string

func (f textFunc) Show(digits int) string { return f(digits) }

// Textf formats like fmt.Sprintf, but not until the text is laid out. An
// argument that is itself a [Text], such as a [Number], takes the verb %v.
func Textf(format string, args ...any) Text {
	return textFunc(func(digits int) string {
		shown := make([]any, len(args))
		for i, arg := range args {
			if text, ok := arg.(Text); ok {
				arg = text.Show(digits)
			}
			shown[i] = arg
		}
		return fmt.Sprintf(format, shown...)
	})
}

// Join returns the parts with separator between them.
func Join(separator string, parts ...Text) Text {
	return textFunc(func(digits int) string {
		shown := make([]string, len(parts))
		for i, part := range parts {
			shown[i] = part.Show(digits)
		}
		return strings.Join(shown, separator)
	})
}

func asText(value any) Text {
	switch v := value.(type) {
	case nil:
		return nil
	case Text:
		return v
	case int:
		return Count(v)
	case int64:
		return Count(v)
	case float64:
		return Estimate(v)
	default:
		return Words(fmt.Sprint(v))
	}
}
