package retry

import (
	"cmp"
	"slices"
	"time"
)

// A sighting is what one call of Refresh saw.
type sighting struct {
	result any
	state  string
}

// A tally decides, by the SDK's rules, what the sightings of one wait mean and
// how long to sleep between them. It reads no clock.
type tally struct {
	conf         *StateChangeConf
	hits, misses int
	sleep        time.Duration
}

// count enters s, and reports whether it reaches the target or fails the wait.
func (t *tally) count(s sighting) (reached bool, err error) {
	switch {
	case t.awaitsAbsence(s):
		return t.hit(), nil
	case s.result == nil:
		if t.misses++; t.misses > cmp.Or(t.conf.NotFoundChecks, 20) {
			return false, &NotFoundError{Retries: t.misses}
		}
		return false, nil
	}

	t.misses = 0
	for _, target := range t.conf.Target { // a state listed twice counts twice
		if s.state == target && t.hit() {
			return true, nil
		}
	}
	switch {
	case slices.Contains(t.conf.Pending, s.state): // even if it is a target too
		t.hits = 0
	case len(t.conf.Pending) > 0 && !slices.Contains(t.conf.Target, s.state):
		return false, &UnexpectedStateError{State: s.state, ExpectedState: t.conf.Target}
	}
	return false, nil
}

// awaitsAbsence reports whether s is the absence that an empty Target waits for.
func (t *tally) awaitsAbsence(s sighting) bool { return s.result == nil && len(t.conf.Target) == 0 }

func (t *tally) hit() (enough bool) {
	t.hits++
	return t.hits == cmp.Or(t.conf.ContinuousTargetOccurence, 1)
}

// pace sets the sleep that follows s. It reports false if the last one is simply
// kept, which the SDK does, without a log line, while it confirms an absence.
func (t *tally) pace(s sighting) bool {
	const first, ceiling, longestPoll = 100 * time.Millisecond, 10 * time.Second, 180 * time.Second

	t.sleep = cmp.Or(t.sleep, first)
	if t.awaitsAbsence(s) {
		return false
	}
	if t.hits == 0 {
		t.sleep *= 2
	}
	switch poll := t.conf.PollInterval; {
	case 0 < poll && poll < longestPoll:
		t.sleep = poll
	case t.sleep < t.conf.MinTimeout:
		t.sleep = t.conf.MinTimeout
	default: // so a MinTimeout above the ceiling does not hold
		t.sleep = min(t.sleep, ceiling)
	}
	return true
}
