package supervise

import (
	"context"
	"errors"
	"time"
)

// DefaultGrace is how long a grace lasts unless the user says otherwise.
const DefaultGrace = 30 * time.Second

// A Grace is the time that a call has to return, from the end of its context.
type Grace struct {
	Lasts   time.Duration
	OrFrom  <-chan struct{} // if set, closing it begins the grace too
	OnBegin func()          // if set, called on the goroutine that called Run

	// AfterCancel, if not zero, is the most that it lasts once the call's context
	// has been cancelled, which may be a sign that the process is about to be killed.
	AfterCancel time.Duration
}

// wait blocks until done is closed or the grace is over.
func (g Grace) wait(call context.Context, done <-chan struct{}) {
	if g.OnBegin != nil {
		g.OnBegin()
	}
	ctx, cancel := context.WithTimeout(context.Background(), g.Lasts)
	defer cancel()
	if g.AfterCancel > 0 {
		select {
		case <-done:
		case <-ctx.Done():
		case <-call.Done():
		}
		if errors.Is(call.Err(), context.Canceled) {
			defer time.AfterFunc(g.AfterCancel, cancel).Stop()
		}
	}
	WaitDone(ctx, done)
}

// WaitDone blocks until done is closed or ctx ends, and reports whether done is closed.
func WaitDone(ctx context.Context, done <-chan struct{}) bool {
	select {
	case <-done:
	case <-ctx.Done():
	}
	// With both ready, select picks by chance, and done must win.
	select {
	case <-done:
		return true
	default:
		return false
	}
}
