package clients_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/settle/settle/internal/createcheck"
	"github.com/settle/settle/retry"
	"github.com/settle/settle/waiter"
	"github.com/settle/settle/waiter/httpretry"
	"github.com/settle/settle/waiter/waitertest"
)

// How often a client's own retryer may resend.
const (
	retryerOff = 0
	retryerOn  = 2
)

// reckless takes every error for retryable, so that only doubt can stop a second call.
var reckless = waiter.Policy{MaxAttempts: 3, RetryIf: func(error) bool { return true }}

// op returns the create of one resource.
func (c calls) op(name int) waiter.Op[int] {
	return waiter.Op[int]{Call: func(ctx context.Context) (int, error) { return name, c.create(ctx, name) }}
}

func (c calls) do(ctx context.Context, p waiter.Policy, name int) error {
	_, err := waiter.Do(ctx, p, c.op(name).Call)
	return err
}

func TestGuardBeneathTheRetryer(t *testing.T) {
	t.Parallel()
	forEachSDK(t, func(t *testing.T, s sdk) {
		cloud := newCloud(s)
		waitertest.CheckCreate(t, cloud, func(ctx context.Context, url string) error {
			name := cloud.newName()
			err := s.connect(url, &httpretry.Guard{}, retryerOn).do(ctx, reckless, name)
			if made := cloud.count(name); made != 1 {
				t.Errorf("the cloud has %d resources, want 1; error: %v", made, err)
			}
			return err
		})
	})
}

func TestFindSettlesEveryFault(t *testing.T) {
	t.Parallel()
	forEachSDK(t, func(t *testing.T, s sdk) {
		cloud := newCloud(s)
		waitertest.CheckCreate(t, cloud, func(ctx context.Context, url string) error {
			client, name := s.connect(url, &httpretry.Guard{}, retryerOn), cloud.newName()
			op := client.op(name)
			op.Find = func(ctx context.Context) (int, error) { return name, client.get(ctx, name) }
			_, err := waiter.Once(ctx, reckless, op)
			if made := cloud.count(name); made != 1 || err != nil {
				t.Errorf("the cloud has %d resources, want 1; error: %v", made, err)
			}
			return err
		})
	})
}

func TestRefusalLeavesNoDoubt(t *testing.T) {
	t.Parallel()
	forEachSDK(t, func(t *testing.T, s sdk) {
		for refusal, url := range map[string]string{
			"400":          serveHTTP(t, func(w http.ResponseWriter, _ *http.Request) { s.fail(w, http.StatusBadRequest) }),
			"429":          serveHTTP(t, func(w http.ResponseWriter, _ *http.Request) { s.fail(w, http.StatusTooManyRequests) }),
			"refused dial": "http://" + refusingAddr(t),
		} {
			err := s.connect(url, &httpretry.Guard{}, retryerOn).do(t.Context(), reckless, firstName)
			if !errors.Is(err, waiter.ErrMaxAttempts) {
				t.Errorf("%s: got %v, want every attempt to be made", refusal, err)
			}
		}
	})
}

// A timeout in the transport lets a retryer go on, unlike the end of the context.
func TestClientsOwnTimeoutIsNotResent(t *testing.T) {
	t.Parallel()
	forEachSDK(t, func(t *testing.T, s sdk) {
		var requests atomic.Int32
		url := serveHTTP(t, func(_ http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		})
		guard := &httpretry.Guard{Base: &http.Transport{ResponseHeaderTimeout: 100 * time.Millisecond}}
		err := s.connect(url, guard, retryerOn).do(t.Context(), reckless, firstName)
		if !errors.Is(err, waiter.ErrOutcomeUnknown) || requests.Load() > 1 {
			t.Errorf("got %v after %d requests, want an unknown outcome after one", err, requests.Load())
		}
	})
}

// verdicts returns a letter for each fault that follows a create: D for a duplicate,
// F for a false failure, and a dot for neither. The faults are 500, 502, 503, 504,
// 520, 524, a dropped connection, half a body, a 2xx that is not JSON, and a hang.
func verdicts(t *testing.T, s sdk, create func(ctx context.Context, url string, name int) error) (letters, messages string) {
	cloud := newCloud(s)
	check, err := createcheck.New(cloud, func(ctx context.Context, url string) error { return create(ctx, url, cloud.newName()) })
	if err != nil {
		t.Fatal(err)
	}
	for _, fault := range createcheck.AfterCreate {
		result, err := check.Run(fault)
		if err != nil {
			t.Fatalf("%s: %v", fault.Name, err)
		}
		letters += map[createcheck.Verdict]string{createcheck.Sound: ".", createcheck.Duplicate: "D", createcheck.FalseFailure: "F"}[result.Verdict]
		if result.Verdict != createcheck.Sound {
			messages += result.Message + "\n"
		}
	}
	return letters, messages
}

// The lab's README shows this table.
var withoutGuard = map[string]struct{ retryerOff, retryerOn string }{
	"aws-sdk-go-v2":    {"..........", "DDDD..D..."},
	"azcore":           {"........F.", "DDDD..D.F."},
	"google-api":       {"..........", "DDDD......"},
	"gophercloud":      {"..........", "DDDDDDDDD."},
	"godo":             {"..........", "DDDDDDD..."},
	"hcloud-go":        {"FFFFFF....", "FDFDFF...."},
	"go-github":        {"..........", "DDDDDDD..."},
	"go-retryablehttp": {"FFFFFF....", "DDDDDDD..."},
	"linodego":         {".......FF.", "..D....FF."},
	"govultr":          {"FFFFFF..F.", "DDDDDDD.F."},
}

func TestWhichCellsNeedAGuard(t *testing.T) {
	t.Parallel()
	forEachSDK(t, func(t *testing.T, s sdk) {
		for retries, want := range map[int]string{retryerOff: withoutGuard[s.name].retryerOff, retryerOn: withoutGuard[s.name].retryerOn} {
			got, messages := verdicts(t, s, func(ctx context.Context, url string, name int) error {
				return s.connect(url, http.DefaultTransport, retries).do(ctx, waiter.Policy{}, name)
			})
			if got != want {
				t.Errorf("with %d retries: got %s, want %s\n%s", retries, got, want, messages)
			}
		}
	})
}

func TestRememberUnderRetry(t *testing.T) {
	t.Parallel()
	forEachSDK(t, func(t *testing.T, s sdk) {
		got, messages := verdicts(t, s, func(ctx context.Context, url string, name int) error {
			client := s.connect(url, &httpretry.Guard{Remember: time.Hour}, retryerOn)
			return retry.RetryContext(ctx, time.Minute, func() *retry.RetryError {
				if err := client.create(ctx, name); err != nil {
					return retry.RetryableError(err)
				}
				return nil
			})
		})
		if want := "........D."; got != want { // only the 2xx was complete
			t.Errorf("got %s, want %s\n%s", got, want, messages)
		}
	})
}

func TestGuardAboveTheRetryerFailsTheCheck(t *testing.T) {
	t.Parallel()
	github := sdk{resource: `{"id":%d}`}
	got, messages := verdicts(t, github, func(ctx context.Context, url string, name int) error {
		guard := &httpretry.Guard{Base: &retryablehttp.RoundTripper{Client: newRetryableHTTP(http.DefaultTransport, retryerOn)}}
		return gitHubCalls(url, guard, retryerOff).do(ctx, waiter.Policy{}, name)
	})
	const want, advice = "DDDDDDD...", "Put an httpretry.Guard beneath the client's own retryer"
	if got != want || strings.Count(messages, advice) != strings.Count(want, "D") {
		t.Errorf("got %s, want %s, each with the advice %q:\n%s", got, want, advice, messages)
	}
}
