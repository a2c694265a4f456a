package waiter

import "time"

// Retryable marks a callback's error as worth trying again. It lifts no doubt:
// a change that may have been applied is still not repeated.
//
// Marks stack, keep the error's text, and leave nil as nil. [errors.Is] and
// [errors.As] see through them.
func Retryable(err error) error { return mark(err, retryable, 0) }

// RetryAfter marks err as [Retryable], no sooner than d. If that would pass
// the deadline, the wait ends at once.
func RetryAfter(err error, d time.Duration) error { return mark(err, retryable, d) }

// NotFound marks err as meaning that the resource is not there, so that it
// matches [ErrNotFound].
func NotFound(err error) error { return mark(err, notFound, 0) }

// Ambiguous marks err as leaving open whether the call was applied. A read is
// tried again, and a change is in doubt.
func Ambiguous(err error) error { return mark(err, ambiguous, 0) }

// NotApplied marks err as proof that the call was not applied, whatever it looks
// like and however late it came. It speaks for the error that it wraps and no
// other, so an earlier call stays in doubt. The call is tried again if err is
// also [Retryable], or came after [Policy].AttemptTimeout.
func NotApplied(err error) error { return mark(err, notApplied, 0) }

type markKind uint8

const (
	retryable markKind = iota
	notFound
	ambiguous
	notApplied
)

type marked struct {
	err   error
	kind  markKind
	after time.Duration
}

func mark(err error, kind markKind, after time.Duration) error {
	if err == nil {
		return nil
	}
	return &marked{err: err, kind: kind, after: after}
}

func (m *marked) Error() string        { return m.err.Error() }
func (m *marked) Unwrap() error        { return m.err }
func (m *marked) Is(target error) bool { return m.kind == notFound && target == ErrNotFound }
