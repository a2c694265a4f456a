package waiter

import (
	"context"
	"reflect"

	"github.com/settle/settle/internal/carry"
)

// Await blocks until the callback that err left running has returned, and judges
// its result as if it had come inside Grace: a late success is returned as a
// success. It makes no call of its own, not even to Find.
//
// It returns err itself, beside the zero T, if nothing was left running or if ctx
// ends first. It may be called again, and from several goroutines.
//
// T must be the type that the wait returned, which for package retry is any.
// Another T gives [ErrInvalid].
//
// If what ran on was an inner wait's callback, Await waits for that, and the
// outer wait stays in doubt. So does an err that joins several unknown outcomes:
// pass them one by one to learn each result.
func Await[T any](ctx context.Context, err error) (T, error) {
	s := signsOf(err, nil)
	waits := s.running
	if len(waits) == 0 {
		return refuse[T](err)
	}
	if len(waits) > 1 || s.innerDoubts > 1 {
		if joinAll(ctx, waits) {
			first := waits[0]
			err = &Error{Reason: ErrOutcomeUnknown, LastErr: err, Attempts: first.Attempts, Elapsed: first.Elapsed}
		}
		return refuse[T](err)
	}
	running := carry.NotesOf(waits[0]).Running
	if running == nil {
		return refuse[T](err)
	}
	late, ok := running.(*carry.Late[T])
	if !ok {
		return refuse[T](invalid("Await[%v] does not match the wait that left its call running; use the type that it returned", reflect.TypeFor[T]()))
	}
	if !joinAll(ctx, waits) {
		return refuse[T](err)
	}
	return late.Judge()
}

// joinAll blocks until the calls that waits left running have ended, and any
// that those left running in turn. It reports false if ctx ends first.
func joinAll(ctx context.Context, waits []*Error) bool {
	for _, e := range waits {
		running := carry.NotesOf(e).Running
		if running == nil {
			return false // an Error made by hand: its end cannot be known
		}
		if ended, err := running.Wait(ctx); !ended || !joinAll(ctx, signsOf(err, nil).running) {
			return false
		}
	}
	return true
}
