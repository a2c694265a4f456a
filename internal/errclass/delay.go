package errclass

import (
	"math"
	"net/http"
	"regexp"
	"strings"
	"time"
)

const (
	// LongestRetryAfter is the most that is waited because a server asks. More is
	// likelier a timestamp sent by mistake, and would hang a wait with no deadline.
	LongestRetryAfter = 24 * time.Hour

	// LongestHint caps the headers that are less of a promise than Retry-After.
	LongestHint = time.Minute
)

// A Delay is how long to wait before the next call.
type Delay struct {
	AtLeast time.Duration // binding: if it passes the deadline, the wait ends
	Hint    time.Duration // what a server asked for, which alone never ends a wait
}

// Max returns the Delay that satisfies both.
func (d Delay) Max(other Delay) Delay {
	return Delay{max(d.AtLeast, other.AtLeast), max(d.Hint, other.Hint)}
}

// Absurd reports whether a server asked for more than [LongestRetryAfter].
func (d Delay) Absurd() bool { return d.Hint > LongestRetryAfter }

func (a Answer) delayIn(h http.Header, now time.Time) Delay {
	after := RetryAfter(h, now)
	switch {
	case a.Kind == Throttling && after == 0:
		return Delay{Hint: min(rateLimitReset(h, now), LongestHint)}
	case a.Kind == Throttling && a.Status == http.StatusForbidden:
		return Delay{Hint: min(after, LongestHint)}
	}
	return Delay{AtLeast: after, Hint: after}
}

// RetryAfter returns how long a response with header h, received at now, asks
// its client to wait. It is zero if there is no hint that makes sense.
func RetryAfter(h http.Header, now time.Time) time.Duration {
	// A server that sends milliseconds too has rounded them for Retry-After.
	for _, name := range []string{"Retry-After-Ms", "X-Ms-Retry-After-Ms"} {
		if d, ok := parseAmount(h.Get(name), "ms"); ok {
			return d
		}
	}
	value := strings.TrimSpace(h.Get("Retry-After"))
	if d, ok := parseAmount(value, "s"); ok || value == "" {
		return d
	}
	at, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	return until(at, h, now)
}

// rateLimitReset returns the time until a rate limit's window ends. Servers give
// seconds or a Unix time, and no window lasts as long as the time since 1970.
func rateLimitReset(h http.Header, now time.Time) time.Duration {
	for _, name := range []string{"RateLimit-Reset", "X-RateLimit-Reset"} {
		switch d, ok := parseAmount(h.Get(name), "s"); {
		case ok && d > 365*24*time.Hour:
			return until(time.Unix(0, int64(d)), h, now)
		case ok:
			return d
		}
	}
	return 0
}

// until returns the time until at, on the server's clock, which need not agree with ours.
func until(at time.Time, h http.Header, now time.Time) time.Duration {
	if sent, err := http.ParseTime(h.Get("Date")); err == nil {
		now = sent
	}
	return max(at.Sub(now), 0)
}

var amount = regexp.MustCompile(`^[0-9]+(\.[0-9]+)?$`)

func parseAmount(value, unit string) (time.Duration, bool) {
	if value = strings.TrimSpace(value); !amount.MatchString(value) {
		return 0, false
	}
	d, err := time.ParseDuration(value + unit)
	if err != nil { // it is well formed, so too large
		return math.MaxInt64, true
	}
	return d, true
}
