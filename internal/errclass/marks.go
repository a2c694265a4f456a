package errclass

import (
	"errors"
	"time"
)

// ErrNotFound is waiter.ErrNotFound.
var ErrNotFound = errors.New("not found")

// A Mark is what a callback says about its error. Package waiter has a function
// of the same name for each.
type Mark uint8

// The marks.
const (
	Retryable Mark = iota
	NotFound
	Ambiguous
	NotApplied
)

// Marked is an error with a mark.
type Marked struct {
	Err   error
	Mark  Mark
	After time.Duration
}

func (m *Marked) Error() string { return m.Err.Error() }
func (m *Marked) Unwrap() error { return m.Err }

// Is makes an error that is marked NotFound match [ErrNotFound].
func (m *Marked) Is(target error) bool { return m.Mark == NotFound && target == ErrNotFound }

// Inconclusive is an error that means what the error inside it does, except that
// it never shows a resource to be absent.
type Inconclusive interface{ Inconclusive() error }
