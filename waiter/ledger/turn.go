package ledger

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/settle/settle/internal/carry"
	"github.com/settle/settle/waiter"
)

var errNoReturn = errors.New("the call panicked or ended its goroutine")

// A turn is one caller's [waiter.Once] of an operation. It lasts until that wait
// has returned and its last callback has ended.
type turn[T any] struct {
	o       *operation
	token   string
	limiter waiter.Limiter // the caller's
	refusal error          // why the ledger let no callback through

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
	t := &turn[T]{o: o, token: o.record.Token, limiter: p.Limiter}
	p.Limiter = t
	if o.record.State == unsettled {
		p.Limiter = &carry.Doubt{Limiter: t, Since: o.since, Err: earlierDoubt(o.record)}
	}
	o.mu.Unlock()

	t.refusal = o.ledger.checkOpen()
	if t.refusal != nil {
		p.Timeout = -1 // rather than sleep before a call that will be refused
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
	t.end(errors.Is(err, waiter.ErrOutcomeUnknown), false)
	if e != nil && t.refusal != nil {
		err = t.refused(e)
	}
	return value, err
}

// Wait makes a turn the wait's Limiter, which is asked before every callback.
//
// Recording the intent any earlier would turn a crash during Delay, or in a rate
// limiter's queue, into a doubt. Recording it inside Call would spend Call's time,
// and let RetryIf see the disk's errors.
func (t *turn[T]) Wait(ctx context.Context) error {
	if t.limiter != nil {
		if err := t.limiter.Wait(ctx); err != nil {
			return err
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	t.o.mu.Lock()
	defer t.o.mu.Unlock()
	t.refusal = t.o.intend()
	return t.refusal
}

// refused restates e, which blames a limit for the ledger's own refusal.
func (t *turn[T]) refused(e *waiter.Error) error {
	if !errors.Is(e, waiter.ErrOutcomeUnknown) {
		return fmt.Errorf("%s was not carried out, because it cannot be recorded: %w", quoted(t.o.key), t.refusal)
	}
	return carry.WithNotes(e, carry.Notes{Awaited: quoted(t.o.key) + " to be confirmed", Because: t.refusal.Error()})
}

// watch returns f with the operation's token in its context, and notes how it ends.
func (t *turn[T]) watch(f func(context.Context) (T, error), sending bool) func(context.Context) (T, error) {
	o := t.o
	return func(ctx context.Context) (T, error) {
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
	t.endLater(stillRunning(latest, carry.Notes{}, func() (T, error) { return refuse[T](waiter.ErrOutcomeUnknown) }))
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
