//go:build go1.25

package ledger_test

import (
	"context"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/settle/settle/waiter"
	"github.com/settle/settle/waiter/ledger"
)

const day = 24 * time.Hour

// snapshot returns a copy of dir, as a crash would leave it now.
func snapshot(t *testing.T, dir string) string {
	clone := t.TempDir()
	if err := os.CopyFS(clone, os.DirFS(dir)); err != nil {
		t.Error(err)
	}
	return clone
}

func TestCommandThatRunsAMinuteADayResendsALostRequest(t *testing.T) {
	for _, c := range []struct {
		name     string
		killedAt time.Duration // into each run
		resentOn int
	}{
		{"it times out", time.Hour, 2},
		{"it is killed while it polls", 30 * time.Second, 2},
		{"it is killed in the call", time.Second, 3}, // Only the second run knows that the call is over.
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				dir := t.TempDir()
				for today := 1; today <= c.resentOn; today++ {
					op := slow(2*time.Second, 7, nil)
					if today == 1 {
						op = slow(2*time.Second, 0, errLost)
					}
					op.Find, op.ResendAfter = gives(0, waiter.ErrNotFound).Call, 5*time.Minute
					answer := start(open(t, dir), "k", waiter.Policy{Timeout: time.Minute}, op)
					time.Sleep(c.killedAt)
					synctest.Wait()
					dir = snapshot(t, dir)
					if _, err := answer(); (err == nil) != (today == c.resentOn) {
						t.Fatalf("day %d ended with %v", today, err)
					}
					time.Sleep(day)
				}
			})
		})
	}
}

func TestCrashInAResentCallRestartsResendAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		l := open(t, dir)
		doubt(t, l, "k")
		time.Sleep(day)
		op := waiter.Op[int]{Find: gives(0, waiter.ErrNotFound).Call, ResendAfter: time.Hour}
		op.Call = func(context.Context) (int, error) {
			dir = snapshot(t, dir)
			return 1, nil
		}
		_, err := ledger.Once(background, l, "k", waiter.Policy{}, op)
		must(t, err)

		op.Call = never[int](t).Call
		_, err = ledger.Once(background, open(t, dir), "k", waiter.Policy{Timeout: 59 * time.Minute}, op)
		wantErr(t, err, waiter.ErrOutcomeUnknown)
	})
}

func TestDoubtOlderThanTheServersMemoryMakesNoDuplicate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		l := open(t, dir)
		doubt(t, l, "k")
		time.Sleep(30 * day)
		l = reopen(t, l, dir)

		op := never[int](t)
		op.Idempotent, op.IdempotentFor = true, day
		_, err := ledger.Once(background, l, "k", waiter.Policy{}, op)
		wantErr(t, err, waiter.ErrOutcomeUnknown, "24h")

		op.Find = gives(7, nil).Call
		_, err = ledger.Once(background, l, "k", waiter.Policy{}, op)
		must(t, err)
		wantResult(t, l, "k", 7)
	})
}

func TestMessageAfterACrashIsTrue(t *testing.T) {
	_, err := recall[int](t, openCopy(t, fixture), "create queue jobs")
	wantErr(t, err, waiter.ErrOutcomeUnknown, `an earlier run ended while "create queue jobs" was under way`, "no call was made")
	if strings.Contains(err.Error(), "returned") {
		t.Errorf("no call returned, yet: %v", err)
	}
}
