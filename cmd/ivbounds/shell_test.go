package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// shell runs command lines as a reader of the manual would, in a scratch
// folder that has a copy of the repository's testdata.
type shell struct {
	t      *testing.T
	dir    string
	status int // of the last command, which the next one sees as $?
}

func newShell(t *testing.T) *shell {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("the examples are written for bash, which is not installed")
	}
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "testdata"), os.DirFS(filepath.Join(repository, "testdata"))); err != nil {
		t.Fatal(err)
	}
	return &shell{t: t, dir: dir}
}

// run returns what command printed, on either stream, and whether any part of it failed.
func (s *shell) run(command string) (lines []string, failed bool) {
	const closedPipe = 141 // how a command ends when head has read enough
	cmd := exec.CommandContext(s.t.Context(), "bash", "-o", "pipefail", "-c", fmt.Sprintf("(exit %d); %s", s.status, command))
	cmd.Dir = s.dir
	printed, err := cmd.CombinedOutput()
	if err != nil && !errors.As(err, new(*exec.ExitError)) {
		s.t.Fatal(err)
	}
	s.status = cmd.ProcessState.ExitCode()
	return trimmed(strings.Split(string(printed), "\n")), s.status != exitOK && s.status != exitRejected && s.status != closedPipe
}

// trimmed drops what a reader cannot see: spaces at the ends of lines, and final blank lines.
func trimmed(lines []string) []string {
	var result []string
	for _, line := range lines {
		result = append(result, strings.TrimRight(line, " \r"))
	}
	for len(result) > 0 && result[len(result)-1] == "" {
		result = result[:len(result)-1]
	}
	return result
}

// commandLength counts the lines of the command that lines starts with.
func commandLength(lines []string) int {
	n := 1
	for n < len(lines) && (strings.HasSuffix(lines[n-1], `\`) || strings.HasSuffix(lines[n-1], "|")) {
		n++
	}
	return n
}
