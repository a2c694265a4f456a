// Package sdkv1 is package [retry] for code written against helper/resource of
// the Terraform plugin SDK v1, or of Terraform 0.12 and earlier.
//
// There a nil error given to [RetryableError] or [NonRetryableError] means
// success, and providers end their callbacks with
//
//	return resource.NonRetryableError(err)
//
// whether or not err is nil. SDK v2, and so package retry, reports that as a bug.
// Everything else here is package retry's, with the same types.
package sdkv1

import (
	"context"
	"time"

	"github.com/settle/settle/retry"
)

// These are the types of package [retry].
type (
	NotFoundError        = retry.NotFoundError
	RetryError           = retry.RetryError
	RetryFunc            = retry.RetryFunc
	StateChangeConf      = retry.StateChangeConf
	StateRefreshFunc     = retry.StateRefreshFunc
	TimeoutError         = retry.TimeoutError
	UnexpectedStateError = retry.UnexpectedStateError
)

// These are the constants of package [retry].
const (
	UniqueIdPrefix       = retry.UniqueIdPrefix
	UniqueIDSuffixLength = retry.UniqueIDSuffixLength
)

// ErrOutcomeUnknown is [retry.ErrOutcomeUnknown].
var ErrOutcomeUnknown = retry.ErrOutcomeUnknown

// RetryableError asks for another attempt. A nil err means success.
func RetryableError(err error) *RetryError {
	if err == nil {
		return nil
	}
	return retry.RetryableError(err)
}

// NonRetryableError ends the wait with err. A nil err means success.
func NonRetryableError(err error) *RetryError {
	if err == nil {
		return nil
	}
	return retry.NonRetryableError(err)
}

// Retry is [retry.Retry].
func Retry(timeout time.Duration, f RetryFunc) error { return retry.Retry(timeout, f) }

// RetryContext is [retry.RetryContext].
func RetryContext(ctx context.Context, timeout time.Duration, f RetryFunc) error {
	return retry.RetryContext(ctx, timeout, f)
}

// UniqueId is [retry.UniqueId].
func UniqueId() string { return retry.UniqueId() }

// PrefixedUniqueId is [retry.PrefixedUniqueId].
func PrefixedUniqueId(prefix string) string {
	return retry.PrefixedUniqueId(prefix)
}
