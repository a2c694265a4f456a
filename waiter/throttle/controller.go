package throttle

import "time"

const (
	// After this many faults or throttles in a row, the Limiter only probes.
	failuresToProbe = 5
	longestProbeGap = 3 * time.Second

	// One absurd Retry-After must not stop a program for good.
	longestHold = time.Hour

	// Timers fire late, which would hold high rates down. So calls may catch up
	// on their schedule by this much.
	catchUp = 10 * time.Millisecond
)

// An outcome is what a call says about the server.
type outcome int

const (
	passed     outcome = iota // the server took the call, even if it answered "not found"
	throttled                 // it refused the call for coming too fast
	faulted                   // it failed, or could not be reached
	unanswered                // the call was interrupted, or an inner wait hides what happened
)

// An answer is the end of one call.
type answer struct {
	outcome    outcome
	at         time.Time
	took       time.Duration
	retryAfter time.Duration
}

// A controller decides when the next call may start: at the rate that its search
// has reached, unless the server has asked for a pause or is down. It reads no clock.
type controller struct {
	search search

	lastStart  time.Time
	lastQueued bool // that call had to wait
	heldUntil  time.Time

	failures     int // in a row
	failingSince time.Time
}

func newController(ceiling float64) controller { return controller{search: newSearch(ceiling)} }

// tryStart starts the call that has been waiting since arrived and returns zero,
// or returns how much longer that call must wait.
func (c *controller) tryStart(arrived, now time.Time) time.Duration {
	due := later(c.lastStart.Add(c.gap()), c.heldUntil)
	if due.After(now) {
		return due.Sub(now)
	}
	c.lastStart = later(later(due, arrived), now.Add(-catchUp))
	c.lastQueued = due.After(arrived)
	return 0
}

// gap returns the time from one start to the next. Probes are half as far apart
// as the trouble is old, so a short one is noticed to be over soon.
func (c *controller) gap() time.Duration {
	gap := c.search.gap()
	if c.failures >= failuresToProbe {
		gap = max(gap, min(c.lastStart.Sub(c.failingSince)/2, longestProbeGap))
	}
	return gap
}

// record learns from an answer. Faults leave the rate alone, so that work goes on
// at full speed after an outage.
func (c *controller) record(a answer) {
	switch a.outcome {
	case passed:
		c.failures = 0
		c.search.passed(a, c.lastQueued)
	case throttled:
		c.fail(a.at)
		c.heldUntil = later(c.heldUntil, a.at.Add(min(a.retryAfter, longestHold)))
		c.search.throttled(a)
	case faulted:
		c.fail(a.at)
	}
}

func (c *controller) fail(at time.Time) {
	if c.failures == 0 {
		c.failingSince = at
	}
	c.failures = min(c.failures+1, failuresToProbe)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
