package waiter_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"go.uber.org/goleak"

	"github.com/settle/settle/waiter"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	errDenied    = errors.New("denied")
	errThrottled = waiter.Retryable(errors.New("throttled"))
)

// A statusError is an HTTP status as cloud SDKs report it.
type statusError int

func (s statusError) Error() string       { return fmt.Sprintf("status %d", int(s)) }
func (s statusError) HTTPStatusCode() int { return int(s) }

// answers returns a callback that fails with each of errs in turn, and then
// succeeds. Its value is the number of the call, which it also keeps in calls.
func answers(calls *int, errs ...error) func(context.Context) (int, error) {
	return func(context.Context) (int, error) {
		if *calls++; *calls <= len(errs) {
			return *calls, errs[*calls-1]
		}
		return *calls, nil
	}
}

// endsWith fails the test unless err is a *waiter.Error with that reason.
func endsWith(t *testing.T, err, reason error) waiter.Error {
	t.Helper()
	var e *waiter.Error
	if !errors.As(err, &e) || !errors.Is(e.Reason, reason) {
		t.Fatalf("got %v, want a *waiter.Error with the reason %q", err, reason)
	}
	return *e
}
