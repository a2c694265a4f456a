//go:build go1.25

package httpretry_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/settle/settle/waiter"
	"github.com/settle/settle/waiter/httpretry"
)

func TestLimits(t *testing.T) {
	const s = time.Second
	slow := func(req *http.Request) (*http.Response, error) {
		time.Sleep(20 * s)
		return replyWith(201, newBody("reply"))(req)
	}
	stalled := func(req *http.Request) (*http.Response, error) {
		return replyWith(429, io.NopCloser(readerFunc(func([]byte) (int, error) {
			<-req.Context().Done()
			return 0, req.Context().Err()
		})))(req)
	}
	type steps = []roundTripper
	tests := []struct {
		reason           string
		sort             string
		policy           waiter.Policy // with a backoff of 3s, unless it has one
		deadline, cancel time.Duration // the request's
		steps            steps
		want             string
		attempts         int
		took             time.Duration
	}{
		{reason: "4 attempts by default", sort: "GET", steps: steps{reply(503)}, want: "503 reply", attempts: 4, took: 9 * s},
		{reason: "a deadline keeps the default", sort: "GET", deadline: time.Hour, steps: steps{reply(503)}, want: "503 reply", attempts: 4, took: 9 * s},
		{reason: "Timeout lifts it", sort: "POST", policy: waiter.Policy{Timeout: 20 * s}, steps: steps{reply(429)}, want: "429 reply", attempts: 7, took: 20 * s},
		{reason: "so does MaxAttempts", sort: "POST", policy: waiter.Policy{MaxAttempts: 6}, steps: steps{reply(429)}, want: "429 reply", attempts: 6, took: 15 * s},
		{reason: "the last body outlives the deadline", sort: "PUT", deadline: 5 * s, steps: steps{reply(503)}, want: "503 reply", attempts: 2, took: 5 * s},
		{reason: "a cancellation is an error", sort: "POST", cancel: s, steps: steps{reply(429)}, want: "canceled", attempts: 1, took: s},
		{reason: "and keeps a doubt", sort: "PUT", cancel: s, steps: steps{reply(503)}, want: "unknown", attempts: 1, took: s},

		{reason: "a hint is obeyed", sort: "POST", steps: steps{reply(429, "Retry-After", "30"), reply(200)}, want: "200 reply", attempts: 2, took: 30 * s},
		{reason: "on a fault too", sort: "GET", steps: steps{reply(503, "Retry-After-Ms", "7000"), reply(200)}, want: "200 reply", attempts: 2, took: 7 * s},
		{reason: "junk is not", sort: "GET", steps: steps{reply(429, "Retry-After", "soon"), reply(200)}, want: "200 reply", attempts: 2, took: 3 * s},
		{reason: "a hint past the deadline ends the wait", sort: "POST", deadline: 10 * s, steps: steps{reply(429, "Retry-After", strings.Repeat("9", 30))}, want: "429 reply", attempts: 1},

		{reason: "an interrupted read leaves the last response", sort: "GET", deadline: 10 * s, steps: steps{reply(503), traced(1, hang)}, want: "503 reply", attempts: 2, took: 10 * s},
		{reason: "so does an interrupted dial", sort: "POST", policy: waiter.Policy{Timeout: 10 * s}, steps: steps{reply(429), traced(0, hang)}, want: "429 reply", attempts: 2, took: 10 * s},
		{reason: "an interrupted change does not", sort: "POST", policy: waiter.Policy{Timeout: 10 * s}, steps: steps{reply(429), traced(1, hang)}, want: "unknown", attempts: 2, took: 10 * s},
		{reason: "a dial that hangs is a clean timeout", sort: "POST", deadline: 10 * s, steps: steps{traced(0, hang)}, want: "timeout", attempts: 1, took: 10 * s},
		{reason: "so is a read", sort: "GET", policy: waiter.Policy{Timeout: 10 * s}, steps: steps{traced(1, hang)}, want: "timeout", attempts: 1, took: 10 * s},
		{reason: "AttemptTimeout repeats a read", sort: "GET", policy: waiter.Policy{AttemptTimeout: s}, steps: steps{traced(1, hang), reply(200)}, want: "200 reply", attempts: 2, took: 4 * s},
		{reason: "but not a change", sort: "POST", policy: waiter.Policy{AttemptTimeout: s}, steps: steps{traced(1, hang), reply(200)}, want: "unknown", attempts: 1, took: s},
		{reason: "a success inside Grace counts", sort: "POST", policy: waiter.Policy{Timeout: s}, steps: steps{slow}, want: "201 reply", attempts: 1, took: 20 * s},

		{reason: "a stalled body is dropped", sort: "POST", steps: steps{stalled, reply(200)}, want: "200 reply", attempts: 2, took: 3 * s},
		{reason: "after a moment", sort: "POST", policy: quick, steps: steps{stalled, reply(200)}, want: "200 reply", attempts: 2, took: s / 5},
		{reason: "in which the limit may come", sort: "POST", policy: waiter.Policy{Timeout: s / 10, Backoff: quick.Backoff}, steps: steps{stalled, reply(200)}, want: "timeout", attempts: 1, took: s / 5},
		{reason: "a bad Policy", sort: "POST", policy: waiter.Policy{Delay: -s}, want: "invalid"},
	}
	for _, tt := range tests {
		t.Run(tt.reason, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				if tt.cancel > 0 {
					time.AfterFunc(tt.cancel, cancel)
				}
				if tt.deadline > 0 {
					var stop context.CancelFunc
					ctx, stop = context.WithTimeout(ctx, tt.deadline)
					defer stop()
				}
				if tt.policy.Backoff == nil {
					tt.policy.Backoff = waiter.Constant(3 * s)
				}
				client, base := stubbed(tt.policy, tt.steps...)
				start := time.Now()
				got := do(client, newRequest(ctx, tt.sort, stubURL))
				if took := time.Since(start); got != tt.want || base.attempts != tt.attempts || took != tt.took {
					t.Errorf("%s after %d attempts and %v, want %s after %d and %v", got, base.attempts, took, tt.want, tt.attempts, tt.took)
				}
			})
		})
	}
}

func TestClientTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// The Client rewrites the error if its own timer has run by then.
		client, base := stubbed(quick, traced(1, func(req *http.Request) (*http.Response, error) {
			defer time.Sleep(time.Millisecond)
			return hang(req)
		}))
		client.Timeout = time.Second

		resp, err := client.Do(newRequest(t.Context(), "POST", stubURL)) //nolint:bodyclose // there is none
		if !errors.Is(err, context.DeadlineExceeded) || outcome(err) == "unknown" || !strings.Contains(err.Error(), "outcome unknown") {
			t.Errorf("the Client's error is not as documented: %v", err)
		}
		if err := httpretry.Check(resp, err); outcome(err) != "unknown" || errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("Check did not restore the unknown outcome: %v", err)
		}

		_, err = waiter.Do(t.Context(), quick, func(ctx context.Context) (*http.Response, error) { //nolint:bodyclose // there is none
			resp, err := client.Do(newRequest(ctx, "POST", stubURL))
			return resp, waiter.Retryable(err)
		})
		if outcome(err) != "unknown" || base.attempts != 2 {
			t.Errorf("without Check, after %d attempts in all: %v", base.attempts, err)
		}

		client, _ = stubbed(waiter.Policy{Backoff: waiter.Constant(time.Minute)}, reply(429))
		client.Timeout = time.Second
		if got := do(client, newRequest(t.Context(), "POST", stubURL)); got != "429 reply" {
			t.Errorf("out of time on a status: %s", got)
		}
	})
}
