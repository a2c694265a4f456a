// Package waiter waits for cloud resources and retries calls to cloud APIs,
// and never lies about how a wait ended.
//
// Choose an entry point by what the callback does:
//
//   - [Until] polls until a resource reaches a state.
//   - [Get] repeats a read until it succeeds.
//   - [Do] makes a change, and repeats it only while it certainly has not happened.
//   - [Once] is Do with ways to find out whether it has.
//
// A [Policy] sets the limits and the pace. The callback says what its error
// means with a mark, such as [Retryable] or [NotFound].
//
// # The promise
//
//  1. Every callback runs under an errgroup, one call at a time.
//  2. The limit is the first of [Policy].Timeout, the context's deadline and its
//     cancellation. At the limit the callback's context is cancelled and no new
//     call starts. [Op] has two exceptions, Find and LetFinish.
//  3. The call in flight then has [Policy].Grace to return. A success inside it
//     is a success.
//  4. A wait that returns without [Error].Running has no goroutine left, and the
//     callback's writes happen before the return. Otherwise the error is
//     [ErrOutcomeUnknown], and [Await] can wait for the callback.
//  5. Finished is not the same as known: a create that returns "context canceled"
//     may still have been applied.
//
// A callback's context ends when the wait returns, if not before, so the value
// that it returns must not depend on that context.
//
// # Doubt
//
// The error of a change leaves it in doubt, even when marked [Retryable], if it
//
//   - is marked [Ambiguous], or is an inner wait's [*Error];
//   - came after the call's context ended;
//   - shows a lost reply: a timeout, a cancellation, an EOF, a broken connection
//     or HTTP/2 stream (but not a failed dial or DNS look-up), an
//     HTTPStatusCode() int of 500, 502 or 504, or a gRPC status of Unavailable,
//     DeadlineExceeded, Canceled or Internal; or
//   - may hide a success: an HTTPStatusCode() of 2xx, a [net/http.Client] error
//     that does not show that nothing was sent, a gRPC status of Unknown or
//     DataLoss, or a gRPC reply that was too large. A read returns these as they are.
//
// [NotApplied] lifts the doubt for the error that it wraps. A call in doubt is
// never repeated blindly, and a wait that ends in doubt gives [ErrOutcomeUnknown],
// which matches no other error, so that no "if it timed out, create again" can
// fire on it.
//
// Wrap errors with %w: %v hides the signs. An error also speaks only for a
// client's last request, so a client that makes changes should neither retry by
// itself nor follow redirects, unless its transport is package httpretry's.
//
// # Nested waits
//
// An outer wait judges an inner [*Error] by its Reason alone, and does not
// repeat it unless the callback marks it. So nested waits neither multiply their
// retries nor read a timeout as "not found". An inner unknown outcome is never
// reported as a timeout, and an inner Running ends the outer wait as Running.
//
// # Panics
//
// A callback's panic is raised again on the caller's goroutine as a
// [*PanicError]. If the wait has already returned, the panic is logged, which is
// all that this package logs, and [Await] returns it. A callback that calls
// [runtime.Goexit] ends its wait with an error, and leaves a change in doubt.
package waiter
