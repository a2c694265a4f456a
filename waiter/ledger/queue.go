package ledger

import (
	"context"
	"time"

	"github.com/settle/settle/internal/supervise"
	"github.com/settle/settle/internal/waiterr"
	"github.com/settle/settle/waiter"
)

// queue is [Once] for a caller that has joined o while another has the turn.
func queue[T any](ctx context.Context, o *operation, p waiter.Policy, op waiter.Op[T]) (T, error) {
	if outer, ok := ctx.Value(o).(*task); ok && !outer.ended() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.leave()
		return refuse[T](waiterr.Invalid("%s would wait for itself; give the inner operation a key of its own", quoted(o.key)))
	}

	limit := supervise.StartLimit(ctx, p.Timeout)
	defer limit.Stop()
	select {
	case o.turn <- struct{}{}:
		p.Timeout = remaining(p.Timeout, limit.Now())
		return takeTurn(ctx, o, p, op)
	case <-limit.Context().Done():
		return giveUp[T](o, limit)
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

	r := waiterr.Report{Awaited: "another caller's attempt at " + quoted(o.key), Because: limit.Explain(), Elapsed: limit.Now()}
	atLimit := r.AtLimit(limit)
	return refuse[T](waiterr.Running(r, others, func() (T, error) {
		o.mu.Lock()
		res, state := o.result, o.record.State
		o.mu.Unlock()
		switch {
		case res != nil:
			return valueOf[T](o.key, res)
		case state != blank:
			return refuse[T](r.Unknown())
		}
		return refuse[T](atLimit)
	}))
}
