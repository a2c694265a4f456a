package main

import (
	"context"
	"errors"

	"github.com/settle/settle/internal/lab/awsclient"
	"github.com/settle/settle/retry"
)

// create retries call while it is throttled, and makes the customary final
// attempt if that timed out.
func create[T any](ctx context.Context, c *cloud, call func() (T, error)) (T, error) {
	result := make(chan T, 1) // not a variable: the callback may outlive RetryContext
	err := retry.RetryContext(ctx, c.retryFor, func() *retry.RetryError {
		out, err := call()
		if awsclient.HasCode(err, "Throttling", "ThrottlingException", "SlowDown") {
			return retry.RetryableError(err)
		}
		if err != nil {
			return retry.NonRetryableError(err)
		}
		result <- out
		return nil
	})
	var timeout *retry.TimeoutError
	if errors.As(err, &timeout) && timeout.LastError == nil {
		return call()
	}
	if err != nil {
		var none T
		return none, err
	}
	return <-result, nil
}
