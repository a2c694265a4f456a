package waiter

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/settle/settle/internal/carry"
)

// The reasons for which a wait ends. Test for them with [errors.Is].
var (
	// ErrTimeout means that time ran out with no call running and no change in doubt.
	ErrTimeout = errors.New("timeout")

	// ErrOutcomeUnknown means that a callback is still running, or that a change
	// may or may not have been applied. Do not repeat it without checking.
	ErrOutcomeUnknown = errors.New("outcome unknown")

	// ErrNotFound means that the resource is not there. A callback returns it, or
	// its own error marked [NotFound]. It is a wait's reason after [Goal].NotFoundFor.
	ErrNotFound = errors.New("not found")

	// ErrFailedState means that the resource reached a state in [Goal].Failed.
	ErrFailedState = errors.New("failed state")

	// ErrUnexpectedState means that [Goal].Pending is set, and that the resource
	// reached a state in none of the lists.
	ErrUnexpectedState = errors.New("unexpected state")

	// ErrMaxAttempts means that [Policy].MaxAttempts calls were made, and that no
	// change is in doubt.
	ErrMaxAttempts = errors.New("too many attempts")

	// ErrInvalid means that a setting or argument is wrong. The function that
	// returns it has made no call.
	ErrInvalid = errors.New("invalid argument")
)

// An Error says why a wait gave up, and what it knew by then. A callback's error
// that is neither retryable nor in doubt is returned as it is, not as an Error.
type Error struct {
	Reason    error         // one of this package's Err values, or context.Canceled
	Running   bool          // a callback had not returned when the wait ended; see Await
	LastState string        // the last state seen, if any
	LastErr   error         // the last error since then; an interrupted read's does not replace it
	Attempts  int           // calls started, Find's included
	Elapsed   time.Duration // from the start of the wait to its end

	pocket //nolint:unused // package carry uses it
}

// pocket is named so that Error's field is unexported.
type pocket = carry.Pocket //nolint:unused // by Error

// Unwrap returns what e matches under [errors.Is] and [errors.As].
//
// An unknown outcome matches [ErrOutcomeUnknown] and nothing else. Any other
// Error matches its Reason, its context's error and cause, and LastErr. A timeout
// also matches [context.DeadlineExceeded].
func (e *Error) Unwrap() []error {
	if errors.Is(e.Reason, ErrOutcomeUnknown) {
		return []error{e.Reason}
	}
	var matches []error
	if e.Reason != nil {
		matches = append(matches, e.Reason)
	}
	if errors.Is(e.Reason, ErrTimeout) {
		matches = append(matches, context.DeadlineExceeded)
	}
	// An inner wait's doubt that this wait has cleared must not show through.
	if e.LastErr != nil && !errors.Is(e.LastErr, ErrOutcomeUnknown) {
		matches = append(matches, e.LastErr)
	}
	return append(matches, carry.NotesOf(e).Causes...)
}

func invalid(format string, args ...any) error {
	return carry.WithNotes(&Error{Reason: ErrInvalid}, carry.Notes{Because: fmt.Sprintf(format, args...)})
}

func negative(field string) error {
	return invalid("%s is negative; leave it zero for the default", field)
}

// A PanicError is a callback's panic, moved to the goroutine that waits for it.
type PanicError struct {
	Value any    // what the callback passed to panic
	Stack []byte // the callback's stack at that moment
}

// Error includes the callback's stack, which a crash report would otherwise lack.
func (p *PanicError) Error() string {
	return fmt.Sprintf("callback panicked: %v\n\n%s", p.Value, p.Stack)
}
