package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRedirectedInputIsNotOverwritten(t *testing.T) {
	sh := newShell(t)
	for _, source := range []string{"-", "/dev/stdin"} {
		printed, failed := sh.run("ivbounds example lipid > t.csv; ivbounds analyze " + source + " -o t.csv < t.csv")
		if !failed || !strings.Contains(printed[0], "t.csv is an input") {
			t.Errorf("%s: failed is %v, and it printed %q", source, failed, printed)
		}
		if printed, _ := sh.run("ivbounds example lipid | cmp - t.csv"); len(printed) > 0 {
			t.Errorf("%s: the data changed: %q", source, printed)
		}
	}
}

func TestHangUpLeavesNoDraft(t *testing.T) {
	sh := newShell(t)
	printed, _ := sh.run(`mkdir out; fixture emit --mishap hang -o out/new.txt --timeout 20s &
		until [ -n "$(ls -A out)" ] || ! kill -0 $!; do sleep 0.02; done; kill -HUP $!; wait`)
	left, err := os.ReadDir(filepath.Join(sh.dir, "out"))
	if err != nil || len(left) > 0 || !strings.Contains(strings.Join(printed, ""), "interrupted") {
		t.Errorf("it printed %q and left %v (%v)", printed, left, err)
	}
}
