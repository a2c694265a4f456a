package parity_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	sdkretry "github.com/hashicorp/terraform-plugin-sdk/v2/helper/retry"
)

// A run is a scenario and what the SDK made of it.
type run struct {
	scenario
	trace
}

// quirks are the endings and oddities that the agreeing scenarios must include.
// Each is recognised from the SDK's trace, so retry has no say in it.
var quirks = []struct {
	name  string
	shows func(run) bool
}{
	{"the target is reached", func(r run) bool { return r.reached() && r.Value != nil }},
	{"the resource is gone", func(r run) bool { return r.reached() && r.Value == nil }},
	{"success inside the grace", func(r run) bool { return r.reached() && r.inGrace() }},
	{"a call ends in the last nanosecond of the grace", func(r run) bool { return r.Returned == r.limit()+grace-1 }},
	{"a typed nil counts as found", func(r run) bool { return r.reached() && r.Value == (*resource)(nil) }},
	{"a target is seen several times", func(r run) bool { return r.reached() && r.Value != nil && r.needed() > 1 && len(r.Calls) > 1 }},
	{"an absence is seen several times", func(r run) bool { return r.reached() && r.Value == nil && r.needed() > 1 }},
	{"a target listed twice counts twice", func(r run) bool { return r.reached() && len(r.Calls) < r.needed() }},
	{"a miss does not reset the count of targets", func(r run) bool {
		return r.reached() && r.Value != nil && r.needed() > 1 && len(r.Calls) > 1 && r.answer(len(r.Calls)-2).Result == nil
	}},
	{"a state is both target and pending", func(r run) bool {
		return r.passed(func(a answer) bool { return r.isTarget(a) && slices.Contains(r.Conf.Pending, a.State) })
	}},
	{"empty Pending accepts any state", func(r run) bool {
		return r.passed(func(a answer) bool { return a.Result != nil && a.State == "odd" })
	}},
	{"a negative count of targets is never met", func(r run) bool { return r.needed() < 0 && r.passed(r.isTarget) }},
	{"Refresh's error comes with its value", func(r run) bool { return !r.Retry && r.ownError() && r.Value != nil }},
	{"an unexpected state comes with its value", func(r run) bool { return is[*sdkretry.UnexpectedStateError](r.Err) && r.Value != nil }},
	{"not found, after the default 20 checks", func(r run) bool { return !r.Retry && r.misses() == 21 }},
	{"not found, after NotFoundChecks", func(r run) bool { return r.misses() > 0 && r.Conf.NotFoundChecks > 0 }},
	{"not found at once, with negative NotFoundChecks", func(r run) bool { return r.misses() == 1 }},

	{"timeout during Delay", func(r run) bool { return r.timedOut() && len(r.Calls) == 0 }},
	{"timeout that is not positive", func(r run) bool { return r.timedOut() && r.Conf.Timeout <= 0 }},
	{"timeout during a sleep", func(r run) bool { return r.timedOut() && len(r.Calls) > 0 && !r.inGrace() }},
	{"timeout during a call", func(r run) bool { return r.timedOut() && r.inGrace() && errors.Unwrap(r.Err) == nil }},
	{"timeout 1ns after a call starts", func(r run) bool { return len(r.Calls) > 0 && r.Conf.Timeout == r.lastCall().Start+1 }},
	{"timeout 1ns before a call ends", func(r run) bool { return len(r.Calls) > 0 && r.Conf.Timeout == r.lastCall().End-1 }},
	{"timeout wraps Refresh's error", func(r run) bool { return r.timedOut() && slices.Contains(callbackErrors, errors.Unwrap(r.Err)) }},
	{"timeout wraps an unexpected state", func(r run) bool { return is[*sdkretry.UnexpectedStateError](errors.Unwrap(r.Err)) }},
	{"timeout wraps not found", func(r run) bool { return is[*sdkretry.NotFoundError](errors.Unwrap(r.Err)) }},
	{"timeout just before the context ends", func(r run) bool { return r.timedOut() && r.contextEnds() && r.EndsAt-r.Conf.Timeout < tick }},
	{"cancelled during a sleep", func(r run) bool { return r.contextEnded() && errors.Is(r.Err, context.Canceled) && !r.ownError() }},

	{"sleeps stop doubling at 10s", func(r run) bool { return r.slept("6.4s") && r.slept("10s") }},
	{"MinTimeout above 10s does not hold", func(r run) bool { return r.Conf.MinTimeout > 10*time.Second && r.slept("10s") }},
	{"PollInterval overrides MinTimeout", func(r run) bool {
		return r.Conf.MinTimeout > r.Conf.PollInterval && r.slept(r.Conf.PollInterval.String())
	}},
	{"PollInterval just under 180s holds", func(r run) bool { return r.slept("2m59.95s") }},
	{"PollInterval of 180s is ignored", func(r run) bool { return r.Conf.PollInterval == 180*time.Second && r.slept("200ms") }},

	{"Retry succeeds after errors", func(r run) bool { return r.Retry && r.Err == nil && len(r.Calls) > 1 }},
	{"Retry succeeds inside the grace", func(r run) bool { return r.Retry && r.Err == nil && r.inGrace() }},
	{"Retry quits", func(r run) bool { return r.Retry && r.ownError() && r.last().Verdict == quit }},
	{"Retry prefers the last error to a timeout", func(r run) bool { return r.Retry && r.ownError() && r.Returned == r.Conf.Timeout }},
	{"Retry prefers the last error to a cancellation", func(r run) bool { return r.ownError() && r.contextEnded() && r.Context == cancelled }},
	{"Retry prefers the last error to a deadline", func(r run) bool { return r.ownError() && r.contextEnded() && r.Context == expiring }},
	{"Retry times out without an error to prefer", func(r run) bool { return r.Retry && r.timedOut() }},
	{"Retry takes an empty final error for not found", func(r run) bool { return r.Retry && r.misses() > 0 }},
	{"RetryableError(nil) is a bug", func(r run) bool { return r.says("empty retryable error") }},
	{"NonRetryableError(nil) is a bug", func(r run) bool { return r.says("empty non-retryable error") }},
}

// limit returns when the timeout passes or the context ends, whichever is first.
func (s scenario) limit() time.Duration {
	if s.contextEnds() {
		return min(s.Conf.Timeout, s.EndsAt)
	}
	return s.Conf.Timeout
}

func (s scenario) needed() int { return s.Conf.ContinuousTargetOccurence }

func (s scenario) isTarget(a answer) bool {
	return a.Result != nil && slices.Contains(s.Conf.Target, a.State)
}

// last returns the last call's answer, or the zero value if there was no call.
func (r run) last() answer {
	if len(r.Calls) == 0 {
		return answer{}
	}
	return r.answer(len(r.Calls) - 1)
}

// lastCall is like last, for the call's times.
func (r run) lastCall() span {
	if len(r.Calls) == 0 {
		return span{}
	}
	return r.Calls[len(r.Calls)-1]
}

// passed reports whether the wait went on after an answer of some kind.
func (r run) passed(kind func(answer) bool) bool {
	return len(r.Calls) > 1 && slices.ContainsFunc(r.Script[:min(len(r.Calls)-1, len(r.Script))], kind)
}

func (r run) reached() bool      { return !r.Retry && r.Err == nil }
func (r run) timedOut() bool     { return is[*sdkretry.TimeoutError](r.Err) }
func (r run) inGrace() bool      { return len(r.Calls) > 0 && r.lastCall().End > r.Conf.Timeout }
func (r run) contextEnded() bool { return r.contextEnds() && r.Returned == r.EndsAt }
func (r run) interrupted() bool  { return r.contextEnds() && r.lastCall().End > r.EndsAt }
func (r run) ownError() bool     { return r.Err != nil && same(r.Err, r.last().Err) }

func (r run) says(text string) bool { return r.Err != nil && strings.Contains(r.Err.Error(), text) }

func (r run) misses() int {
	if e, ok := r.Err.(*sdkretry.NotFoundError); ok { //nolint:errorlint // not one inside a timeout
		return e.Retries
	}
	return 0
}

func (r run) slept(d string) bool {
	text := "Waiting " + d + " before"
	return slices.ContainsFunc(r.Log, func(l logLine) bool { return strings.Contains(l.Text, text) })
}
