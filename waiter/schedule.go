package waiter

import (
	"time"

	"github.com/settle/settle/internal/errclass"
	"github.com/settle/settle/internal/supervise"
)

// lastLookMargin is the time that a last look gets beyond what its calls have
// needed, for a late timer or a slower reply.
const lastLookMargin = 100 * time.Millisecond

// A schedule decides when the calls of one wait start. It reads no clock.
type schedule struct {
	backoff  Backoff
	attempt  int           // what the backoff was last given
	elapsed  time.Duration // likewise
	slowest  time.Duration // of the calls so far, Find's aside
	latest   time.Duration // how long the latest of them took
	cutShort bool          // a sleep has been, for a last look
}

func (s *schedule) addCall(took time.Duration) { s.latest, s.slowest = took, max(s.slowest, took) }

// next returns when the call for the given step should start, or [Forever] if
// none should before the deadline. A pollAfter above zero replaces the backoff.
func (s *schedule) next(step step, delay errclass.Delay, pollAfter, now, deadline time.Duration) time.Duration {
	if step != stepConfirm || s.attempt == 0 {
		s.attempt, s.elapsed = s.attempt+1, now
	}
	sleep := pollAfter
	if sleep <= 0 {
		sleep = s.backoff(s.attempt, s.elapsed)
	}
	// A hint must not use up the wait, so one that would is cut to half of what is left.
	hint := supervise.Capped(delay.Hint)
	if !s.fits(step, supervise.Add(now, hint), deadline) {
		hint = (deadline - now - s.slowest) / 2
	}
	earliest := supervise.Add(now, supervise.Capped(delay.AtLeast))
	at := max(earliest, supervise.Add(now, max(hint, supervise.Capped(sleep))))

	if step == stepRead && deadline != Forever {
		if last := max(earliest, s.lastLook(now, deadline)); last < at {
			at, s.cutShort = last, true
		}
	}
	if !s.fits(step, at, deadline) {
		return Forever
	}
	return at
}

// lastLook returns the latest start that leaves a read time to finish, or
// [Forever] if no sleep should be cut short.
func (s *schedule) lastLook(now, deadline time.Duration) time.Duration {
	if slack := deadline - now - s.slowest; slack > 0 && !s.cutShort {
		return now + slack - min(s.slowest/2+lastLookMargin, slack/2)
	}
	// One slow call, long ago, must not leave the end of the wait unwatched.
	if slack := deadline - now - s.latest - s.latest/2; slack > 2*lastLookMargin {
		return now + slack - lastLookMargin
	}
	return Forever
}

// fits reports whether a call may start at the given time. A change that would
// be interrupted is worse than none, since it would end in doubt.
func (s *schedule) fits(step step, at, deadline time.Duration) bool {
	return at < deadline && (step != stepCall || deadline-at >= s.slowest)
}
