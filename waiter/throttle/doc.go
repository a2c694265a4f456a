// Package throttle keeps many waits under one API's rate limit, so that each
// operation costs about one call.
//
// Waits that back off each by itself learn nothing from one another, and under a
// rate limit most of their calls are refused. Give them one [Limiter] for each API
// and account instead, as their [waiter.Policy].Limiter. It needs no settings:
//
//   - It spaces calls evenly, first come, first served. It starts at 10 a second,
//     and doubles that about every second while calls queue and pass.
//   - When calls are throttled, it slows to the rate at which they have been passing,
//     and from there keeps testing for a higher one. It learns no rate below one
//     call in ten seconds; set [Limiter].Max for that.
//   - A throttled call's RetryAfter holds back every call.
//   - After five faults or throttles in a row it only probes, ever less often, down
//     to one call in three seconds. The first call that passes ends that.
//   - "Not found" and other ordinary errors count as calls that passed. Stray faults
//     and throttles, up to about one in ten, don't keep it slow.
//
// It never fails a call to shed load. A wait recognizes a 429 and the throttling codes
// of cloud SDKs; mark any other sign of a rate limit with [waiter.Throttled].
//
// Time in the queue counts against [waiter.Policy].Timeout, so a change may start
// just before its limit, and end in doubt. Set [waiter.Op].LetFinish to give it the
// time to finish.
//
// Give a Limiter to a wait or to the httpretry.Transport beneath it. With both,
// each call would queue twice.
package throttle
