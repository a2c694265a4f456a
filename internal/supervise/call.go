// Package supervise runs callbacks so that a wait can tell the truth about
// them. It is the only code in a wait that starts a goroutine or sleeps.
//
// [Run] keeps the promise: when it returns, either the callback has ended and
// [Call.Result] makes its writes visible, or the call is [Call.Abandoned] and
// the wait must say that it is still running. A [Limit] says when to stop calling.
package supervise

import (
	"context"
	"log"
	"runtime/debug"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// A Call is one run of a callback, under an errgroup of its own.
//
// A select on the result and the context would forget a call that it stops
// listening to. An errgroup cannot forget one, but its Wait cannot be selected on.
// So a channel says when to ask, and Wait gives the answer.
type Call[T any] struct {
	group      errgroup.Group
	ending     chan struct{} // closed when the callback's goroutine is about to end
	state      atomic.Int32  // the callback and its grace race to change it
	result     Result[T]     // but for Err, which the group carries
	graceBegan time.Duration
}

const (
	running = iota
	ended
	abandoned
)

// Run calls f with ctx, and blocks until f or its grace has ended. The result is
// timed by l's clock.
func Run[T any](ctx context.Context, l *Limit, grace Grace, f func(context.Context) (T, error)) *Call[T] {
	c := &Call[T]{ending: make(chan struct{}), graceBegan: Forever}
	c.group.Go(func() (err error) {
		defer c.finish(ctx, l)
		c.result.Err = ErrGoexit // which stays if f never returns
		c.result.Value, err = f(ctx)
		c.result.Err = nil
		return err
	})

	select {
	case <-c.ending:
		return c
	case <-ctx.Done():
	case <-grace.OrFrom:
	}
	c.graceBegan = l.Now()
	grace.wait(ctx, c.ending)
	c.state.CompareAndSwap(running, abandoned)
	return c
}

// finish runs however the callback ends: by return, panic or Goexit.
func (c *Call[T]) finish(ctx context.Context, l *Limit) {
	defer close(c.ending)
	if v := recover(); v != nil {
		c.result.Panic = &Panic{Value: v, Stack: debug.Stack()}
	}
	c.result.Returned = l.Now()
	c.result.Interruption = Interruption(ctx)

	if p := c.result.Panic; !c.state.CompareAndSwap(running, ended) && p != nil {
		log.Printf("[ERROR] a callback panicked after its wait had returned: %v\n%s", p.Value, p.Stack)
	}
}

// Abandoned reports whether the callback was still running when Run returned.
func (c *Call[T]) Abandoned() bool { return c.state.Load() == abandoned }

// GraceBegan returns when the call's grace began, or [Forever].
func (c *Call[T]) GraceBegan() time.Duration { return c.graceBegan }

// Result blocks until the callback has ended, and returns how. Any goroutine may
// call it.
func (c *Call[T]) Result() Result[T] {
	err := c.group.Wait()
	result := c.result
	if err != nil {
		result.Err = err
	}
	result.GraceUsed = max(result.Returned-c.graceBegan, 0)
	return result
}

// Wait blocks until the callback or ctx has ended. It reports whether the
// callback has, and its error.
func (c *Call[T]) Wait(ctx context.Context) (bool, error) {
	if !WaitDone(ctx, c.ending) {
		return false, nil
	}
	return true, c.Result().Err
}
