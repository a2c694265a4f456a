package createcheck

import (
	"testing"
	"time"
)

// ShortenLimits must not be called by a test that runs in parallel.
func ShortenLimits(t *testing.T, cancel, wait time.Duration) {
	oldCancel, oldWait := cancelAfter, returnIn
	cancelAfter, returnIn = cancel, wait
	t.Cleanup(func() { cancelAfter, returnIn = oldCancel, oldWait })
}

// ShortenHang is for TestMain.
func ShortenHang(d time.Duration) { hangLasts = d }
