package retry

import (
	"cmp"
	"context"
	"errors"
	"log"
	"time"

	"github.com/settle/settle/internal/supervise"
	"github.com/settle/settle/waiter"
)

// graceAfterCancel is the grace of a Refresh once the resource is known to exist.
// The provider then has its ID, and loses that unless it returns before the SIGTERM
// that a CI runner sends 7.5s after SIGINT.
const graceAfterCancel = 5 * time.Second

// A wait is one run of WaitForStateContext or RetryContext.
type wait struct {
	stateCounter
	retrying bool // the callback is Retry's, so it may change something

	limit  *supervise.Limit
	call   *supervise.Call[refreshResult] // the latest
	warned bool                           // the timeout has been logged

	attempts int
	state    string // of the last call that returned
	callErr  error  // likewise
	lastErr  error  // callErr, or the error that its result amounted to

	// The same, from the last call that was not just interrupted. The SDK's
	// errors do without these.
	knownState string
	knownErr   error
}

// run polls refresh until the wait ends.
func (w *wait) run(ctx context.Context, refresh func(context.Context) (refreshResult, error)) (any, error) {
	log.Printf("[DEBUG] Waiting for state to become: %s", w.conf.Target)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// The SDK treats a zero Timeout as already expired, but Limit treats it as no timeout.
	timeout := cmp.Or(w.conf.Timeout, -1)
	w.limit = supervise.StartLimit(ctx, timeout)
	defer w.limit.Stop()
	grace := supervise.Grace{Lasts: supervise.DefaultGrace, OrFrom: w.limit.Context().Done(), OnBegin: w.warn}

	// A first call that is due just as the timeout passes is still made.
	delay := supervise.Capped(w.conf.Delay)
	due := w.limit.SleepUntil(delay)
	due = due || delay <= max(timeout, 0) && w.limit.TimedOut() && ctx.Err() == nil
	for due {
		w.attempts++
		if w.call = supervise.Run(ctx, w.limit, grace, refresh); w.call.Abandoned() {
			log.Print("[ERROR] WaitForState exceeded refresh grace period")
			return nil, w.stillRunning()
		}
		call := w.call.Result()
		if call.Panic != nil {
			panic(supervise.PanicAs[waiter.PanicError](call.Panic))
		}
		result, ended, err := w.decide(call)
		if holds(call.Err, call.Interruption, isRunning) { // by an inner wait, whose result is not this one's
			return result, w.stillRunning()
		}
		if ended {
			return result, err
		}
		if call.Value.result != nil && !w.retrying {
			grace.AfterCancel = graceAfterCancel
		}
		if w.nextSleep(call.Value) {
			log.Printf("[TRACE] Waiting %s before next try", w.sleep)
		}
		due = w.limit.SleepUntil(supervise.Add(call.Returned, supervise.Capped(w.sleep)))
	}
	w.warn()
	return nil, w.expired()
}

// decide reports whether a call ends the wait, and with what.
func (w *wait) decide(call supervise.Result[refreshResult]) (result any, ended bool, err error) {
	s, failed := call.Value, call.Err != nil
	w.state, w.callErr, w.lastErr = s.state, call.Err, call.Err
	if !call.Interrupted() || !failed {
		w.knownState, w.knownErr = s.state, call.Err
	}
	if holds(call.Err, call.Interruption, isUnknown) {
		if !errors.Is(call.Err, ErrOutcomeUnknown) { // Version 1 of the AWS SDK has no Unwrap.
			return nil, true, w.inDoubt(call.Returned)
		}
		return s.result, true, call.Err
	}
	if (s.state == stateRetry || w.limit.Reached()) && tellsOfUnknown(call.Err, call.Interruption) {
		return nil, true, w.inDoubt(call.Returned) // which would otherwise be retried, or pass for a timeout
	}
	if w.retrying && (holds(call.Err, nil, isGoexit) || call.Interrupted() && s.state != stateSuccess) {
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

// warn logs the timeout, once, if that is the limit and it has passed.
func (w *wait) warn() {
	if w.warned || !w.limit.TimedOut() {
		return
	}
	w.warned = true
	log.Printf("[WARN] WaitForState timeout after %s", w.conf.Timeout)
	log.Printf("[WARN] WaitForState starting %s refresh grace period", supervise.DefaultGrace)
}
