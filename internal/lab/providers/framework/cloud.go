package main

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsretry "github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/settle/settle/internal/lab/awsclient"
	"github.com/settle/settle/waiter"
)

// defaultTimeout limits whatever the user's timeouts block does not. The
// framework, unlike SDKv2, gives a resource's context no deadline.
const defaultTimeout = 10 * time.Minute

// cloud is what the provider hands to its resources.
type cloud struct {
	*awsclient.Clients
	retryFor    time.Duration
	resendAfter time.Duration
}

func newCloud(endpoint string, retryFor, resendAfter time.Duration) *cloud {
	// Build your own clients here, and keep the NopRetryer. The AWS SDK's
	// default sends a create again when its reply is lost, and so makes the
	// duplicate before waiter has seen any error.
	clients := awsclient.New(endpoint, aws.NopRetryer{})
	return &cloud{Clients: clients, retryFor: retryFor, resendAfter: resendAfter}
}

// policy returns the policy for every call. A timeout of 0 leaves the limit to
// the context.
func policy(timeout time.Duration) waiter.Policy {
	return waiter.Policy{
		Timeout: timeout,
		RetryIf: transient,
		Observe: func(ctx context.Context, e waiter.Event) { tflog.Debug(ctx, e.String()) },
	}
}

// transient reports whether the AWS SDK would have retried err. That includes
// lost replies, which is safe: waiter never blindly repeats a change in doubt.
func transient(err error) bool {
	return awsretry.IsErrorRetryables(awsretry.DefaultRetryables).IsErrorRetryable(err).Bool()
}
