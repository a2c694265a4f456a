package retry

import (
	"cmp"
	"slices"
	"time"
)

// A refreshResult is what one call of Refresh saw.
type refreshResult struct {
	result any
	state  string
}

// A stateCounter decides, by the SDK's rules, what the results of one wait mean and
// how long to sleep between them. It reads no clock.
type stateCounter struct {
	conf         *StateChangeConf
	hits, misses int
	sleep        time.Duration
}

// count adds s, and reports whether it reaches the target or fails the wait.
func (c *stateCounter) count(s refreshResult) (reached bool, err error) {
	switch {
	case c.awaitsAbsence(s):
		return c.hit(), nil
	case s.result == nil:
		if c.misses++; c.misses > cmp.Or(c.conf.NotFoundChecks, 20) {
			return false, &NotFoundError{Retries: c.misses}
		}
		return false, nil
	}

	c.misses = 0
	for _, target := range c.conf.Target { // a state listed twice counts twice
		if s.state == target && c.hit() {
			return true, nil
		}
	}
	switch {
	case slices.Contains(c.conf.Pending, s.state): // even if it is a target too
		c.hits = 0
	case len(c.conf.Pending) > 0 && !slices.Contains(c.conf.Target, s.state):
		return false, &UnexpectedStateError{State: s.state, ExpectedState: c.conf.Target}
	}
	return false, nil
}

// awaitsAbsence reports whether s is the absence that an empty Target waits for.
func (c *stateCounter) awaitsAbsence(s refreshResult) bool {
	return s.result == nil && len(c.conf.Target) == 0
}

func (c *stateCounter) hit() (enough bool) {
	c.hits++
	return c.hits == cmp.Or(c.conf.ContinuousTargetOccurence, 1)
}

// nextSleep sets the sleep that follows s. It reports false if the last one is simply
// kept, which the SDK does, without a log line, while it confirms an absence.
func (c *stateCounter) nextSleep(s refreshResult) bool {
	const first, ceiling, longestPoll = 100 * time.Millisecond, 10 * time.Second, 180 * time.Second

	c.sleep = cmp.Or(c.sleep, first)
	if c.awaitsAbsence(s) {
		return false
	}
	if c.hits == 0 {
		c.sleep *= 2
	}
	switch poll := c.conf.PollInterval; {
	case 0 < poll && poll < longestPoll:
		c.sleep = poll
	case c.sleep < c.conf.MinTimeout:
		c.sleep = c.conf.MinTimeout
	default: // so a MinTimeout above the ceiling does not hold
		c.sleep = min(c.sleep, ceiling)
	}
	return true
}
