package throttle

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/settle/settle/internal/errclass"
	"github.com/settle/settle/internal/errdetail"
	"github.com/settle/settle/internal/waiterr"
	"github.com/settle/settle/waiter"
)

// A Limiter spaces out the calls to one API, at a rate that it learns from their
// answers. Share one among all the waits that count against the same quota, as
// their [waiter.Policy].Limiter.
//
// The zero value is ready to use, and holds no goroutine. A Limiter is safe for
// concurrent use, and must not be copied after its first use.
type Limiter struct {
	// Max is a ceiling in calls a second, and the rate to start at. Without one,
	// the Limiter starts at 10 and finds the API's limit. Zero, a negative number,
	// an infinity and NaN all mean no ceiling. Max is read at the first use.
	Max float64

	once sync.Once
	turn *semaphore.Weighted // held by the first caller in line; the rest queue for it in order

	mu      sync.Mutex
	pace    controller
	changed chan struct{} // if not nil, Feedback closes it to wake the first in line
}

func (l *Limiter) init() {
	l.turn = semaphore.NewWeighted(1)
	l.pace = newController(l.Max)
}

// Wait blocks until a call may start. Callers are served in the order in which
// they came.
//
// If ctx ends first, or has ended already, Wait returns its error and uses none
// of the rate. Its only other error is [waiter.ErrInvalid], for a nil ctx.
func (l *Limiter) Wait(ctx context.Context) error {
	if ctx == nil {
		return waiterr.Invalid("Limiter.Wait was given a nil context")
	}
	l.once.Do(l.init)
	arrived := time.Now()
	if err := l.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer l.turn.Release(1)

	for ctx.Err() == nil {
		delay, changed := l.tryStart(arrived)
		if delay <= 0 {
			return nil
		}
		timer := time.NewTimer(delay)
		select {
		case <-timer.C:
		case <-changed:
		case <-ctx.Done():
		}
		timer.Stop()
	}
	return ctx.Err()
}

// tryStart starts a call if one is due. Otherwise it returns the time until one
// is, and a channel that is closed when that time may have changed.
func (l *Limiter) tryStart(arrived time.Time) (delay time.Duration, changed <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if delay = l.pace.tryStart(arrived, time.Now()); delay > 0 {
		l.changed = make(chan struct{})
	}
	return delay, l.changed
}

// Feedback tells the Limiter how a call went, just after it returned. A wait does
// this itself. Code that calls [Limiter.Wait] directly should too, or the rate
// never changes. Feedback also takes news of calls that did not go through Wait.
//
// It reads the event's Throttled, Fault, RetryAfter, Took and Err. RetryAfter
// counts only if the call was throttled, and for an hour at most.
func (l *Limiter) Feedback(e waiter.Event) {
	l.once.Do(l.init)
	outcome := outcomeOf(e)

	l.mu.Lock()
	defer l.mu.Unlock()
	l.pace.record(answer{outcome: outcome, at: time.Now(), took: max(e.Took, 0), retryAfter: e.RetryAfter})
	if l.changed != nil {
		close(l.changed)
		l.changed = nil
	}
}

func outcomeOf(e waiter.Event) outcome {
	hidden := func(err error) bool {
		return errdetail.IsWaits(err) || errclass.Is(err, waiter.ErrOutcomeUnknown) ||
			errclass.Is(err, context.Canceled) || errclass.Is(err, context.DeadlineExceeded)
	}
	switch {
	case e.Throttled:
		return throttled
	case e.Fault:
		return faulted
	case errclass.MayHold(e.Err, hidden):
		return unanswered
	}
	return passed
}
