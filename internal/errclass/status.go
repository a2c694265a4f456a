package errclass

import (
	"net/http"
	"regexp"
	"strings"
	"time"
)

// A Kind is what an HTTP answer means.
type Kind uint8

// The kinds.
const (
	NoAnswer   Kind = iota
	Accepted        // a change may well have been applied
	Final           // it was not applied, and would fail again
	Refused         // it was not applied, and may be repeated
	Throttling      // the same, because the client is too fast
	Fault           // a passing failure, before or after the server acted
)

// An Answer is what a server said to one request.
type Answer struct {
	Status int
	Kind   Kind
	Delay  Delay
}

// NewAnswer is the table of statuses. The header may be nil. With throttlingCode,
// the body or the client's error holds one.
func NewAnswer(status int, h http.Header, throttlingCode bool) Answer {
	a := Answer{Status: status, Kind: Final}
	switch {
	case status < 400:
		a.Kind = Accepted
	case status == 429, status == 403 && rateLimited(h), throttlingCode && (status < 500 || status == 503):
		a.Kind = Throttling
	case status == 408, status == 425:
		a.Kind = Refused
	case status == 499, status/100 == 5 && status != 501 && status != 505:
		a.Kind = Fault
	}
	a.Delay = a.delayIn(h, time.Now())
	return a
}

// Repeatable reports whether asking again may help.
func (a Answer) Repeatable() bool { return a.Kind >= Refused }

// NotFound reports whether the resource is not there.
func (a Answer) NotFound() bool { return a.Kind == Final && (a.Status == 404 || a.Status == 410) }

// Obscures reports whether the answer hides whether the resource is there.
func (a Answer) Obscures() bool {
	return a.Kind == Fault || a.Kind == Throttling || a.Status == 401 || a.Status == 403
}

// Overruled returns a as a user's marks would have it, with the given header. Only
// NotApplied or Throttled takes the doubt out of a fault.
func (a Answer) Overruled(marks Marks, h http.Header) Answer {
	switch {
	case marks.Has(Ambiguous):
		a.Kind = Fault
	case marks.Has(Throttled):
		a.Kind = Throttling
	case a.Kind == Fault && !marks.Has(NotApplied):
	case marks.Has(Retryable) && a.Kind != Throttling:
		a.Kind = Refused
	case marks.Has(NotApplied) && a.Kind == Fault:
		a.Kind = Refused
	case marks.Has(NotApplied) && a.Kind == Accepted, marks.Has(NotFound):
		a.Kind = Final
	}
	a.Delay = a.delayIn(h, time.Now()).Max(marks.Delay)
	return a
}

func rateLimited(h http.Header) bool {
	return h.Get("Retry-After") != "" ||
		strings.TrimSpace(h.Get("RateLimit-Remaining")) == "0" || strings.TrimSpace(h.Get("X-RateLimit-Remaining")) == "0"
}

// throttlingCodes are those of AWS, Alibaba Cloud and Tencent Cloud. The last two
// add a dot and the name of the limit. Codes that may mean a full quota are left out.
const throttlingCodes = `(?:BandwidthLimitExceeded|EC2ThrottledException|PriorRequestNotComplete|` +
	`ProvisionedThroughputExceededException|RequestLimitExceeded|RequestThrottled(?:Exception)?|SlowDown|` +
	`Throttl(?:ing|ingException|edException)|TooManyRequests(?:Exception)?)(?:\.[\w.]+)?`

var (
	throttlingCode = regexp.MustCompile(`^` + throttlingCodes + `$`)

	// A code counts only where codes stand, since a message may quote anything.
	throttlingBody = regexp.MustCompile(
		`(?:^\s*|(?i:<(?:Error)?Code>\s*|"(?:__type|error|(?:error_?)?code)"\s*:\s*"(?:[\w.]+#)?))` + throttlingCodes + `(?:\s*<|"|\s*$)`)
)

// ThrottlingCodeIn reports whether the body of an error response holds a throttling code.
func ThrottlingCodeIn(body []byte) bool { return throttlingBody.Match(body) }
