package parity_test

import (
	"context"
	"time"

	sdkretry "github.com/hashicorp/terraform-plugin-sdk/v2/helper/retry"

	"github.com/settle/settle/retry"
)

// A library is one of the two implementations, behind package retry's types.
// A nil context selects the entry point that takes none.
type library struct {
	wait  func(context.Context, retry.StateChangeConf) (any, error)
	retry func(context.Context, time.Duration, func() answer) error
}

var dropIn = library{
	wait: func(ctx context.Context, conf retry.StateChangeConf) (any, error) {
		if ctx == nil {
			return conf.WaitForState()
		}
		return conf.WaitForStateContext(ctx)
	},
	retry: func(ctx context.Context, timeout time.Duration, f func() answer) error {
		attempt := func() *retry.RetryError {
			return retryErrorOf(f(), retry.RetryableError, retry.NonRetryableError)
		}
		if ctx == nil {
			return retry.Retry(timeout, attempt)
		}
		return retry.RetryContext(ctx, timeout, attempt)
	},
}

var sdk = library{
	wait: func(ctx context.Context, c retry.StateChangeConf) (result any, err error) {
		conf := sdkretry.StateChangeConf{
			Delay:                     c.Delay,
			Pending:                   c.Pending,
			Refresh:                   sdkretry.StateRefreshFunc(c.Refresh),
			Target:                    c.Target,
			Timeout:                   c.Timeout,
			MinTimeout:                c.MinTimeout,
			PollInterval:              c.PollInterval,
			NotFoundChecks:            c.NotFoundChecks,
			ContinuousTargetOccurence: c.ContinuousTargetOccurence,
		}
		if ctx == nil {
			return conf.WaitForState() //nolint:staticcheck // deprecated, and still in use
		}
		return conf.WaitForStateContext(ctx)
	},
	retry: func(ctx context.Context, timeout time.Duration, f func() answer) error {
		attempt := func() *sdkretry.RetryError {
			return retryErrorOf(f(), sdkretry.RetryableError, sdkretry.NonRetryableError)
		}
		if ctx == nil {
			return sdkretry.Retry(timeout, attempt) //nolint:staticcheck // likewise
		}
		return sdkretry.RetryContext(ctx, timeout, attempt)
	},
}

// retryErrorOf gives a as a library's RetryError, by that library's constructors.
func retryErrorOf[E retry.RetryError | sdkretry.RetryError](a answer, retryable, final func(error) *E) *E {
	switch {
	case a.Verdict == succeed:
		return nil
	case a.Literal:
		return &E{Err: a.Err, Retryable: a.Verdict == again}
	case a.Verdict == again:
		return retryable(a.Err)
	}
	return final(a.Err)
}
