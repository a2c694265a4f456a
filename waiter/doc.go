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
// A [Policy] sets the limits and the pace:
//
//	policy := waiter.Policy{Timeout: 10 * time.Minute, AttemptTimeout: time.Minute}
//	goal := waiter.Goal[string]{Target: []string{"active"}, Failed: []string{"error"}}
//	server, err := waiter.Until(ctx, policy, goal, func(ctx context.Context) (Server, string, error) {
//		server, err := cloud.GetServer(ctx, id)
//		if errors.Is(err, errNoSuchServer) {
//			err = waiter.NotFound(err)
//		}
//		return server, server.State, err
//	})
//
// # Marks
//
// The callback, or [Policy].Mark, says what an error means. A change is in doubt
// when it may or may not have been applied.
//
//	Mark         A read (Until, Get)       A change (Do, Once)
//	Retryable    is repeated               is repeated, unless in doubt
//	RetryAfter   the same, no sooner than the time given
//	Throttled    the same, and the Limiter hears of it
//	NotFound     saw that it is missing    fails
//	Ambiguous    is repeated               is in doubt
//	NotApplied   fails                     fails, and is not in doubt
//
// Marks stack, as in Retryable(NotApplied(err)).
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
//     or HTTP/2 stream (but not a failed dial or DNS look-up), an HTTPStatusCode or
//     StatusCode method that returns 500, 502 or 504, or a gRPC status of Unavailable,
//     DeadlineExceeded, Canceled or Internal; or
//   - may hide a success, as the errors in the next list do. [Get] returns those as
//     they are, while it repeats a read that lost its reply.
//
// These may hide a success:
//
//   - an HTTP status, in any of the shapes that httpretry.Mark lists, that is a 2xx or
//     a fault: 499, or any 5xx but 501, 505 and a 503 with a throttling code;
//   - with no status, a JSON, XML, gzip or chunk error from reading a reply;
//   - a [net/http.Client] error that does not show that nothing was sent;
//   - the text of such an error of a change, or of an unknown outcome, after %v;
//   - a gRPC status of Unknown or DataLoss, or ResourceExhausted for a message that
//     was too large or a stream that was reset;
//   - an error that cannot be read: a nil pointer, one whose methods panic, or one
//     that wraps itself or more than 10,000 others.
//
// [NotApplied] lifts the doubt for the error that it wraps. A call in doubt is
// never repeated blindly, and a wait that ends in doubt returns [ErrOutcomeUnknown],
// which matches no other error, so that no "if it timed out, create again" can
// fire on it.
//
// A joined error is in doubt if any part is. It shows a resource to be missing if one
// part does, and no other shows a lost reply, a failed dial, a fault, throttling, 401
// or 403.
//
// Any other error counts as "nothing happened". But an error speaks only for a
// client's last request, and many say nothing at all. Put an httpretry.Guard beneath
// an HTTP client: the wait then judges by what happened to each request, and the
// client's own retryer cannot resend a change in doubt.
//
// # Nested waits
//
// An outer wait judges an inner [*Error] by its Reason alone, and does not
// repeat it unless the callback marks it. So nested waits neither multiply their
// retries nor read a timeout as "not found"; only [Until] outlasts a Transport.
// An inner unknown outcome is never
// reported as a timeout, and an inner Running ends the outer wait as Running.
//
// # Panics
//
// A callback's panic is raised again on the caller's goroutine as a
// [*PanicError]. If the wait has already returned, the panic is logged, which is
// all that this package logs, and [Await] returns it. A callback that calls
// [runtime.Goexit] ends its wait with an error, and leaves a change in doubt.
package waiter
