package clients_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/kms"

	"github.com/settle/settle/internal/lab/awsclient"
)

func createKey(s *httptest.Server, retryer aws.Retryer) func(context.Context) error {
	client := awsclient.New(s.URL, retryer).KMS
	return func(ctx context.Context) error {
		_, err := client.CreateKey(ctx, nil, func(o *kms.Options) { o.HTTPClient = s.Client() })
		return err
	}
}

func awsError(status int, code string) func(exchange) {
	return answer(status, `{"__type":"`+code+`","message":"from the test"}`)
}

var throttle = awsError(http.StatusBadRequest, "ThrottlingException")

func TestAWSErrors(t *testing.T) {
	tests := []struct {
		name string
		fail func(exchange)
		want verdict
	}{
		{"dropped reply", exchange.abort, inDoubt},
		{"connection reset", exchange.reset, inDoubt},
		{"200 cut short", halfAnswer(exchange.abort), inDoubt},
		{"200 garbled", answer(http.StatusOK, "<html>"), inDoubt},
		{"500", awsError(http.StatusInternalServerError, "KMSInternalException"), inDoubt},
		{"502 from a gateway", answer(http.StatusBadGateway, "<html>"), inDoubt},
		{"504 from a gateway", answer(http.StatusGatewayTimeout, ""), inDoubt},
		{"throttling", throttle, repeated},
		{"429", awsError(http.StatusTooManyRequests, "TooManyRequestsException"), repeated},
		{"503", awsError(http.StatusServiceUnavailable, "ServiceUnavailable"), inDoubt},
		{"503 with a throttling code", awsError(http.StatusServiceUnavailable, "RequestLimitExceeded"), repeated},
	}
	for _, tt := range tests {
		for _, proto := range []protocol{http1, http2} {
			t.Run(string(proto)+" "+tt.name, func(t *testing.T) {
				check(t, tt.want, createKey(serve(t, proto, tt.fail), aws.NopRetryer{}))
			})
		}
	}
}

func TestAWSRefusedDialIsRepeated(t *testing.T) {
	client := awsclient.New("http://"+refusingAddr(t), aws.NopRetryer{}).KMS
	check(t, repeated, func(ctx context.Context) error {
		_, err := client.CreateKey(ctx, nil)
		return err
	})
}

func TestAWSDeadlineIsInDoubt(t *testing.T) {
	call := createKey(serve(t, http1, exchange.staySilent), aws.NopRetryer{})
	check(t, inDoubt, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
		defer cancel()
		return call(ctx)
	})
}

// The AWS SDK's retryer resends a create whose reply was lost, and reports only
// its last attempt. The error shows no doubt, so a change needs a Guard or NopRetryer.
func TestAWSRetryerHidesALostReply(t *testing.T) {
	var requests atomic.Int32
	s := serve(t, http1, func(x exchange) {
		if requests.Add(1) == 1 {
			x.abort()
		}
		throttle(x)
	})
	check(t, repeated, createKey(s, retry.AddWithMaxBackoffDelay(retry.NewStandard(), time.Millisecond)))
	if got, want := requests.Load(), int32(2*retry.DefaultMaxAttempts); got != want {
		t.Errorf("the server saw %d requests, want %d", got, want)
	}
}
