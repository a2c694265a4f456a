package ledger

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/settle/settle/internal/waiterr"
	"github.com/settle/settle/waiter"
)

var errNoReturn = errors.New("the call panicked or ended its goroutine")

// A turn is one caller's [waiter.Once] of an operation. It lasts until that wait
// has returned and its last callback has ended.
type turn[T any] struct {
	o     *operation
	token string

	// Under o.mu.
	latest    *task   // the callback that started last
	sending   bool    // it is Call, not Find
	result    *result // its success
	abandoned bool    // the wait did not return
	ended     bool
}

// takeTurn is [Once] for a caller that has o's turn.
func takeTurn[T any](ctx context.Context, o *operation, p waiter.Policy, op waiter.Op[T]) (T, error) {
	o.mu.Lock()
	if res := o.result; res != nil {
		if o.record.State != succeeded && res.unfit == nil && !o.dropped {
			o.succeed(res) // the disk may have recovered
		}
		o.pass()
		o.mu.Unlock()
		return valueOf[T](o.key, res)
	}
	t := &turn[T]{o: o, token: o.record.Token}
	op.BeforeCall = t.writeIntent
	if o.record.State == unsettled {
		op.Resume = &waiter.Doubt{Started: o.record.Started, Ended: o.since, Err: earlierDoubt(o.record)}
	}
	o.mu.Unlock()

	if err := o.ledger.checkOpen(); err != nil {
		t.end(op.Resume != nil, false)
		if op.Resume != nil {
			return refuse[T](waiterr.Report{Awaited: quoted(o.key) + " to be confirmed", Because: err.Error(), LastErr: op.Resume.Err}.Unknown())
		}
		return refuse[T](fmt.Errorf("%s was not carried out, because it cannot be recorded: %w", quoted(o.key), err))
	}
	op.Call = t.watch(op.Call, true)
	if op.Find != nil {
		op.Find = t.watch(op.Find, false)
	}
	return t.run(ctx, p, op)
}

func earlierDoubt(r record) error {
	if r.LastErr == "" {
		return fmt.Errorf("an earlier run ended while %s was under way", quoted(r.Key))
	}
	return fmt.Errorf("an earlier attempt left %s in doubt: %s", quoted(r.Key), r.LastErr)
}

func (t *turn[T]) run(ctx context.Context, p waiter.Policy, op waiter.Op[T]) (T, error) {
	returned := false
	defer func() {
		if !returned {
			t.abandon()
		}
	}()
	value, err := waiter.Once(ctx, p, op)
	returned = true

	e, _ := err.(*waiter.Error) //nolint:errorlint // a wrapped one is an inner wait's
	if e != nil && e.Running {
		t.endLater(e)
		return value, err
	}
	t.end(e != nil && (e.Reason == waiter.ErrOutcomeUnknown || e.Reason == waiter.ErrInvalid && op.Resume != nil), false)
	return value, err
}

// writeIntent is the Op's BeforeCall.
func (t *turn[T]) writeIntent(context.Context) error {
	t.o.mu.Lock()
	defer t.o.mu.Unlock()
	if err := t.o.intend(); err != nil {
		return fmt.Errorf("%s was not carried out, because it cannot be recorded: %w", quoted(t.o.key), err)
	}
	return nil
}

// watch returns f with the operation's token in its context, and notes how it ends.
func (t *turn[T]) watch(f func(context.Context) (T, error), sending bool) func(context.Context) (T, error) {
	o := t.o
	return func(ctx context.Context) (T, error) {
		// BeforeCall does not gate Find, which only a wait's own error can end.
		if err := o.ledger.checkOpen(); err != nil && !sending {
			return refuse[T](waiterr.Report{Because: err.Error()}.Unknown())
		}
		call := newTask()
		if !t.begin(call, sending) {
			return refuse[T](errNoReturn)
		}
		var res *result
		call.err = errNoReturn // unless f returns
		defer func() { t.note(call, res) }()

		ctx = context.WithValue(ctx, tokenKey{}, t.token)
		ctx = context.WithValue(ctx, o, call) // for a Once of the same key to find
		value, err := f(ctx)
		if err == nil {
			// Not later: by then waiter.Await may have handed the value out.
			res = newResult(value, o.ledger.dir != nil)
		}
		call.err = err
		return value, err
	}
}

func (t *turn[T]) begin(call *task, sending bool) bool {
	t.o.mu.Lock()
	defer t.o.mu.Unlock()
	if !t.abandoned {
		t.latest, t.sending = call, sending
	}
	return !t.abandoned
}

func (t *turn[T]) note(call *task, res *result) {
	text := errorText(call.err)
	t.o.mu.Lock()
	defer t.o.mu.Unlock()
	t.result = res
	if t.sending {
		t.o.since, t.o.record.LastErr = time.Now(), text
	}
	close(call.done)
}

// abandon ends a turn whose wait panicked or ended its goroutine. A callback may
// be running even so, if Observe panicked on hearing just that.
func (t *turn[T]) abandon() {
	t.o.mu.Lock()
	t.abandoned = true
	latest := t.latest
	t.o.mu.Unlock()
	if latest == nil {
		t.end(true, false)
		return
	}
	t.endLater(waiterr.Running(waiterr.Report{}, latest, func() (T, error) { return refuse[T](waiter.ErrOutcomeUnknown) }))
	t.o.catchUp()
}

// endLater keeps the turn until the call that the error left running has ended.
func (t *turn[T]) endLater(left error) {
	collect := func(ctx context.Context) {
		_, err := waiter.Await[T](ctx, left)
		if err == left && ctx.Err() != nil { //nolint:errorlint // Await's way to say "not yet"
			return
		}
		var panicked *waiter.PanicError
		t.end(errors.Is(err, waiter.ErrOutcomeUnknown) || errors.As(err, &panicked), true)
	}
	t.o.mu.Lock()
	t.o.collect = collect
	t.o.mu.Unlock()
	go collect(context.Background())
}

// end records the turn's outcome and passes the turn on, the first time it is called.
func (t *turn[T]) end(inDoubt, late bool) {
	o := t.o
	o.mu.Lock()
	defer o.mu.Unlock()
	if t.ended {
		return
	}
	t.ended = true
	if late && t.sending {
		o.since = time.Now() // an inner wait's call may have outlived Call
	}
	switch {
	case t.result != nil:
		o.succeed(t.result)
	case !inDoubt:
		o.fail()
	case t.latest != nil:
		o.doubt()
	}
	o.pass()
}
