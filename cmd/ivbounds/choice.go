package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// addChoiceFlag adds a flag that takes one of a few words, which its help and
// shell completion list. The value already in *target is the default.
func addChoiceFlag[T ~string](cmd *cobra.Command, target *T, name, usage string, choices ...T) {
	value := choice[T]{target: target}
	for _, word := range choices {
		value.words = append(value.words, string(word))
	}
	cmd.Flags().Var(value, name, usage+": "+strings.Join(value.words, ", "))
	completeFlag(cmd, name, value.words...)
}

// completeFlag makes shell completion offer words as the values of a flag.
func completeFlag(cmd *cobra.Command, name string, words ...string) {
	complete := cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
	if err := cmd.RegisterFlagCompletionFunc(name, complete); err != nil {
		panic(err) // the program named a flag that it does not have
	}
}

type choice[T ~string] struct {
	target *T
	words  []string
}

func (c choice[T]) String() string { return string(*c.target) }
func (choice[T]) Type() string     { return "name" }

func (c choice[T]) Set(word string) error {
	i := slices.IndexFunc(c.words, func(w string) bool { return strings.EqualFold(w, word) })
	if i < 0 {
		return fmt.Errorf("choose from %s", strings.Join(c.words, ", "))
	}
	*c.target = T(c.words[i])
	return nil
}
