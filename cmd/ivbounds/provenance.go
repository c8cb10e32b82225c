package main

import (
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ivbounds/ivbounds/report/page"
)

// inputFlags are the flags, in any command, whose value is a file to read.
var inputFlags = []string{"data", "outcomes", "subjects"}

// inputs are the files that a command line names for reading.
type inputs struct {
	files     []string
	usesStdin bool
	stdinSum  hash.Hash // of what has been read, if it is being watched
}

func findInputs(cmd *cobra.Command, args []string) inputs {
	names := slices.Clone(args)
	for _, name := range inputFlags {
		if flag := cmd.Flags().Lookup(name); flag != nil {
			names = append(names, flag.Value.String())
		}
	}
	in := inputs{usesStdin: slices.Contains(names, "-")}
	for _, name := range names {
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			in.files = append(in.files, name)
		}
	}
	return in
}

// include reports whether path is one of the inputs, under any name, or is
// redirected to standard input.
func (in *inputs) include(path string) bool {
	target, err := os.Stat(path)
	if err != nil {
		return false
	}
	if stdin, err := os.Stdin.Stat(); err == nil && in.usesStdin && stdin.Mode().IsRegular() && os.SameFile(stdin, target) {
		return true
	}
	return slices.ContainsFunc(in.files, func(name string) bool {
		info, err := os.Stat(name)
		return err == nil && os.SameFile(info, target)
	})
}

// watchStdin hashes standard input as the command reads it, since it cannot be read again.
func (in *inputs) watchStdin(cmd *cobra.Command) {
	if in.usesStdin {
		in.stdinSum = sha256.New()
		cmd.SetIn(io.TeeReader(cmd.InOrStdin(), in.stdinSum))
	}
}

func (in *inputs) provenance() (page.Provenance, error) {
	p := page.Provenance{Version: version(), Command: "ivbounds"}
	for _, arg := range os.Args[1:] {
		p.Command += " " + shellWord(arg)
	}
	if in.stdinSum != nil {
		p.Inputs = append(p.Inputs, page.Input{Name: "standard input", SHA256: hex.EncodeToString(in.stdinSum.Sum(nil))})
	}
	for _, name := range in.files {
		sum, err := hashFile(name)
		if err != nil {
			return p, err
		}
		p.Inputs = append(p.Inputs, page.Input{Name: name, SHA256: sum})
	}
	return p, nil
}

func hashFile(name string) (string, error) {
	f, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, f)
	return hex.EncodeToString(sum.Sum(nil)), err
}

// shellWord quotes arg, if need be, so that a POSIX shell reads it back unchanged.
func shellWord(arg string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.,/:=+@%"
	if arg != "" && strings.Trim(arg, plain) == "" {
		return arg
	}
	return "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
}
