// Package httpretry repeats HTTP requests, but only those that are safe to repeat.
//
// Put a [Transport] in an [http.Client] to repeat single requests. Use [Check] in
// a callback of package waiter to turn a response into a marked error. Each
// works without the other.
//
// # What is repeated
//
//	What happens                    Idempotent request   Any other
//	never sent (dial, handshake)    repeated             repeated
//	408, 425, 429                   repeated             repeated
//	500, 502, 503, 504              repeated             the response is returned
//	sent, then no reply             repeated             waiter.ErrOutcomeUnknown
//	unknown host, bad certificate   the error            the error
//
// Any other response is returned at once. When attempts or time run out on a
// status, the last response is returned with a nil error; a cancellation gives
// an error. Any error after a change got no reply, even an idempotent one, is
// [waiter.ErrOutcomeUnknown]. So is any error in following the redirect that
// answered a change. If a response comes after such a doubt, only [Check] shows it.
//
// A request with a body but no GetBody is repeated only if it was never sent or
// was refused with 408, 425 or 429, and none of the body was read.
//
// No repeat starts sooner than the server asks in Retry-After (seconds or a date),
// Retry-After-Ms or X-Ms-Retry-After-Ms. If that is past the deadline, or more
// than a day away, the response is returned at once.
//
// # Inside a wait
//
// A wait around a Transport does not repeat the Transport's errors, so retries
// do not multiply. If a change was never sent and its context has not ended, the
// error is marked [waiter.NotApplied]. Any other error after which the Transport
// gave up leaves the wait in doubt, for [waiter.Op].Find to settle.
//
// Read the response's body inside the callback, whose context ends with the wait.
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
