package retry

import (
	"fmt"

	"github.com/settle/settle/internal/errclass"
	"github.com/settle/settle/internal/errdetail"
	"github.com/settle/settle/internal/supervise"
	"github.com/settle/settle/waiter"
)

// holds reports whether a part of a callback's error passes test. The SDK never
// looks inside one, so a cycle or an Unwrap that panics has to stay harmless.
//
// The cause of the context's end is passed over. Clients return it as their error,
// and under an errgroup it is another wait's.
func holds(err, cause error, test func(error) bool) (found bool) {
	errclass.Walk(err, func(part error) bool {
		if errclass.Same(part, cause) {
			return false
		}
		found = found || test(part)
		return !found
	})
	return found
}

func isUnknown(err error) bool { return errclass.Is(err, ErrOutcomeUnknown) }

func isGoexit(err error) bool { return errclass.Is(err, supervise.ErrGoexit) }

func isRunning(err error) bool {
	e, ok := err.(*waiter.Error) //nolint:errorlint // holds unwraps
	return ok && e.Running
}

// tellsOfUnknown reports whether err is an unknown outcome that was flattened to text.
// A wait's own error may quote one that it has cleared.
func tellsOfUnknown(err, cause error) bool {
	if err == nil || errclass.MayHold(err, errdetail.IsWaits) {
		return false
	}
	text, _ := errclass.Without(fmt.Sprint(err), cause)
	return errclass.TellsOfUnknownOutcome(text)
}
