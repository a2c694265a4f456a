// Package supervise runs callbacks so that a wait can tell the truth about
// them. It is the only code in a wait that starts a goroutine or sleeps.
//
// [Runner.Run] keeps the promise: when it returns, either the callback has
// ended and all its writes are visible, or Run says that it is still running.
// A [Limit] says when to stop calling.
package supervise

import (
	"context"
	"log"
	"runtime/debug"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// A Runner makes the calls of one wait, one at a time. It must not be used for
// another call once Run has returned false.
//
// The obvious design, a select on the result and the context, forgets a call
// that it stops listening to. A bare errgroup cannot forget one, but its Wait
// cannot be selected on. So a channel says when to ask, and Wait is the proof.
type Runner[T any] struct {
	start time.Time // of the wait's clock
	group errgroup.Group
	body  func() error // r.call, bound once so that a repeat allocates less

	// The callback's goroutine and the end of its grace race to set decided.
	// If the goroutine wins, it sends on ended and Run takes the result. If it
	// loses, Run has left, and it closes ended for all who come later.
	decided atomic.Bool
	left    bool
	ended   chan struct{}

	// The latest call's.
	ctx        context.Context
	f          Callback[T]
	result     Result[T]
	graceBegan time.Duration
}

// NewRunner returns a Runner whose results are timed by l's clock.
func NewRunner[T any](l *Limit) *Runner[T] {
	r := &Runner[T]{start: l.start, ended: make(chan struct{}, 1)}
	r.body = r.call
	return r
}

// Run calls f with ctx, and blocks until f or its grace has ended. It reports
// whether f has. If not, f is still running, and only [Runner.Wait] can tell
// when it ends.
func (r *Runner[T]) Run(ctx context.Context, f Callback[T], grace Grace) bool {
	r.ctx, r.f, r.result, r.graceBegan = ctx, f, Result[T]{}, Forever
	r.decided.Store(false)
	r.group.Go(r.body)

	select {
	case <-r.ended:
		return true
	case <-ctx.Done():
	case <-grace.OrFrom:
	}

	r.graceBegan = time.Since(r.start)
	if grace.OnBegin != nil {
		grace.OnBegin()
	}
	var over <-chan time.Time
	if grace.Lasts != Forever {
		timer := time.NewTimer(grace.Lasts)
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
	if r.left && !Closes(ctx, r.ended) {
		return false, nil
	}
	return true, r.Result().Err
}

// Closes blocks until done is closed or ctx ends, and reports whether done is.
func Closes(ctx context.Context, done <-chan struct{}) bool {
	select {
	case <-done:
	case <-ctx.Done():
	}
	// With both ready, select picks by chance, and done must win.
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// Result returns how the latest call ended. It blocks until the call's
// goroutine is done, which is at once if Run or Wait has returned true.
func (r *Runner[T]) Result() Result[T] {
	_ = r.group.Wait() // a group keeps only its first error, so each call's is in result
	result := r.result
	result.Overtime = max(result.Returned-r.graceBegan, 0)
	return result
}

// call is the body of the callback's goroutine.
func (r *Runner[T]) call() error {
	defer r.finish()
	r.result.Err = ErrGoexit // unless f returns
	r.result.Value, r.result.Err = r.f.Call(r.ctx)
	return nil
}

// finish runs however the callback ends: by return, panic or Goexit.
func (r *Runner[T]) finish() {
	if v := recover(); v != nil {
		r.result.Panic = &Panic{Value: v, Stack: debug.Stack()}
	}
	r.result.Returned = time.Since(r.start)

	// A dialer can act on the deadline before the context's own timer has fired.
	deadline, ok := r.ctx.Deadline()
	if r.ctx.Err() != nil || ok && r.result.Returned >= deadline.Sub(r.start) {
		r.result.Interrupted, r.result.Cause = true, context.Cause(r.ctx)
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
