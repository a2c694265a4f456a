//go:build go1.25

package ledger_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/settle/settle/waiter"
	"github.com/settle/settle/waiter/ledger"
)

const day = 24 * time.Hour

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
