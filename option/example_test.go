package option_test

import (
	"fmt"

	"github.com/ivbounds/ivbounds/option"
)

func ExampleSpell() {
	err := option.Errorf("‹assume› monotone needs an order of the arms; give it with ‹z-levels›")
	fmt.Println(option.IsMistake(fmt.Errorf("trial.csv: %w", err)))
	fmt.Println(option.Spell(err.Error(), func(name string) string { return "--" + name }))
	// Output:
	// true
	// --assume monotone needs an order of the arms; give it with --z-levels
}
