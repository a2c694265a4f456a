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
type wait[T any] struct {
	record[T]
	op      Op[T] // a read has only Call
	judge   judge[T]
	pace    pace
	limit   supervise.Limit
	runner  supervise.Runner[T]
	answer  answer[T] // the latest call's, unless the runner left it running
	refusal error     // the Limiter's
}

func refuse[T any](err error) (T, error) {
	var zero T
	return zero, err
}

// run takes the steps of a wait, from v to its end.
func (w *wait[T]) run(ctx context.Context, p Policy, backoff Backoff, v verdict) (T, error) {
	if err := p.check(); err != nil {
		return refuse[T](err)
	}
	if p.Backoff != nil {
		backoff = p.Backoff
	}
	p.Grace = cmp.Or(p.Grace, supervise.DefaultGrace)
	w.policy, w.pace.backoff = p, backoff
	w.limit.Start(ctx, p.Timeout)
	defer w.limit.Stop()

	at := supervise.Capped(p.Delay)
	for !v.step.ends() {
		if v = w.admit(v, at); v.step.ends() {
			break
		}
		if v = w.call(v.step); v.step.ends() {
			at = Forever
		} else {
			v, at = w.plan(v)
		}
		w.observe(v, at)
	}
	if v.step == expire && w.inDoubt && w.op.Find != nil {
		v = w.lastFind(v)
	}
	return w.result(v)
}

// admit blocks until the call that v asks for may start, no sooner than at, and
// returns v. If it may not start at all, admit returns the end of the wait.
func (w *wait[T]) admit(v verdict, at time.Duration) verdict {
	if !w.limit.SleepUntil(at) {
		return w.expired()
	}
	if w.policy.Limiter != nil {
		err := w.policy.Limiter.Wait(w.limit.Context())
		if w.limit.Reached() {
			return w.expired()
		}
		if err != nil {
			w.refusal = err
			return verdict{step: expire, reason: ErrTimeout, because: fmt.Sprintf("the rate limiter refused a call (%v)", err)}
		}
	}
	// The sleep or the limiter may have taken longer than planned.
	if w.answer.start = w.limit.Now(); !w.pace.fits(v.step, w.answer.start, w.limit.Deadline()) {
		return w.expired() // which sleeps until then
	}
	return v
}

// call makes the call for step s under the wait's limit.
func (w *wait[T]) call(s step) verdict {
	ctx := w.limit.Context()
	if s != send || !w.op.LetFinish {
		return w.runCall(ctx, nil, w.policy.Grace, s)
	}
	detached, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	return w.runCall(detached, ctx.Done(), w.policy.Grace, s)
}

// runCall makes the call for step s, as [supervise.Runner.Run] does, and has
// its answer weighed.
func (w *wait[T]) runCall(ctx context.Context, limit <-chan struct{}, grace time.Duration, s step) verdict {
	if w.policy.AttemptTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, w.policy.AttemptTimeout)
		defer cancel()
	}
	f, count := w.op.Call, &w.calls
	if s == find {
		f, count = w.op.Find, &w.finds
	}
	*count++
	w.answer.step = s

	if !w.runner.Run(ctx, limit, grace, f) {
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
		if inner, ok := a.Panic.Value.(*PanicError); ok {
			return inner
		}
		return (*PanicError)(a.Panic)
	}
	a.signs, a.end = signsOf(a.Err, a.Cause), w.limit.At(a.Returned)
	if a.step != find {
		w.pace.latest = a.end - a.start
		w.pace.slowest = max(w.pace.slowest, w.pace.latest)
	}
	return nil
}

// weigh says what follows from the latest answer.
func (w *wait[T]) weigh() verdict {
	a := &w.answer
	if !errors.Is(a.Err, supervise.ErrGoexit) {
		return w.judge.weigh(&w.record, a)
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
	now, deadline := w.answer.end, w.limit.Deadline()
	var end verdict
	switch {
	case w.limit.Reached():
		end = w.expired()
		end.overtime = w.answer.Overtime
	case w.policy.spent(count):
		end = verdict{step: giveUp, reason: ErrMaxAttempts, because: "no more attempts are allowed"}
	case deadline != Forever && v.after >= deadline-now:
		because := fmt.Sprintf("the server asked to retry after %v, with only %v left before the deadline", v.after, rounded(deadline-now))
		end = verdict{step: expire, reason: ErrTimeout, because: because}
	default:
		return v, w.pace.next(v, now, deadline)
	}
	end.state = v.state
	return end, Forever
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
	e := Event{Attempt: w.calls + w.finds, State: v.state, Err: w.answer.Err, Elapsed: w.answer.end}
	if w.runner.Left() {
		e.Err, e.Elapsed = errStillRunning, w.limit.Now()
	}
	if at != Forever {
		e.Next = at - e.Elapsed
	}
	w.policy.Observe(w.limit.Parent(), e)
}

var errStillRunning = fmt.Errorf("%w: the call is still running", ErrOutcomeUnknown)
