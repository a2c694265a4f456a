// Package waitertest helps to test code that waits with waiter or retry.
//
// Code that needs no real network is best tested in the virtual time of
// [testing/synctest], where waits need no help. This package is for the rest,
// such as a provider that talks to a mock server.
package waitertest

import (
	"testing"
	"time"

	"github.com/settle/settle/internal/supervise"
)

// CapSleeps keeps every sleep in waiter and retry that begins before t ends to
// at most d: Delay, the backoff, the poll interval, RetryAfter, and the time for
// which package batch collects keys.
//
// It is process-wide, so it also affects tests that run in parallel with t. Of
// several caps the lowest applies. Limits are not sleeps: Timeout, Grace,
// NotFoundFor, IgnoreTargetFor and ResendAfter keep their length.
func CapSleeps(t testing.TB, d time.Duration) {
	t.Helper()
	if d < 0 {
		t.Fatalf("waitertest.CapSleeps: d is %v; it must not be negative", d)
	}
	t.Cleanup(supervise.CapSleeps(d))
}
