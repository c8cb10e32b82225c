package main

import (
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
)

// progressDelay keeps the bar away from work that is over before anyone wonders.
const progressDelay = 500 * time.Millisecond

// progress is a bar on standard error, shown only on a terminal and only once
// the work has proved slow. It is safe for concurrent use.
type progress struct {
	label string
	due   time.Time
	spins atomic.Int64

	mu  sync.Mutex
	w   io.Writer // nil when there is to be no more drawing
	bar *progressbar.ProgressBar
}

// startProgress starts the clock. Call stop before writing the result.
func startProgress(label string) *progress {
	p := &progress{label: label, due: time.Now().Add(progressDelay)}
	if isTerminal(os.Stderr) {
		p.w = os.Stderr
	}
	return p
}

// update records that done steps of total are complete.
func (p *progress) update(done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.w == nil || time.Now().Before(p.due) {
		return
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions(total,
			progressbar.OptionSetWriter(p.w),
			progressbar.OptionSetDescription(p.label),
			progressbar.OptionSetWidth(30),
			progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionSetSpinnerChangeInterval(0), // or a goroutine would draw on after stop
			progressbar.OptionClearOnFinish())
	}
	if total >= 0 && total != p.bar.GetMax() {
		p.bar.ChangeMax(total)
	}
	_ = p.bar.Set(done) // a bar that cannot be drawn is no reason to stop the work
}

// spin shows that work of unknown length goes on.
func (p *progress) spin(int) { p.update(int(p.spins.Add(1)), -1) }

// stop erases the bar. It may be called more than once.
func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	p.w, p.bar = nil, nil
}
