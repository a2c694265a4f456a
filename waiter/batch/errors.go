package batch

import (
	"errors"

	"github.com/settle/settle/internal/carry"
	"github.com/settle/settle/waiter"
)

func invalid(because string) error {
	return carry.WithNotes(&waiter.Error{Reason: waiter.ErrInvalid}, carry.Notes{Because: because})
}

// withoutNotFound returns list's error in a form that cannot pass for the
// absence of a key. Some APIs fail a whole list call for one missing key, and a
// wait for any of the others to be gone must not succeed on that.
func withoutNotFound(err error) error {
	if !errors.Is(err, waiter.ErrNotFound) {
		return err
	}
	return &inconclusive{err}
}

// An inconclusive is its err in every way but "not found". It has no Unwrap,
// because [errors.Is] would follow that whatever Is says.
type inconclusive struct{ err error }

func (e *inconclusive) Error() string      { return e.err.Error() }
func (e *inconclusive) As(target any) bool { return errors.As(e.err, target) }

func (e *inconclusive) Is(target error) bool {
	return target != waiter.ErrNotFound && errors.Is(e.err, target)
}

// WrappedErrors shows err's marks to a wait, which follows this method although
// package errors does not. To a wait, "not found" beside an ambiguous error
// proves nothing.
func (e *inconclusive) WrappedErrors() []error { return []error{e.err, errWhichKey} }

var errWhichKey = waiter.Ambiguous(errors.New("the list call did not say which key is missing"))
