package main

import (
	"strings"
	"testing"
	"time"
)

func TestProgressAppearsOnlyWhenDueAndIsErased(t *testing.T) {
	var screen strings.Builder
	p := &progress{label: "Simulating", w: &screen, due: time.Now().Add(time.Hour)}
	p.update(1, 10)
	if screen.Len() > 0 {
		t.Fatalf("drew %q before it was due", screen.String())
	}
	p.due = time.Time{}
	p.update(5, 10)
	if !strings.Contains(screen.String(), "Simulating  50%") {
		t.Fatalf("drew %q, want the label and 50%%", screen.String())
	}
	p.stop()
	p.update(9, 10)
	if last := strings.TrimRight(screen.String(), "\r"); strings.TrimSpace(last[strings.LastIndex(last, "\r"):]) != "" {
		t.Errorf("left %q on the screen", last)
	}
}

func TestASolveShowsProgressBeforeItsFirstPivot(t *testing.T) {
	var screen strings.Builder
	p := &progress{label: "Solving", w: &screen}
	defer p.stop()
	if p.spin(0); !strings.Contains(screen.String(), "Solving") {
		t.Errorf("drew %q, want the label", screen.String())
	}
}
