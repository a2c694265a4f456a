package httpretry

import (
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/settle/settle/waiter"
)

// longestHint is the most that a Transport waits because it is asked to. More is
// likelier a timestamp sent by mistake, and would hang a request with no deadline.
const longestHint = 24 * time.Hour

// retryAfter returns how long a response with header h, received at now, asks
// its client to wait. It is zero if there is no hint that makes sense.
func retryAfter(h http.Header, now time.Time) time.Duration {
	// A server that sends milliseconds too has rounded them for Retry-After.
	for _, name := range []string{"Retry-After-Ms", "X-Ms-Retry-After-Ms"} {
		if d, ok := parseAmount(h.Get(name), "ms"); ok {
			return d
		}
	}
	value := h.Get("Retry-After")
	if d, ok := parseAmount(value, "s"); ok {
		return d
	}
	at, err := http.ParseTime(strings.TrimSpace(value))
	if err != nil {
		return 0
	}
	// The date is on the server's clock, which need not agree with ours.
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
		return waiter.Forever, true
	}
	return d, true
}
