package query

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An Error is a mistake at one place in an expression.
type Error struct {
	// Text is the whole expression, and Offset the byte at which the mistake starts.
	Text   string
	Offset int
	// Cause says what is wrong and how to mend it.
	Cause string
}

// Column counts characters from 1.
func (e *Error) Column() int { return utf8.RuneCountInString(e.Text[:e.Offset]) + 1 }

// Error gives the column and the cause, then the text with a mark under the place.
func (e *Error) Error() string {
	const context = 50
	before, after := []rune(e.Text[:e.Offset]), []rune(e.Text[e.Offset:])
	if len(before) > context {
		before = append([]rune("…"), before[len(before)-context:]...)
	}
	if len(after) > context {
		after = append(after[:context], '…')
	}
	excerpt := strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, string(before)+string(after))
	return fmt.Sprintf("column %d: %s\n    %s\n    %s^", e.Column(), e.Cause, excerpt, strings.Repeat(" ", len(before)))
}
