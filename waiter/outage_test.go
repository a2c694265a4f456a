//go:build go1.25

package waiter_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/settle/settle/waiter"
)

var errDial = &url.Error{Op: "Get", Err: &net.OpError{Op: "dial", Err: errDenied}}

func TestUntilOutlastsAnOutageOnceItHasAnAnswer(t *testing.T) {
	const m = time.Minute
	type outage struct{ from, to time.Duration }
	tests := []struct {
		reason  string
		err     error
		outages []outage
		end     time.Duration // the resource is ready at 30m
	}{
		{"a failed look-up", &net.DNSError{IsNotFound: true}, []outage{{10 * m, 11 * m}}, 30 * m},
		{"refused dials", errDial, []outage{{10 * m, 13 * m}}, 30 * m},
		{"throttling", byField{StatusCode: 429}, []outage{{10 * m, 14 * m}}, 30 * m},
		{"a fault", byField{StatusCode: 520}, []outage{{10 * m, 14 * m}}, 30 * m},
		{"five minutes in a row", errDial, []outage{{10 * m, 20 * m}}, 15 * m},
		{"an answer starts them again", errDial, []outage{{10 * m, 14 * m}, {15 * m, 19 * m}}, 30 * m},
		{"not on the first poll", errDial, []outage{{0, m}}, 0},
		{"not a final error", byField{StatusCode: 403}, []outage{{10 * m, 11 * m}}, 10 * m},
		{"nor an inner wait's", &waiter.Error{Reason: waiter.ErrMaxAttempts, LastErr: errDial}, []outage{{10 * m, 11 * m}}, 10 * m},
		{"a lost reply is waited out until the limit", statusError(502), []outage{{10 * m, 29 * m}}, 30 * m},
	}
	for _, tt := range tests {
		for _, answer := range []error{nil, waiter.ErrNotFound} {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				_, err := waiter.Until(t.Context(), waiter.Policy{Backoff: waiter.Constant(m)}, untilReady, func(context.Context) (int, string, error) {
					now := time.Since(start)
					for _, o := range tt.outages {
						if o.from <= now && now < o.to {
							return 0, "", tt.err
						}
					}
					if now >= 30*m {
						return 0, "ready", nil
					}
					return 0, "creating", answer
				})
				if end := time.Since(start); end != tt.end || (err == nil) != (end == 30*m) || err != nil && err != tt.err { //nolint:errorlint // the very same
					t.Errorf("%s: ended at %v, want %v: %v", tt.reason, end, tt.end, err)
				}
			})
		}
	}
}

func TestPollAfter(t *testing.T) {
	const s = time.Second
	asks := func(ds ...time.Duration) func(context.Context) error {
		return func(ctx context.Context) error {
			for _, d := range ds {
				waiter.PollAfter(ctx, d)
			}
			return nil
		}
	}
	within := func(ctx context.Context, f func(context.Context) error) error {
		_, err := waiter.Get(ctx, waiter.Policy{}, func(ctx context.Context) (int, error) { return 0, f(ctx) })
		return err
	}
	tests := []struct {
		reason string
		first  func(context.Context) error // in the first poll
		next   time.Duration               // the backoff is 5s, and the limit 100s
	}{
		{"it replaces the sleep", asks(60 * s), 60 * s},
		{"with a shorter one too", asks(s), s},
		{"the last one wins", asks(60*s, 2*s), 2 * s},
		{"unless it is not positive", asks(2*s, 0, -s), 2 * s},
		{"the last look still applies", asks(waiter.Forever), 100*s - s/10},
		{"a longer RetryAfter outranks it", func(ctx context.Context) error { _ = asks(s)(ctx); return waiter.RetryAfter(errDenied, 9*s) }, 9 * s},
		{"it passes through an inner Get", func(ctx context.Context) error { return within(ctx, asks(60*s)) }, 60 * s},
		{"but not an inner Until", func(ctx context.Context) error {
			_, err := waiter.Until(ctx, waiter.Policy{}, untilReady, func(ctx context.Context) (int, string, error) { return 0, "ready", asks(60 * s)(ctx) })
			return err
		}, 5 * s},
	}
	for _, tt := range tests {
		synctest.Test(t, func(t *testing.T) {
			var sleeps []time.Duration
			p := waiter.Policy{Timeout: 100 * s, MaxAttempts: 3, Backoff: waiter.Constant(5 * s)}
			p.Observe = func(_ context.Context, e waiter.Event) { sleeps = append(sleeps, e.Next) }
			_, _ = waiter.Until(t.Context(), p, untilReady, func(ctx context.Context) (_ int, _ string, err error) {
				if len(sleeps) == 0 {
					err = tt.first(ctx)
				}
				return 0, "creating", err
			})
			if sleeps[0] != tt.next || tt.next < 90*s && sleeps[1] != 5*s {
				t.Errorf("%s: slept %v, want %v and then the backoff", tt.reason, sleeps, tt.next)
			}
		})
	}
	waiter.PollAfter(t.Context(), s) // outside a wait it must not panic
}

// A listener is a Limiter that keeps its feedback.
type listener struct{ heard []waiter.Event }

func (*listener) Wait(context.Context) error { return nil }
func (l *listener) Feedback(e waiter.Event)  { l.heard = append(l.heard, e) }

func TestEventSaysWhatHappened(t *testing.T) {
	const s = time.Second
	hang := func(ctx context.Context) (int, error) { <-ctx.Done(); return 0, ctx.Err() }
	fails := func(err error) func(context.Context) (int, error) { return answers(new(int), err) }
	slowDown := &byResponseField{Response: &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"2"}}}}
	tests := []struct {
		reason string
		policy waiter.Policy
		call   func(context.Context) (int, error)
		want   waiter.Event
	}{
		{reason: "a success", call: after(s, fails(nil)), want: waiter.Event{Took: s}},
		{reason: "an ordinary error", call: fails(errThrottled)},
		{reason: "a mark", call: fails(waiter.RetryAfter(waiter.Throttled(errDenied), s)), want: waiter.Event{Throttled: true, RetryAfter: s}},
		{reason: "a status, though it is not repeated", call: fails(slowDown), want: waiter.Event{Throttled: true, RetryAfter: 2 * s}},
		{reason: "a fault", call: fails(byField{StatusCode: 503}), want: waiter.Event{Fault: true, InDoubt: true}},
		{reason: "a lost reply", call: fails(io.EOF), want: waiter.Event{Fault: true, InDoubt: true}},
		{reason: "a failed dial", call: fails(errDial), want: waiter.Event{Fault: true}},
		{reason: "AttemptTimeout", policy: waiter.Policy{AttemptTimeout: s}, call: hang, want: waiter.Event{Fault: true, InDoubt: true, Took: s}},
		{reason: "the limit", policy: waiter.Policy{Timeout: s}, call: hang, want: waiter.Event{InDoubt: true, Took: s}},
		{reason: "a call left running", policy: short, call: after(time.Hour, fails(nil)), want: waiter.Event{InDoubt: true, Took: 2 * s}},
		{reason: "an inner wait", call: fails(errors.Join(&waiter.Error{Reason: waiter.ErrTimeout, LastErr: slowDown}, slowDown)), want: waiter.Event{InDoubt: true}},
	}
	for _, tt := range tests {
		synctest.Test(t, func(t *testing.T) {
			l, p := new(listener), tt.policy
			p.MaxAttempts, p.Limiter = 1, l
			p.Observe = func(_ context.Context, e waiter.Event) {
				if len(l.heard) != 1 || l.heard[0] != e {
					t.Errorf("%s: before Observe, the Limiter heard %v", tt.reason, l.heard)
				}
			}
			_, err := waiter.Do(t.Context(), p, tt.call)
			_, _ = waiter.Await[int](t.Context(), err)
			got := l.heard[0]
			got.Attempt, got.Err, got.Elapsed = 0, nil, 0
			if diff := cmp.Diff(tt.want, got); diff != "" {
				t.Errorf("%s (-want +got):\n%s", tt.reason, diff)
			}
		})
	}
}

func TestRecoveredCreateDoesNotReadLikeARetry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		logger := slog.New(slog.NewTextHandler(&out, nil))
		p := waiter.Policy{Backoff: waiter.Constant(time.Second), Observe: func(_ context.Context, e waiter.Event) { logger.Info(e.String(), "e", e) }}
		_, _ = waiter.Once(t.Context(), p, waiter.Op[int]{Call: answers(new(int), io.EOF), Find: answers(new(int), waiter.ErrNotFound)})

		var got []string
		for line := range strings.Lines(out.String()) {
			_, text, _ := strings.Cut(strings.TrimSpace(line), "msg=")
			got = append(got, strings.ReplaceAll(text, " e.", " "))
		}
		want := []string{
			`"attempt 1 at 0s: EOF; it may have taken effect; next in 1s" attempt=1 elapsed=0s took=0s err=EOF in_doubt=true fault=true next=1s`,
			`"attempt 2 at 1s: looked for the change in doubt: not found; next in 1s" attempt=2 elapsed=1s took=0s find=true err="not found" in_doubt=true next=1s`,
			`"attempt 3 at 2s: found the change in doubt" attempt=3 elapsed=2s took=0s find=true`,
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	})
}

func TestHintInAnErrorIsWaitedButNeverEndsTheWait(t *testing.T) {
	const s = time.Second
	err := waiter.Retryable(&byCodeAndHeader{Code: 429, Header: http.Header{"Retry-After": {"3600"}}})
	for timeout, want := range map[time.Duration]string{0: "1m0s <nil>", 10 * s: "5s <nil>"} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			_, err := waiter.Do(t.Context(), waiter.Policy{Timeout: timeout}, answers(new(int), err))
			if got := fmt.Sprint(time.Since(start), err); got != want {
				t.Errorf("with a timeout of %v: %s, want %s", timeout, got, want)
			}
		})
	}
}
