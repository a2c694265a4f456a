// Package carry holds what the packages built on waiter need to tell it, and
// users do not. Each type travels in an exported field of interface type, so
// waiter's API has no name for it, and there is no hook or context value.
package carry

import (
	"context"
	"time"
)

// Notes are what a *waiter.Error knows beyond its exported fields. Another
// package supplies them as the error's LastErr.
type Notes struct {
	Awaited  string  // completes "waiting for"
	Because  string  // which limit ended the wait; completes "because"
	Held     string  // follows the last state: "held for 5s"
	ReadOnly bool    // the callback changes nothing
	Causes   []error // the context's error and cause
	Running  Running // the call left running, if any: a *Late[T]
	LastErr  error
}

// Error returns the text of the last error or, without one, why the wait ended.
func (n *Notes) Error() string {
	if n.LastErr != nil {
		return n.LastErr.Error()
	}
	return n.Because
}

func (n *Notes) Unwrap() error { return n.LastErr }

// Running is a call that has been started. A supervise.Runner is one.
type Running interface {
	// Wait blocks until the callback has returned, or until ctx ends. It reports
	// whether the callback has, and its error, which may hold inner waits that
	// are running in turn.
	Wait(ctx context.Context) (ended bool, err error)
}

// Late is a call that its wait left running, for waiter.Await[T].
type Late[T any] struct {
	Running

	// Judge gives the wait's result, once the callback and all its inner waits
	// have ended. Any goroutine may call it, any number of times.
	Judge func() (T, error)
}

// Doubt makes waiter.Once start in doubt, as if its Call had failed with Err at
// Since. It stands in for the Policy's Limiter, and Once puts Limiter back.
//
// A Call that merely pretends to fail would use up an attempt and a token, show
// in Observe, restart ResendAfter, and never run under an ended context.
type Doubt struct {
	Limiter // may be nil
	Since   time.Time
	Err     error
}

// Limiter is waiter.Limiter.
type Limiter interface{ Wait(context.Context) error }
