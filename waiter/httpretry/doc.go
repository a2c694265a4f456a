// Package httpretry keeps an HTTP client from making a change twice.
//
//   - A [Guard] goes beneath a client that has a retryer of its own, as most cloud
//     SDKs do. It tells a wait of package waiter what became of each request.
//   - A [Transport] is the retryer for a client that has none. It does not make
//     another retryer above it safe.
//   - [Check] turns a response into a marked error for a wait's callback, and
//     [Mark] does the same for a client's error.
//
// Each works without the others.
//
// # Statuses
//
//	throttled   429; 403 with Retry-After or a rate limit at zero; a throttling
//	            code, such as RequestLimitExceeded, on a 4xx or 503
//	refused     408, 425
//	a fault     499; every 5xx but 501 and 505
//	final       any other from 400 up
//
// A change that was throttled or refused may be repeated. After a fault it is in
// doubt: it may or may not have been applied.
//
// No repeat starts sooner than the server asks in Retry-After (seconds or a date),
// Retry-After-Ms or X-Ms-Retry-After-Ms. If that is past the deadline, or more than
// a day away, there is no repeat. A 403's Retry-After, and RateLimit-Reset or
// X-RateLimit-Reset (seconds or a Unix time) on a throttled answer, count for a minute
// at most, and are cut short rather than end a wait.
//
// # What a Transport repeats
//
//	What happens                    Idempotent request   Any other
//	never sent (dial, handshake)    repeated             repeated
//	throttled or refused            repeated             repeated
//	a fault                         repeated             the response is returned
//	sent, then no reply             repeated             waiter.ErrOutcomeUnknown
//	409, after either of those      repeated, up to 30s  does not arise
//	unknown host, bad certificate   the error            the error
//
// Any other response is returned at once. When attempts or time run out on a
// status, the last response is returned with a nil error; a cancellation gives
// an error. Any error after a change got no reply, even an idempotent one, is
// [waiter.ErrOutcomeUnknown]. So is any error in following the redirect that
// answered a change. If a response comes after such a doubt, only [Check] shows it.
//
// A request with a body but no GetBody is repeated only if it was never sent,
// throttled or refused, and none of the body was read.
//
// # A Transport inside a wait
//
// A wait does not repeat the Transport's errors, except that Until outlasts a read's.
// It does repeat a response that Check marks, so on statuses their attempts multiply.
//
// If a change was never sent and its context has not ended, the error is marked
// [waiter.NotApplied]. Any other error after which the Transport gave up leaves the
// wait in doubt, for [waiter.Op].Find to settle.
//
// Read the response's body inside the callback, whose context ends with the wait.
//
// # Hooks
//
// ReadOnly, Idempotent and CheckResponse may read the first 64 KiB of a body, and the
// server or client still gets all of it. A request's body looks empty to them if it
// has neither a length nor GetBody. A response's ends with what has come within a
// second, so a stream is held up no longer than that. The body of a 503 is searched
// in that way for a throttling code.
//
// # Timeouts
//
// Prefer [waiter.Policy].Timeout or the request's context to [http.Client].Timeout.
// When that one passes, the Client may replace the Transport's error with a plain
// timeout that keeps only the text. An unknown outcome then still says "outcome
// unknown", but matches [context.DeadlineExceeded] in place of ErrOutcomeUnknown.
// [Check] undoes that, and a wait holds the change in doubt either way.
//
// Test for a timeout with [errors.Is]: [url.Error.Timeout] does not see a wait's.
//
// # Secrets
//
// This package's errors and events show no credentials, headers or query string.
// The Client adds the URL to an error, query and all; [Check] takes the query out.
package httpretry
