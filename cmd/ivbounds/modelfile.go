package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ivbounds/ivbounds"
	"github.com/ivbounds/ivbounds/scm"
)

// readModel reads a full model from a file, from standard input, or, if there
// is no such file, from the built-in model of that name.
func readModel(cmd *cobra.Command, path string) (*scm.Model, error) {
	name, text, err := readModelText(cmd, path)
	if err != nil {
		return nil, err
	}
	model, err := scm.Parse(name, text)
	if err != nil && (extension(path) == "dag" || strings.HasPrefix(strings.TrimSpace(string(text)), "dag {")) {
		return nil, fmt.Errorf("%s is a diagram, which has no mechanisms; this needs a full model (.scm)", name)
	}
	return model, err
}

// readModelText returns the name to cite in messages, and the text up to just past the size limit.
func readModelText(cmd *cobra.Command, path string) (name string, text []byte, err error) {
	name, source := "standard input", cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) && extension(path) == "" {
			return builtInModel(path)
		} else if err != nil {
			return "", nil, err
		}
		defer file.Close()
		name, source = path, file
	}
	text, err = io.ReadAll(io.LimitReader(source, scm.MaxFileSize+1))
	return name, text, err
}

func builtInModel(name string) (string, []byte, error) {
	if example, err := ivbounds.FindExample(name + ".scm"); err == nil {
		return name, []byte(example.Text), nil
	}
	return "", nil, fmt.Errorf("there is no file or built-in model called %s; the built-in ones are %s", name, strings.Join(builtInModels(), ", "))
}

func builtInModels() []string {
	var names []string
	for _, e := range ivbounds.Examples() {
		if e.Kind == ivbounds.Model {
			names = append(names, strings.TrimSuffix(e.Name, ".scm"))
		}
	}
	return names
}

// completeModel offers the built-in models, and then files, for the first argument.
func completeModel(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return builtInModels(), cobra.ShellCompDirectiveDefault
}
