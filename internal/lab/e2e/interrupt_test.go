//go:build e2e

package e2e_test

import (
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/settle/settle/internal/lab/faultproxy"
)

// twoApplies is the outcome of an interrupted apply, and of the one after it.
type twoApplies struct{ interrupted, next outcome }

// interruptAt sends tofu SIGINT when the cloud has applied the first request
// of op, which it never answers. Then it applies again, undisturbed.
func interruptAt(op string) func(*testing.T, helpers, twoApplies) {
	return func(t *testing.T, h helpers, want twoApplies) {
		w, aws := awsWorkspace(t, h, "key")
		signals := make(chan os.Signal, 1)
		aws.Next(op, faultproxy.Hang(func() { signals <- os.Interrupt }))
		w.tofu("apply", signals).check(t, want.interrupted)
		w.apply().check(t, want.next)
	}
}

func TestInterruptDuringACreate(t *testing.T) {
	sideBySide(t, map[helpers]twoApplies{
		withSDK:    {fails(1, 0, "canceled").without(unknown), succeeds(2, 1)},
		withRetry:  {fails(1, 0, unknown), succeeds(2, 1)},
		withGuard:  {fails(1, 0, unknown), succeeds(2, 1)}, // it remembers for one run only
		withWaiter: {fails(1, 1, "was created").without(unknown), succeeds(1, 1)},
	}, interruptAt("CreateKey"))
}

func TestInterruptDuringTheWait(t *testing.T) {
	saved := twoApplies{fails(1, 1, "canceled").without(unknown), succeeds(1, 1)}
	sideBySide(t, map[helpers]twoApplies{withSDK: saved, withRetry: saved, withGuard: saved, withWaiter: saved}, interruptAt("DescribeKey"))
}

// A CI runner that cancels a job sends SIGINT, and SIGTERM 7.5s later. The role's
// Refresh ignores its context, and the ID is lost unless the wait ends in between.
//
// That leaves tofu 2.5s of real time, so this test runs by itself.
func TestSIGTERMFollowsSIGINTDuringASlowRefresh(t *testing.T) {
	for name, c := range map[string]struct {
		helpers  helpers
		answered int // reads before the one that hangs
		want     outcome
	}{
		"sdk":   {withSDK, 1, fails(1, 1, "canceled")},
		"retry": {withRetry, 1, fails(1, 1, unknown, "check the resource's state")},
		"guard": {withGuard, 1, fails(1, 1, unknown, "check the resource's state")},

		// With no result yet, retry cannot know that there is an ID, and gives its 30s.
		"sdk, in the first Refresh":   {withSDK, 0, fails(1, 1, "canceled")},
		"retry, in the first Refresh": {withRetry, 0, fails(1, 0)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, aws := awsWorkspace(t, c.helpers, "role")
			for range c.answered {
				aws.Next("GetRole", faultproxy.Pass)
			}
			signals := make(chan os.Signal, 2)
			aws.Next("GetRole", faultproxy.Hang(func() {
				signals <- os.Interrupt
				time.AfterFunc(7500*time.Millisecond, func() { signals <- syscall.SIGTERM })
			}))
			w.tofu("apply", signals).check(t, c.want)
		})
	}
}
