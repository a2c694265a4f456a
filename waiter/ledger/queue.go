package ledger

import (
	"context"
	"errors"
	"time"

	"github.com/settle/settle/internal/carry"
	"github.com/settle/settle/internal/supervise"
	"github.com/settle/settle/waiter"
)

// queue is [Once] for a caller that has joined o while another has the turn.
func queue[T any](ctx context.Context, o *operation, p waiter.Policy, op waiter.Op[T]) (T, error) {
	if outer, ok := ctx.Value(o).(*task); ok && !outer.ended() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.leave()
		return refuse[T](invalid("%s would wait for itself; give the inner operation a key of its own", quoted(o.key)))
	}

	var limit supervise.Limit
	limit.Start(ctx, p.Timeout)
	defer limit.Stop()
	select {
	case o.turn <- struct{}{}:
		p.Timeout = remaining(p.Timeout, limit.Now())
		return takeTurn(ctx, o, p, op)
	case <-limit.Context().Done():
		return giveUp[T](o, &limit)
	}
}

// remaining returns the Policy.Timeout that is left of timeout after spent.
func remaining(timeout, spent time.Duration) time.Duration {
	switch {
	case timeout <= 0 || timeout == waiter.Forever:
		return timeout
	case spent >= timeout:
		return -1
	}
	return timeout - spent.Truncate(time.Millisecond) // messages show it
}

// giveUp ends a caller whose limit came before its turn. It made no call, but it
// cannot say that nothing happened, because the caller ahead may be making one.
func giveUp[T any](o *operation, limit *supervise.Limit) (T, error) {
	o.mu.Lock()
	res, others := o.result, o.busy
	o.leave()
	o.mu.Unlock()
	if res != nil {
		return valueOf[T](o.key, res)
	}

	ended := waiter.Error{Reason: waiter.ErrTimeout, Elapsed: limit.Now()}
	if errors.Is(limit.Err(), context.Canceled) {
		ended.Reason = context.Canceled
	}
	notes := carry.Notes{Awaited: "another caller's attempt at " + quoted(o.key), Because: limit.Explain(), Causes: limit.Causes()}
	judge := func() (T, error) {
		o.mu.Lock()
		res, state := o.result, o.record.State
		o.mu.Unlock()
		if res != nil {
			return valueOf[T](o.key, res)
		}
		e := ended
		if state != blank {
			e.Reason = waiter.ErrOutcomeUnknown
		}
		return refuse[T](carry.WithNotes(&e, notes))
	}
	e := stillRunning(others, notes, judge)
	e.Elapsed = ended.Elapsed
	return refuse[T](e)
}

// stillRunning returns an error for which [waiter.Await] waits until t has ended,
// and then asks judge.
func stillRunning[T any](t *task, notes carry.Notes, judge func() (T, error)) *waiter.Error {
	notes.Running = &carry.Late[T]{Running: t, Judge: judge}
	return carry.WithNotes(&waiter.Error{Reason: waiter.ErrOutcomeUnknown, Running: true}, notes)
}
