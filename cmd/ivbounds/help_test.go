package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestEveryCommandHasAnExampleThatRuns(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if cmd.Name() == "completion" { // cobra's own, with instructions for each shell
			return
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
		path := cmd.CommandPath()
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			if !strings.Contains(cmd.Example, path) {
				t.Fatalf("the help has no example of %q", path)
			}
			sh := newShell(t)
			for lines := strings.Split(cmd.Example, "\n"); len(lines) > 0; lines = lines[commandLength(lines):] {
				command := strings.Join(lines[:commandLength(lines)], "\n")
				if printed, failed := sh.run(command); failed {
					t.Errorf("%s\nexit status %d:\n%s", command, sh.status, strings.Join(printed, "\n"))
				}
			}
		})
	}
	visit(newRoot())
}
