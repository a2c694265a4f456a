package retry

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/settle/settle/internal/supervise"
	"github.com/settle/settle/waiter"
)

// A wait is one run of WaitForStateContext or RetryContext.
type wait struct {
	tally
	retrying bool // the callback is Retry's, so it may change something

	limit  supervise.Limit
	runner *supervise.Runner[sighting]
	warned bool // the timeout has been logged

	attempts int
	state    string // of the last call that returned
	callErr  error  // likewise
	lastErr  error  // callErr, or the error that its sighting amounted to

	// The same, from the last call that was not just interrupted. The SDK's
	// errors do without these.
	knownState string
	knownErr   error
}

// run polls refresh until the wait ends.
func (w *wait) run(ctx context.Context, refresh supervise.Callback[sighting]) (any, error) {
	log.Printf("[DEBUG] Waiting for state to become: %s", (*stateList)(&w.conf.Target))
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	timeout := w.conf.Timeout
	if timeout == 0 {
		timeout = -1 // over, not absent
	}
	w.limit.Start(ctx, timeout)
	defer w.limit.Stop()
	w.runner = supervise.NewRunner[sighting](&w.limit)
	grace := supervise.Grace{Lasts: supervise.DefaultGrace, OrFrom: w.limit.Context().Done(), OnBegin: w.warn}

	// A first call that is due just as the timeout passes is still made.
	delay := supervise.Capped(w.conf.Delay)
	_, due := w.limit.SleepUntil(delay)
	due = due || delay <= max(timeout, 0) && w.limit.TimedOut() && ctx.Err() == nil
	for due {
		w.attempts++
		if !w.runner.Run(ctx, refresh, grace) {
			log.Print("[ERROR] WaitForState exceeded refresh grace period")
			return nil, w.stillRunning()
		}
		call := w.runner.Result()
		if call.Panic != nil {
			panic(supervise.PanicAs[waiter.PanicError](call.Panic))
		}
		result, ended, err := w.weigh(call)
		if leftRunning(err) { // by an inner wait, whose result is not this one's
			return result, w.stillRunning()
		}
		if ended {
			return result, err
		}
		if w.pace(call.Value) {
			log.Printf("[TRACE] Waiting %s before next try", w.sleep)
		}
		_, due = w.limit.SleepUntil(supervise.Add(call.Returned, supervise.Capped(w.sleep)))
	}
	w.warn()
	return nil, w.expired()
}

// weigh reports whether a call ends the wait, and with what.
func (w *wait) weigh(call supervise.Result[sighting]) (result any, ended bool, err error) {
	s, failed := call.Value, call.Err != nil
	w.state, w.callErr, w.lastErr = s.state, call.Err, call.Err
	if !call.Interrupted || !failed {
		w.knownState, w.knownErr = s.state, call.Err
	}
	if matches(call.Err, ErrOutcomeUnknown) {
		return s.result, true, call.Err
	}
	if w.retrying && (matches(call.Err, supervise.ErrGoexit) || call.Interrupted && s.state != stateSuccess) {
		return nil, true, w.inDoubt(call.Returned)
	}

	if !failed || w.retrying && s.state == stateRetry {
		reached, err := w.count(s)
		if reached {
			return s.result, true, nil
		}
		if err == nil {
			return nil, false, nil
		}
		w.lastErr = err
	}
	if w.limit.Reached() {
		w.warn()
		return nil, true, w.expired()
	}
	return s.result, true, w.lastErr
}

// matches is [errors.Is] for a callback's error. The SDK never looks inside one,
// so an Unwrap that panics, as that of a nil pointer may, has to stay harmless.
func matches(err, target error) bool {
	defer func() { _ = recover() }()
	return errors.Is(err, target)
}

func leftRunning(err error) bool {
	if !matches(err, ErrOutcomeUnknown) {
		return false
	}
	var e *waiter.Error
	return errors.As(err, &e) && e.Running
}

// A stateList prints as a []string does, but a pointer to it goes into an
// interface without an allocation.
type stateList []string

func (l *stateList) String() string { return fmt.Sprint([]string(*l)) }

// warn logs the timeout, once, if that is the limit and it has passed.
func (w *wait) warn() {
	if w.warned || !w.limit.TimedOut() {
		return
	}
	w.warned = true
	log.Printf("[WARN] WaitForState timeout after %s", w.conf.Timeout)
	log.Printf("[WARN] WaitForState starting %s refresh grace period", supervise.DefaultGrace)
}
