package waiter

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/settle/settle/internal/errclass"
	"github.com/settle/settle/internal/errdetail"
)

// Await blocks until the callback that err left running has returned, and judges
// its result as if it had come inside Grace: a late success is returned as a
// success. It makes no call of its own, not even to Find.
//
// It returns err itself, beside the zero T, if nothing was left running or if ctx
// ends first. It may be called again, and from several goroutines.
//
// T must be the type that the wait returned, which for package retry is any. With
// another T, Await returns err at once, wrapped to match [ErrInvalid] too.
//
// If what ran on was an inner wait's callback, Await waits for that, and the
// outer wait stays in doubt. So does an err that joins several unknown outcomes:
// pass them one by one to learn each result. Other failures that are joined in
// err are joined to the result.
func Await[T any](ctx context.Context, err error) (T, error) {
	class := classify(err)
	if len(class.running) == 0 {
		return fail[T](err)
	}
	first := class.running[0]
	result := func() (T, error) {
		return fail[T](&Error{Reason: ErrOutcomeUnknown, LastErr: err, Attempts: first.Attempts, Elapsed: first.Elapsed})
	}
	if pending := errdetail.Of(first).Pending; pending != nil && len(class.running) == 1 && class.innerDoubts <= 1 {
		late, ok := pending.(*errdetail.Late[T])
		if !ok {
			return fail[T](&wrongType{reflect.TypeFor[T](), err})
		}
		result = late.Result
	}
	if !waitForAll(ctx, class.running) {
		return fail[T](err)
	}
	value, lateErr := result()
	if others := otherFailures(err); len(others) > 0 {
		lateErr = errors.Join(append([]error{lateErr}, others...)...)
	}
	return value, lateErr
}

// waitForAll blocks until the calls that waits left running have ended, and any
// that those left running in turn. It reports false if ctx ends first.
func waitForAll(ctx context.Context, waits []*Error) bool {
	for _, e := range waits {
		pending := errdetail.Of(e).Pending
		if pending == nil {
			return false // an Error made by hand: its end cannot be known
		}
		if ended, err := pending.Wait(ctx); !ended || !waitForAll(ctx, classify(err).running) {
			return false
		}
	}
	return true
}

// otherFailures returns the parts of err that hold no unknown outcome.
func otherFailures(err error) (others []error) {
	errclass.Walk(err, func(part error) bool {
		if !errclass.MayHold(part, isUnknown) {
			others = append(others, part)
			return false
		}
		return !isUnknown(part)
	})
	return others
}

// A wrongType keeps the error that Await was given, whose call is still running.
type wrongType struct {
	asked reflect.Type
	err   error
}

func (e *wrongType) Unwrap() error        { return e.err }
func (e *wrongType) Is(target error) bool { return target == ErrInvalid }

func (e *wrongType) Error() string {
	return fmt.Sprintf("%v: Await[%v] does not match the wait that left its call running; use the type that it returned: %v", ErrInvalid, e.asked, e.err)
}
