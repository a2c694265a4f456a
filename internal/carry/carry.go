// Package carry holds what the packages built on waiter need to tell it, and
// users do not. It travels inside waiter's own types, so waiter's API has no name
// for it, and there is no hook or context value.
package carry

import (
	"context"
	"time"
)

// Notes are what a *waiter.Error knows beyond its exported fields.
type Notes struct {
	Awaited  string  // completes "waiting for"
	Because  string  // which limit ended the wait; completes "because"
	Held     string  // follows the last state: "held for 5s"
	ReadOnly bool    // the callback changes nothing
	Causes   []error // the context's error and cause
	Running  Running // the call left running, if any: a *Late[T]
}

// A Pocket holds the Notes of the waiter.Error that embeds it. Its one method is
// unexported, so only this package's functions can reach in.
type Pocket struct{ held Notes }

func (p *Pocket) notes() *Notes { return &p.held }

// noted is *waiter.Error, which this package cannot import.
type noted interface{ notes() *Notes }

// NotesOf returns the notes of a *waiter.Error.
func NotesOf(e noted) *Notes { return e.notes() }

// WithNotes sets the notes of a *waiter.Error, and returns that error.
func WithNotes[E noted](e E, n Notes) E {
	*e.notes() = n
	return e
}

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

// Inconclusive is an error that means what the error inside it does, except that
// it never shows a resource to be absent.
type Inconclusive interface{ Inconclusive() error }

// Limiter is waiter.Limiter.
type Limiter interface{ Wait(context.Context) error }
