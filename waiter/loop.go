package waiter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/settle/settle/internal/supervise"
)

// A wait is one run of [Until], [Get] or [Once]. It does what its judge and its
// pace decide.
//
// It lives on its caller's stack, which has room to spare for one. So no pointer
// to it is kept or given to an interface, and its fields are set one by one: a
// literal would be built beside it.
type wait[T any] struct {
	*record[T] // the judge's
	judge      judge[T]
	policy     Policy
	pace       pace
	limit      supervise.Limit
	runner     *supervise.Runner[T]

	call      supervise.Callback[T]
	find      supervise.Func[T] // may be nil
	letFinish bool

	calls, finds int
	answer       answer[T]     // the latest call's, unless the runner left it running
	refusal      error         // the Limiter's
	graceUsed    time.Duration // by the call that the limit interrupted
}

func refuse[T any](err error) (T, error) {
	var zero T
	return zero, err
}

// run takes the steps of a wait, from v to its end.
func (w *wait[T]) run(ctx context.Context, backoff Backoff, v verdict) (T, error) {
	p := &w.policy
	if err := p.check(); err != nil {
		return refuse[T](err)
	}
	if p.Backoff != nil {
		backoff = p.Backoff
	}
	p.Grace = cmp.Or(p.Grace, supervise.DefaultGrace)
	w.record, w.pace.backoff = w.judge.learnt(), backoff
	w.limit.Start(ctx, p.Timeout)
	defer w.limit.Stop()
	w.runner = supervise.NewRunner[T](&w.limit)

	at := supervise.Capped(p.Delay)
	for !v.step.ends() {
		if v = w.admit(v, at); v.step.ends() {
			break
		}
		if v = w.runCall(w.limit.Context(), v.step, w.policy.Grace); v.step.ends() {
			at = Forever
		} else {
			v, at = w.plan(v)
		}
		w.observe(v, at)
	}
	if v.step == expire && w.inDoubt && w.find != nil {
		v = w.lastFind(v)
	}
	return w.result(v)
}

// admit blocks until the call that v asks for may start, no sooner than at, and
// returns v. If it may not start at all, admit returns the end of the wait.
func (w *wait[T]) admit(v verdict, at time.Duration) verdict {
	now, ok := w.limit.SleepUntil(at)
	if !ok {
		return w.expired()
	}
	if w.policy.Limiter != nil {
		err := w.policy.Limiter.Wait(w.limit.Context())
		if now = w.limit.Now(); w.limit.ReachedAt(now) {
			return w.expired()
		}
		if err != nil {
			w.refusal = err
			return verdict{step: expire, reason: ErrTimeout, because: fmt.Sprintf("the rate limiter refused a call (%v)", err)}
		}
	}
	// The sleep or the limiter may have taken longer than planned.
	if !w.pace.fits(v.step, now, w.limit.Deadline()) {
		return w.expired() // which sleeps until then
	}
	w.answer.started = now
	return v
}

// runCall makes the call for step s, and has its answer weighed.
func (w *wait[T]) runCall(ctx context.Context, s step, graceLasts time.Duration) verdict {
	grace := supervise.Grace{Lasts: graceLasts}
	if s == send && w.letFinish {
		grace.OrFrom = ctx.Done()
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
	}
	if w.policy.AttemptTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, w.policy.AttemptTimeout)
		defer cancel()
	}
	f, count := w.call, &w.calls
	if s == find {
		f, count = w.find, &w.finds
	}
	*count++
	w.answer.step = s

	if !w.runner.Run(ctx, f, grace) {
		return w.leaving()
	}
	if p := w.collect(); p != nil {
		panic(p)
	}
	if len(w.answer.running) > 0 {
		w.keepInnerDoubt()
		return w.leaving()
	}
	return w.weigh()
}

// collect fills in the answer of a call that has ended, or returns its panic.
func (w *wait[T]) collect() *PanicError {
	a := &w.answer
	a.Result = w.runner.Result()
	if a.Panic != nil {
		return supervise.PanicAs[PanicError](a.Panic)
	}
	a.signs, a.retryIf, a.lastCall = signsOf(a.Err, a.Cause), w.policy.RetryIf, w.policy.spent(w.calls)
	if a.step != find {
		w.pace.latest = a.Returned - a.started
		w.pace.slowest = max(w.pace.slowest, w.pace.latest)
	}
	return nil
}

// weigh says what follows from the latest answer.
func (w *wait[T]) weigh() verdict {
	a := &w.answer
	if !errors.Is(a.Err, supervise.ErrGoexit) {
		return w.judge.weigh(*a)
	}
	w.lastErr = a.Err
	if a.step == send || a.step == find {
		return verdict{step: giveUp, reason: ErrOutcomeUnknown}
	}
	return verdict{step: reject}
}

// plan returns v and when to start its call, or the end of the wait if it is
// plain already that there will be no such call.
func (w *wait[T]) plan(v verdict) (verdict, time.Duration) {
	count := w.calls
	if v.step == find {
		count = w.finds
	}
	now, deadline := w.answer.Returned, w.limit.Deadline()
	switch {
	case w.limit.ReachedAt(now):
		w.graceUsed = w.answer.Overtime
		return w.expired(), Forever
	case w.policy.spent(count):
		return verdict{step: giveUp, reason: ErrMaxAttempts, because: "no more attempts are allowed"}, Forever
	case deadline != Forever && v.after >= deadline-now:
		because := fmt.Sprintf("the server asked to retry after %v, with only %v left before the deadline", v.after, rounded(deadline-now))
		return verdict{step: expire, reason: ErrTimeout, because: because}, Forever
	}
	return v, w.pace.next(v, now, deadline)
}

// expired blocks until the limit, and returns the verdict for it.
func (w *wait[T]) expired() verdict {
	v := verdict{step: expire, reason: ErrTimeout, because: w.limit.Explain()}
	if errors.Is(w.limit.Err(), context.Canceled) {
		v.reason = context.Canceled
	}
	return v
}

// observe reports the latest call, which led to v. The next starts at the given time.
func (w *wait[T]) observe(v verdict, at time.Duration) {
	if w.policy.Observe == nil {
		return
	}
	e := Event{Attempt: w.calls + w.finds, Err: w.answer.Err, Elapsed: w.answer.Returned}
	if v.step != leave {
		e.State = w.told
	}
	if w.runner.Left() {
		e.Err, e.Elapsed = errStillRunning, w.limit.Now()
	}
	if at != Forever {
		e.Next = at - e.Elapsed
	}
	w.policy.Observe(w.limit.Parent(), e)
}

var errStillRunning = fmt.Errorf("%w: the call is still running", ErrOutcomeUnknown)
