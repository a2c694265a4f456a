package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"
)

// progress keeps one line of a terminal up to date. Elsewhere it prints nothing.
type progress struct {
	terminal io.Writer

	mu    sync.Mutex
	shown time.Time
}

// progressWidth fits a narrow terminal, where a line that wrapped could not be erased.
const progressWidth = 72

func newProgress(w io.Writer) *progress {
	if f, ok := w.(*os.File); ok {
		if info, err := f.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
			return &progress{terminal: w}
		}
	}
	return &progress{terminal: io.Discard}
}

func (p *progress) show(step string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.shown) >= 50*time.Millisecond {
		p.shown = time.Now()
		fmt.Fprintf(p.terminal, "\r%-*.*s", progressWidth, progressWidth, step)
	}
}

func (p *progress) clear() {
	fmt.Fprintf(p.terminal, "\r%*s\r", progressWidth, "")
}
