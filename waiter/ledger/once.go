package ledger

import (
	"context"
	"fmt"

	"github.com/settle/settle/internal/waiterr"
	"github.com/settle/settle/waiter"
)

const maxKeyLen = 64 << 10

// Once is [waiter.Once] for the operation that key names in l.
//
//   - If the operation has succeeded, Once returns its result and makes no call,
//     even if ctx has ended. A result that is not a T gives [waiter.ErrInvalid]. The
//     disk records no type, so a later run checks only that its JSON fits a T.
//   - If it is in doubt, Once starts in doubt: it repeats an Idempotent Call, or
//     polls Find, or with neither returns [waiter.ErrOutcomeUnknown].
//   - If it is running, Once waits for its turn, and that time counts towards
//     p.Timeout. If the limit comes first the outcome is unknown, and
//     [waiter.Await] can wait for it.
//   - Otherwise Once records its intent just before the first Call. If it cannot,
//     it returns that error and makes no call.
//
// A call left running keeps the key's turn until it ends, and its outcome is then
// recorded. A panic or [runtime.Goexit] in Call leaves the operation in doubt.
//
// Each caller keeps to its own Policy, and hears neither the RetryAfter nor the
// value that came beside another's error. The limit does not interrupt a write
// to the disk.
func Once[T any](ctx context.Context, l *Ledger, key string, p waiter.Policy, op waiter.Op[T]) (T, error) {
	if err := check(l, key, op); err != nil {
		return refuse[T](err)
	}
	l.catchUp(key)
	o := l.join(key)
	select {
	case o.turn <- struct{}{}:
		return takeTurn(ctx, o, p, op)
	default:
		return queue(ctx, o, p, op)
	}
}

func check[T any](l *Ledger, key string, op waiter.Op[T]) error {
	switch {
	case l == nil:
		return waiterr.Invalid("the Ledger is nil; get one from New or Open")
	case len(key) > maxKeyLen:
		return waiterr.Invalid("the key has %d bytes, and the limit is %d; use a hash of it", len(key), maxKeyLen)
	case op.Call == nil:
		return waiterr.Invalid("Op.Call is nil")
	}
	// waiter.Once checks the other settings before it makes any call. Its ErrInvalid
	// says nothing about the operation, so it must leave a doubt as it is.
	return nil
}

type tokenKey struct{}

// Token returns the idempotency token of the operation whose Call or Find was
// given ctx, and "" for any other context.
//
// It is a random UUID of 36 ASCII characters, which fits EC2's ClientToken, Google
// Cloud's requestId and an Idempotency-Key header. It stays the same across
// attempts, callers and runs, until the operation fails with no doubt left or is
// forgotten. Send it as such a token and set Idempotent, or put it in a tag for
// Find to look for.
func Token(ctx context.Context) string {
	token, _ := ctx.Value(tokenKey{}).(string)
	return token
}

func refuse[T any](err error) (T, error) {
	var zero T
	return zero, err
}

// quoted returns key as a message shows it: on one line, and not too long.
func quoted(key string) string {
	const most = 200
	if len(key) > most {
		return fmt.Sprintf("%q...", key[:most])
	}
	return fmt.Sprintf("%q", key)
}
