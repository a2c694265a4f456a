// Package retry is a drop-in for the retry, waiter and unique-ID helpers of the
// Terraform plugin SDK v2, in its helper/retry and helper/resource.
//
// It has the SDK's names, fields, signatures, error types, messages, log lines
// and poll times. It keeps the SDK's quirks too, because providers rely on them.
// New code is better served by package [waiter]. Code written for SDK v1 needs
// [github.com/settle/settle/retry/sdkv1].
//
// # Differences from the SDK
//
// A callback that is running at the timeout, or when the context ends, has 30
// seconds of grace to return, and a success inside them is a success.
//
//   - If it is still running after them, the error is [ErrOutcomeUnknown], not a
//     [*TimeoutError] or an older attempt's error.
//   - An error that [Retry]'s callback returns after the context has ended is
//     ErrOutcomeUnknown too: the request may have been applied.
//   - Where the SDK gives a bare [context.DeadlineExceeded], the error is a
//     [*waiter.Error] with the last state. It matches DeadlineExceeded under
//     [errors.Is] and contains its text. A cancellation with nothing in doubt
//     stays the bare [context.Canceled].
//   - A callback's own ErrOutcomeUnknown ends the wait, even as a [RetryableError].
//   - A Timeout equal to Delay, or not positive and without one, makes one call.
//   - A context that has already ended makes no call, and its error is returned.
//   - A [StateChangeConf] is never written to, so goroutines can share it.
//   - A callback's panic is raised on the caller's goroutine as a
//     [*waiter.PanicError], and [runtime.Goexit] is never a success.
package retry
