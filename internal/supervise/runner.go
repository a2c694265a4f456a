// Package supervise runs callbacks so that a wait can tell the truth about
// them. It is the only code in a wait that starts a goroutine or sleeps.
//
// [Runner.Run] keeps the promise: when it returns, either the callback has
// ended and all its writes are visible, or Run says that it is still running.
// A [Limit] says when to stop calling.
package supervise

import (
	"context"
	"errors"
	"log"
	"runtime/debug"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// ErrGoexit is the error of a callback that called [runtime.Goexit].
var ErrGoexit = errors.New("the callback ended its goroutine without returning")

// A Result is how a callback ended.
type Result[T any] struct {
	Value       T
	Err         error
	Panic       *Panic // if set, Value and Err mean nothing
	Returned    time.Time
	Interrupted bool          // its context had ended by then
	Cause       error         // with this cause, if it was known yet
	Overtime    time.Duration // how much of its grace it had used
}

// A Panic is a recovered panic. It converts to a waiter.PanicError.
type Panic struct {
	Value any
	Stack []byte
}

// A Runner makes the calls of one wait, one at a time. The zero value is ready.
// It must not be used for another call once Run has returned false.
//
// The obvious design, a select on the result and the context, forgets a call
// that it stops listening to. A bare errgroup cannot forget one, but its Wait
// cannot be selected on. So a channel says when to ask, and Wait is the proof.
type Runner[T any] struct {
	// OnGrace, if set, is called by Run when a call's grace begins.
	OnGrace func()

	group errgroup.Group
	body  func() error // r.call, bound once so that a repeat allocates less

	// The callback's goroutine and the end of its grace race to set decided.
	// If the goroutine wins, it sends on ended and Run takes the result. If it
	// loses, Run has left, and it closes ended for all who come later.
	decided atomic.Bool
	ended   chan struct{}

	ctx    context.Context
	f      func(context.Context) (T, error)
	result Result[T]

	graceBegan time.Time
	left       bool
}

// Run calls f(ctx) and blocks until it ends. Once ctx has ended or limit is
// closed, f has grace left to do so. Run reports whether it did; if not, f is
// still running, and only [Runner.Wait] can tell when it has ended.
func (r *Runner[T]) Run(ctx context.Context, limit <-chan struct{}, grace time.Duration, f func(context.Context) (T, error)) bool {
	if r.ended == nil {
		r.ended, r.body = make(chan struct{}, 1), r.call
	}
	r.ctx, r.f, r.result, r.graceBegan = ctx, f, Result[T]{}, time.Time{}
	r.decided.Store(false)
	r.group.Go(r.body)

	select {
	case <-r.ended:
		return true
	case <-ctx.Done():
	case <-limit:
	}

	r.graceBegan = time.Now()
	if r.OnGrace != nil {
		r.OnGrace()
	}
	var over <-chan time.Time
	if grace != Forever {
		timer := time.NewTimer(grace)
		defer timer.Stop()
		over = timer.C
	}
	select {
	case <-r.ended:
		return true
	case <-over:
	}

	if r.left = r.decided.CompareAndSwap(false, true); r.left {
		return false
	}
	<-r.ended // f ended in the last instant
	return true
}

// Left reports whether Run has returned false.
func (r *Runner[T]) Left() bool { return r.left }

// Wait blocks until the latest call has ended, or until ctx ends. It reports
// whether the call has, and its error. Once Run has returned for the last time,
// any goroutine may call Wait and Result.
func (r *Runner[T]) Wait(ctx context.Context) (ended bool, err error) {
	if r.left {
		select {
		case <-r.ended:
		case <-ctx.Done():
		}
		// With both ready, select picks by chance, and an ended call must win.
		select {
		case <-r.ended:
		default:
			return false, nil
		}
	}
	return true, r.Result().Err
}

// Result returns how the latest call ended. It blocks until the call's
// goroutine is done, which is at once if Run or Wait has returned true.
func (r *Runner[T]) Result() Result[T] {
	_ = r.group.Wait() // a group keeps only its first error, so each call's is in result
	result := r.result
	if !r.graceBegan.IsZero() {
		result.Overtime = max(result.Returned.Sub(r.graceBegan), 0)
	}
	return result
}

// call is the body of the callback's goroutine.
func (r *Runner[T]) call() error {
	defer r.finish()
	r.result.Err = ErrGoexit // unless f returns
	r.result.Value, r.result.Err = r.f(r.ctx)
	return nil
}

// finish runs however the callback ends: by return, panic or Goexit.
func (r *Runner[T]) finish() {
	if v := recover(); v != nil {
		r.result.Panic = &Panic{Value: v, Stack: debug.Stack()}
	}
	r.result.Returned = time.Now()
	if r.result.Interrupted = endedBy(r.ctx, r.result.Returned); r.result.Interrupted {
		r.result.Cause = context.Cause(r.ctx)
	}

	if r.decided.CompareAndSwap(false, true) {
		r.ended <- struct{}{}
		return
	}
	if p := r.result.Panic; p != nil {
		log.Printf("[ERROR] a callback panicked after its wait had returned: %v\n%s", p.Value, p.Stack)
	}
	close(r.ended)
}

// endedBy reports whether ctx had ended at t. It reads the deadline too,
// because a dialer can act on that before the context's own timer has fired.
func endedBy(ctx context.Context, t time.Time) bool {
	deadline, ok := ctx.Deadline()
	return ctx.Err() != nil || ok && !t.Before(deadline)
}
