package ledger

import (
	"context"
	"sync"
	"time"

	"github.com/settle/settle/internal/errdetail"
	"github.com/settle/settle/internal/supervise"
	"github.com/settle/settle/internal/waiterr"
)

// A queue is the callers of one key in one Ledger. Only the one with the turn goes
// to the store, where another machine or Resolve may still hold the key.
type queue struct {
	turn    chan struct{} // full while a caller has the turn; the others wait to send
	emptied *task

	// Under the Ledger's mutex.
	callers int     // a call left running is one
	latest  *result // of the last turn that succeeded
}

// A caller is one [Once] in a queue. It must leave, or if it has the turn, pass.
type caller struct {
	ledger *Ledger
	key    string
	queue  *queue
	stale  *result // the queue's latest when it joined, which may have been forgotten since
}

func (l *Ledger) join(key string) *caller {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.queues == nil {
		l.queues = make(map[string]*queue)
	}
	q := l.queues[key]
	if q == nil {
		q = &queue{turn: make(chan struct{}, 1), emptied: newTask()}
		l.queues[key] = q
	}
	q.callers++
	return &caller{ledger: l, key: key, queue: q, stale: q.latest}
}

// waitForTurn reports whether the turn came before ctx ended. A free turn always does.
func (c *caller) waitForTurn(ctx context.Context) bool {
	select {
	case c.queue.turn <- struct{}{}:
		return true
	default:
	}
	select {
	case c.queue.turn <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

// sharedResult returns the result of a turn that has succeeded since c joined, if any.
func (c *caller) sharedResult() *result {
	c.ledger.mu.Lock()
	defer c.ledger.mu.Unlock()
	if c.queue.latest == c.stale {
		return nil
	}
	return c.queue.latest
}

// pass gives up the turn and leaves. A result goes to all who are waiting.
func (c *caller) pass(res *result) {
	if res != nil {
		c.ledger.mu.Lock()
		c.queue.latest = res
		c.ledger.mu.Unlock()
	}
	<-c.queue.turn
	c.leave()
}

func (c *caller) leave() {
	l := c.ledger
	l.mu.Lock()
	c.queue.callers--
	last := c.queue.callers == 0
	if last {
		delete(l.queues, c.key)
	}
	l.mu.Unlock()
	if last {
		_ = l.closeStoreIfDone() // Close has returned, so there is no one to tell.
		close(c.queue.emptied.done)
	}
}

// takeKey asks the store for the key until it gets a claim, a result or an error.
// If the limit comes while another holds the key, it returns none of them.
func (c *caller) takeKey(ctx context.Context, limit *supervise.Limit) (record, claim, error) {
	r, cl, err := c.ledger.take(ctx, c.key)
	for cl == nil && err == nil && r.result == nil && sleep(limit.Context(), pollInterval(limit.Now())) {
		if r, cl, err = c.ledger.take(ctx, c.key); err != nil && limit.Reached() {
			return record{}, nil, nil
		}
	}
	return r, cl, err
}

// pollInterval is the time between looks at a key that is held elsewhere.
func pollInterval(waited time.Duration) time.Duration {
	return min(10*time.Millisecond+waited/4, time.Second)
}

// giveUp is [Once] for a caller whose limit came while another had the key. It made
// no call, but cannot say that nothing happened, because the other may be making one.
func giveUp[T any](ctx context.Context, c *caller, limit *supervise.Limit) (T, error) {
	if r, _ := c.outcome(ctx); r.result != nil {
		return valueOf[T](c.key, r.result)
	}
	report := waiterr.Report{
		Awaited: "another caller's attempt at " + quoted(c.key),
		Because: limit.Explain(),
		Subject: errdetail.EarlierChange,
		Elapsed: limit.Now(),
	}
	noEffect, detached := report.AtLimit(limit), context.WithoutCancel(ctx)
	return fail[T](waiterr.Running(report, othersOf{c}, sync.OnceValues(func() (T, error) {
		switch r, err := c.outcome(detached); {
		case r.result != nil:
			return valueOf[T](c.key, r.result)
		case err != nil || r.state != blank || r.Running:
			report.LastErr = err
			return fail[T](report.Unknown())
		}
		return fail[T](noEffect)
	})))
}

// outcome returns what the other callers have come to so far.
func (c *caller) outcome(ctx context.Context) (record, error) {
	r, err := c.ledger.load(ctx, c.key)
	if res := c.sharedResult(); res != nil {
		return record{result: res}, nil
	}
	return r, err
}

// othersOf lets [waiter.Await] wait for those that a caller gave up on.
type othersOf struct{ *caller }

func (o othersOf) Wait(ctx context.Context) (bool, error) {
	if ended, _ := o.queue.emptied.Wait(ctx); !ended {
		return false, nil
	}
	for began := time.Now(); o.ledger.scope == manyMachines; {
		if r, err := o.outcome(ctx); !r.Running && (err == nil || ctx.Err() == nil) {
			break
		}
		if !sleep(ctx, pollInterval(time.Since(began))) {
			return false, nil
		}
	}
	return true, nil
}
