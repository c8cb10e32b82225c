// Package option lets an error name an option without saying how it is spelled.
//
// A message writes the name between single guillemets, as in "give the order
// with ‹z-levels›". Each front end spells it in its own way: the command as the
// flag --z-levels, and the R package as the argument z_levels. In Go it is the
// field of the same meaning in the call's options.
package option

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// An Error is a mistake in what was asked, whatever the data hold.
type Error struct{ Err error }

func (e *Error) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// Errorf returns an [*Error], formatted as by [fmt.Errorf].
func Errorf(format string, args ...any) error { return &Error{fmt.Errorf(format, args...)} }

// IsMistake reports whether err is or wraps an [*Error].
func IsMistake(err error) bool {
	_, found := errors.AsType[*Error](err)
	return found
}

// Plain returns an error that reads as err does, and is no mistake in the options.
// It serves where the options came from a file, such as a stored report.
func Plain(err error) error {
	if IsMistake(err) {
		return errors.New(err.Error())
	}
	return err
}

// Name returns an option's name as a message writes it.
func Name(name string) string { return "‹" + name + "›" }

var named = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`‹[a-z][a-z-]*›`) })

// Spell rewrites each option that a message names. It calls spell with the bare name.
func Spell(message string, spell func(name string) string) string {
	if !strings.Contains(message, "‹") {
		return message
	}
	return named().ReplaceAllStringFunc(message, func(name string) string { return spell(strings.Trim(name, "‹›")) })
}
