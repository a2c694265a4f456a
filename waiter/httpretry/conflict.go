package httpretry

import (
	"time"

	"github.com/settle/settle/waiter"
)

// conflictLasts is how long a 409 is repeated.
const conflictLasts = 30 * time.Second

// A conflict is a run of 409s after an idempotent change in doubt. A server answers
// so while it is still at work on the first request with the same key.
type conflict struct{ began time.Time }

// goesOn notes a 409, and reports whether to repeat the request.
func (c *conflict) goesOn() bool {
	if c.began.IsZero() {
		c.began = time.Now()
	}
	return time.Since(c.began) < conflictLasts
}

// pace returns the Backoff of p, with no sleep past the end of a conflict.
func (c *conflict) pace(p waiter.Policy) waiter.Backoff {
	backoff := p.Backoff
	if backoff == nil {
		backoff = waiter.Exponential(250*time.Millisecond, 10*time.Second).Jitter(0.2) // waiter's default
	}
	return func(attempt int, elapsed time.Duration) time.Duration {
		d, lasted := backoff(attempt, elapsed), time.Since(c.began)
		if c.began.IsZero() || lasted >= conflictLasts {
			return d
		}
		if p.Backoff == nil && p.Timeout == 0 { // that would use up a few attempts in two seconds
			d = max(4*time.Second, 4*lasted)
		}
		return min(d, conflictLasts-lasted)
	}
}
