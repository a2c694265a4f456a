//go:build e2e

package e2e_test

import (
	"testing"

	"github.com/settle/settle/internal/lab/faultproxy"
)

// twoApplies is the outcome of an interrupted apply, and of the one after it.
type twoApplies struct{ interrupted, next outcome }

// interruptAt sends tofu SIGINT when the cloud has applied the first request
// of op, which it never answers. Then it applies again, undisturbed.
func interruptAt(op string) func(*testing.T, helpers, twoApplies) {
	return func(t *testing.T, h helpers, want twoApplies) {
		w, aws := awsWorkspace(t, h, "key")
		applied := make(chan struct{})
		aws.Next(op, faultproxy.Hang(func() { close(applied) }))
		w.tofu("apply", applied).check(t, want.interrupted)
		w.apply().check(t, want.next)
	}
}

func TestInterruptDuringACreate(t *testing.T) {
	sideBySide(t, map[helpers]twoApplies{
		withSDK:    {fails(1, 0, "canceled").without(unknown), succeeds(2, 1)},
		withRetry:  {fails(1, 0, unknown), succeeds(2, 1)},
		withWaiter: {fails(1, 1, "was created").without(unknown), succeeds(1, 1)},
	}, interruptAt("CreateKey"))
}

func TestInterruptDuringTheWait(t *testing.T) {
	saved := twoApplies{fails(1, 1, "canceled").without(unknown), succeeds(1, 1)}
	sideBySide(t, map[helpers]twoApplies{withSDK: saved, withRetry: saved, withWaiter: saved}, interruptAt("DescribeKey"))
}
