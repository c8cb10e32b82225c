package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	prompt   = "$ "
	ellipsis = "..." // as a line of expected output, stands for any lines
)

// TestManual runs the console blocks of the README and docs, and compares what
// they print. The commands of one page share a folder. To rewrite the output:
//
//	go test ./cmd/ivbounds -run TestManual -update
func TestManual(t *testing.T) {
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/studies/*.md"} {
		pages, err := filepath.Glob(filepath.Join(repository, pattern))
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range pages {
			t.Run(filepath.Base(file), func(t *testing.T) {
				t.Parallel()
				checkPage(t, file)
			})
		}
	}
}

func checkPage(t *testing.T, file string) {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	sh := newShell(t)
	lines := strings.Split(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n")
	var rewritten []string
	inConsole := false
	for i := 0; i < len(lines); {
		if strings.HasPrefix(lines[i], "```") {
			inConsole = lines[i] == "```console"
		}
		if !inConsole || !strings.HasPrefix(lines[i], prompt) {
			rewritten = append(rewritten, lines[i])
			i++
			continue
		}
		output := i + commandLength(lines[i:])
		end := output
		for end < len(lines) && !strings.HasPrefix(lines[end], prompt) && !strings.HasPrefix(lines[end], "```") {
			end++
		}
		command := strings.TrimPrefix(strings.Join(lines[i:output], "\n"), prompt)
		rewritten = slices.Concat(rewritten, lines[i:output], checkCommand(sh, i+1, command, lines[output:end]))
		i = end
	}
	if *update && !slices.Equal(rewritten, lines) {
		if err := os.WriteFile(file, []byte(strings.Join(rewritten, "\n")), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

// checkCommand runs one command and returns the lines that the page should show for it.
func checkCommand(sh *shell, line int, command string, shown []string) []string {
	if strings.HasPrefix(command, "go ") || strings.HasPrefix(command, "git ") {
		sh.t.Fatalf("line %d: console blocks are run as tests; put this command in an sh block", line)
	}
	want := trimmed(shown)
	got, failed := sh.run(command)
	showsError := slices.ContainsFunc(want, func(s string) bool { return strings.HasPrefix(s, "ivbounds:") })
	switch {
	case failed && !showsError:
		sh.t.Errorf("line %d: %s\nexit status %d:\n%s", line, command, sh.status, strings.Join(got, "\n"))
	case matches(want, got):
	case *update:
		return excerpt(want, got)
	default:
		sh.t.Errorf("line %d: %s\nprinted:\n%s\n\nthe page has:\n%s", line, command, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	return shown
}

func isEllipsis(line string) bool { return strings.TrimSpace(line) == ellipsis }

func matches(want, got []string) bool {
	if len(want) == 0 {
		return len(got) == 0
	}
	if !isEllipsis(want[0]) {
		return len(got) > 0 && want[0] == got[0] && matches(want[1:], got[1:])
	}
	for skip := range len(got) + 1 {
		if matches(want[1:], got[skip:]) {
			return true
		}
	}
	return false
}

// excerpt abridges got as old was: each stretch of old between ellipses gives
// way to the stretch of got that is most like it.
func excerpt(old, got []string) []string {
	if !slices.ContainsFunc(old, isEllipsis) {
		return got
	}
	var result []string
	for len(old) > 0 && len(got) > 0 {
		if isEllipsis(old[0]) {
			old = old[1:]
			continue
		}
		n := slices.IndexFunc(old, isEllipsis)
		if n < 0 {
			n = len(old)
		}
		start := 0
		for i := range got {
			if likeness(old[:n], got[i:]) > likeness(old[:n], got[start:]) {
				start = i
			}
		}
		if start > 0 {
			result = append(result, ellipsis)
		}
		end := min(start+n, len(got))
		result, old, got = append(result, got[start:end]...), old[n:], got[end:]
	}
	if len(got) > 0 {
		result = append(result, ellipsis)
	}
	return result
}

// likeness counts the words that corresponding lines share.
func likeness(a, b []string) (shared int) {
	for i := range min(len(a), len(b)) {
		for word := range strings.FieldsSeq(a[i]) {
			if slices.Contains(strings.Fields(b[i]), word) {
				shared++
			}
		}
	}
	return shared
}

func TestManualComparison(t *testing.T) {
	got := []string{"title", "lower 0.1", "upper 0.3", "note"}
	for _, c := range []struct {
		shown   string
		matches bool
		updated string
	}{
		{"title|lower 0.1|upper 0.3|note", true, "title|lower 0.1|upper 0.3|note"},
		{"...|upper 0.3|...", true, "...|upper 0.3|..."},
		{"title|lower 0.1", false, "title|lower 0.1|upper 0.3|note"},
		{"title|...|upper 0.2|...", false, "title|...|upper 0.3|..."},
	} {
		shown := strings.Split(c.shown, "|")
		if matches(shown, got) != c.matches {
			t.Errorf("matches(%q) = %v", c.shown, !c.matches)
		}
		if updated := strings.Join(excerpt(shown, got), "|"); updated != c.updated {
			t.Errorf("excerpt(%q) = %q, want %q", c.shown, updated, c.updated)
		}
	}
}
