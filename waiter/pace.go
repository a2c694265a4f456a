package waiter

import (
	"time"

	"github.com/settle/settle/internal/supervise"
)

// lastLookMargin is the time that a last look gets beyond what its calls have
// needed, for a late timer or a slower reply.
const lastLookMargin = 100 * time.Millisecond

// A pace decides when the calls of one wait start. It reads no clock.
type pace struct {
	backoff Backoff
	attempt int           // what the backoff was last given
	elapsed time.Duration // likewise
	slowest time.Duration // of the calls so far, Find's aside
	latest  time.Duration // how long the latest of them took
	looked  bool          // a sleep has been cut short
}

// next returns when the call that v asks for should start, or [Forever] if
// none should before the deadline.
func (p *pace) next(v verdict, now, deadline time.Duration) time.Duration {
	if v.step != confirm || p.attempt == 0 {
		p.attempt, p.elapsed = p.attempt+1, now
	}
	earliest := supervise.Add(now, supervise.Capped(v.after))
	at := max(earliest, supervise.Add(now, supervise.Capped(p.backoff(p.attempt, p.elapsed))))

	if v.step == look && deadline != Forever {
		if last := max(earliest, p.lastLook(now, deadline)); last < at {
			at, p.looked = last, true
		}
	}
	if !p.fits(v.step, at, deadline) {
		return Forever
	}
	return at
}

// lastLook returns the latest start that leaves a read time to finish, or
// [Forever] if no sleep should be cut short.
func (p *pace) lastLook(now, deadline time.Duration) time.Duration {
	if slack := deadline - now - p.slowest; slack > 0 && !p.looked {
		return now + slack - min(p.slowest/2+lastLookMargin, slack/2)
	}
	// One slow call, long ago, must not leave the end of the wait unwatched.
	if slack := deadline - now - p.latest - p.latest/2; slack > 2*lastLookMargin {
		return now + slack - lastLookMargin
	}
	return Forever
}

// fits reports whether a call may start at the given time. A change that would
// be interrupted is worse than none, since it would end in doubt.
func (p *pace) fits(s step, at, deadline time.Duration) bool {
	return at < deadline && (s != send || deadline-at >= p.slowest)
}
