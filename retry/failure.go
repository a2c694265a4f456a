package retry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/settle/settle/internal/carry"
	"github.com/settle/settle/internal/supervise"
	"github.com/settle/settle/waiter"
)

// expired returns the error of a wait that reached its limit with no call
// running and nothing in doubt.
func (w *wait) expired() error {
	switch {
	case w.retrying && w.callErr != nil:
		return w.callErr
	case w.limit.TimedOut():
		return &TimeoutError{LastError: w.lastErr, LastState: w.state, Timeout: w.conf.Timeout, ExpectedState: w.conf.Target}
	case errors.Is(w.limit.Err(), context.Canceled):
		return context.Canceled
	}
	e := w.newError(waiter.ErrTimeout, w.limit.Now())
	carry.NotesOf(e).Causes = w.limit.Causes()
	if w.knownState != "" && w.callErr != nil {
		e.LastErr = nil // the interruption, which depends on where the deadline fell
	}
	return e
}

// inDoubt returns the error of a wait whose last call may have been applied.
func (w *wait) inDoubt(now time.Duration) error { return w.newError(ErrOutcomeUnknown, now) }

// stillRunning returns the error of a wait whose call has outlasted its grace,
// or has left an inner wait's call running.
func (w *wait) stillRunning() error {
	e := w.newError(ErrOutcomeUnknown, w.limit.Now())
	e.Running = true
	notes := carry.NotesOf(e)
	late := *w // outlives the caller's stack
	notes.Running = &carry.Late[any]{Running: w.runner, Judge: sync.OnceValues(late.judgeLate)}
	if w.runner.Left() {
		notes.Because += fmt.Sprintf(" and no answer came in %v more", supervise.DefaultGrace)
		notes.ReadOnly = !w.retrying
	}
	return e
}

// judgeLate ends a wait that left a call running, now that it has returned.
func (w *wait) judgeLate() (any, error) {
	call := w.runner.Result()
	if call.Panic != nil {
		return nil, supervise.PanicAs[waiter.PanicError](call.Panic)
	}
	result, ended, err := w.weigh(call)
	switch {
	case matches(err, ErrOutcomeUnknown): // an inner wait's may still say Running
		return nil, w.inDoubt(call.Returned)
	case !ended:
		return nil, w.expired()
	case w.retrying:
		return nil, err
	}
	return result, err
}

func (w *wait) newError(reason error, now time.Duration) *waiter.Error {
	e := &waiter.Error{Reason: reason, LastErr: w.lastErr, Attempts: w.attempts, Elapsed: now}
	if w.knownErr != nil && w.lastErr != nil && !matches(w.lastErr, w.knownErr) {
		e.LastErr = fmt.Errorf("%w; before that: %w", w.lastErr, w.knownErr)
	}
	notes := carry.Notes{Awaited: "the call to succeed"}
	if !w.retrying { // Retry's states mean nothing to a reader
		e.LastState, notes.Awaited = cmp.Or(w.state, w.knownState), awaited(w.conf.Target)
	}
	if w.limit.ReachedAt(now) {
		notes.Because = w.limit.Explain()
	}
	return carry.WithNotes(e, notes)
}
