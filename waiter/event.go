package waiter

import (
	"fmt"
	"time"
)

// An Event reports one call to [Policy].Observe.
type Event struct {
	Attempt int           // from 1; in Once, Call and Find count together
	State   string        // what Until's callback returned
	Err     error         // the callback's error, or ErrOutcomeUnknown if it outlasted Grace
	Elapsed time.Duration // since the wait began
	Next    time.Duration // the sleep before the next call; zero if none is planned
}

// String returns one line for a log, such as
//
//	attempt 3 at 1.5s: state "creating"; next in 1.3s
func (e Event) String() string {
	var what string
	switch {
	case e.State != "" && e.Err != nil:
		what = fmt.Sprintf("state %q: %v", e.State, e.Err)
	case e.State != "":
		what = fmt.Sprintf("state %q", e.State)
	case e.Err != nil:
		what = e.Err.Error()
	default:
		what = "ok"
	}
	line := fmt.Sprintf("attempt %d at %v: %s", e.Attempt, rounded(e.Elapsed), oneLine(what))
	if e.Next > 0 {
		line += fmt.Sprintf("; next in %v", rounded(e.Next))
	}
	return line
}

var errStillRunning = fmt.Errorf("%w: the call is still running", ErrOutcomeUnknown)

// report tells of the latest attempt, which led to next. The next call starts at startAt.
func (w *wait[T]) report(next decision, startAt time.Duration) {
	if w.policy.Observe == nil {
		return
	}
	a := w.latest
	e := Event{Attempt: w.calls + w.finds, Err: a.Err, Elapsed: a.Returned}
	if next.step != endRunning {
		e.State = a.Value.state
	}
	if a.call.Abandoned() {
		e.Err, e.Elapsed = errStillRunning, w.limit.Now()
	}
	if startAt != Forever {
		e.Next = startAt - e.Elapsed
	}
	w.policy.Observe(w.limit.Parent(), e)
}
