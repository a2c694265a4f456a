package faultproxy_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/settle/settle/internal/lab/awsclient"
	"github.com/settle/settle/internal/lab/faultproxy"
)

// start returns a proxy, and the count of requests that got through it.
func start(t *testing.T) (*faultproxy.Proxy, *atomic.Int32) {
	var applied atomic.Int32
	emulator := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Account"); got != "7" {
			t.Errorf("the Account header is %q, want 7", got)
		}
		applied.Add(1)
	}))
	t.Cleanup(emulator.Close)
	proxy := faultproxy.Start(emulator.URL, http.Header{"Account": {"7"}})
	t.Cleanup(proxy.Close)
	return proxy, &applied
}

// deletes sends, for each service, an operation whose success has no body.
var deletes = map[string]func(ctx context.Context, endpoint string) error{
	"ScheduleKeyDeletion": func(ctx context.Context, endpoint string) error {
		_, err := awsclient.New(endpoint, aws.NopRetryer{}).KMS.ScheduleKeyDeletion(ctx, &kms.ScheduleKeyDeletionInput{KeyId: aws.String("thing")})
		return err
	},
	"DeleteRole": func(ctx context.Context, endpoint string) error {
		_, err := awsclient.New(endpoint, aws.NopRetryer{}).IAM.DeleteRole(ctx, &iam.DeleteRoleInput{RoleName: aws.String("thing")})
		return err
	},
	"DeleteBucket": func(ctx context.Context, endpoint string) error {
		_, err := awsclient.New(endpoint, aws.NopRetryer{}).S3.DeleteBucket(ctx, &s3.DeleteBucketInput{Bucket: aws.String("thing")})
		return err
	},
}

func TestFaultsAsTheAWSSDKSeesThem(t *testing.T) {
	succeeded := func(err error) bool { return err == nil }
	dropped := func(err error) bool { return errors.Is(err, io.EOF) }
	code := func(codes ...string) func(error) bool {
		return func(err error) bool { return awsclient.HasCode(err, codes...) }
	}
	tests := []struct {
		name    string
		fault   faultproxy.Fault
		applied int32
		seen    func(error) bool
	}{
		{"Pass", faultproxy.Pass, 1, succeeded},
		{"Delay", faultproxy.Delay(time.Millisecond), 1, succeeded},
		{"DropRequest", faultproxy.DropRequest, 0, dropped},
		{"DropReply", faultproxy.DropReply, 1, dropped},
		{"FailAfterApplying", faultproxy.FailAfterApplying, 1, code("KMSInternalException", "ServiceFailure", "InternalError")},
		{"Throttle", faultproxy.Throttle, 0, code("ThrottlingException", "Throttling", "SlowDown")},
		{"Hide", faultproxy.Hide, 0, code("NotFoundException", "NoSuchEntity", "NoSuchBucket")},
	}
	for _, tt := range tests {
		for op, send := range deletes {
			t.Run(tt.name+" "+op, func(t *testing.T) {
				proxy, applied := start(t)
				proxy.Next(op, func(r *faultproxy.Request) *faultproxy.Reply {
					if r.Subject != "thing" {
						t.Errorf("Subject is %q, want thing", r.Subject)
					}
					return tt.fault(r)
				})
				if err := send(t.Context(), proxy.URL()); !tt.seen(err) {
					t.Errorf("the client saw %v", err)
				}
				if got := applied.Load(); got != tt.applied {
					t.Errorf("%d requests were applied, want %d", got, tt.applied)
				}
				if err := send(t.Context(), proxy.URL()); err != nil {
					t.Errorf("the request after the fault: %v", err)
				}
			})
		}
	}
}

func TestHangAppliesAndHoldsUntilClose(t *testing.T) {
	proxy, applied := start(t)
	held, done := make(chan struct{}), make(chan error, 1)
	proxy.Otherwise(faultproxy.Hang(func() { close(held) }))
	go func() { done <- deletes["DeleteRole"](t.Context(), proxy.URL()) }()
	<-held

	if err := deletes["DeleteRole"](t.Context(), proxy.FaultlessURL()); err != nil {
		t.Errorf("a faultless request: %v", err)
	}
	if applied, counted := applied.Load(), proxy.Count("DeleteRole"); applied != 2 || counted != 1 || len(done) != 0 {
		t.Errorf("%d applied, %d counted, %d answered; want 2, 1, 0", applied, counted, len(done))
	}
	proxy.Close()
	if err := <-done; !errors.Is(err, io.EOF) {
		t.Errorf("the held request ended in %v, want EOF", err)
	}
}
