package waiter

import (
	"context"
	"fmt"
	"time"

	"github.com/settle/settle/internal/errdetail"
	"github.com/settle/settle/internal/wire"
)

// Until calls refresh until the state that it returns meets goal, and returns
// the value that came with that state, or the zero value for a resource that is
// gone. It blocks until then, or until the limit and at most [Policy].Grace more.
//
// Beside any error it returns the last value that it saw. It treats refresh's
// errors as [Get] does, except that a Failed state returned together with an
// error gives [ErrFailedState], with that error as LastErr.
//
// Once refresh has returned a state or "not found", Until also outlasts faults,
// throttling, failed dials and look-ups, and an httpretry.Transport that has given
// up, for five minutes in a row. Then it returns the last of those errors.
func Until[T any, S ~string](ctx context.Context, p Policy, goal Goal[S], refresh func(context.Context) (T, S, error)) (T, error) {
	if refresh == nil {
		return fail[T](invalid("Until's refresh is nil"))
	}
	if err := goal.check(); err != nil {
		return fail[T](err)
	}
	w := newWait(p, pollBackoff, func(ctx context.Context) (reply[T], error) {
		value, state, err := refresh(ctx)
		return reply[T]{value, string(state)}, err
	})
	w.strategy = &untilStrategy[T, S]{progress: &w.progress, goal: goal, staleUntil: goal.IgnoreTargetFor, absentSince: Forever, outageSince: Forever}
	return w.run(ctx, decision{step: stepRead})
}

// PollAfter replaces the next sleep of [Until] with d, as a server may ask in
// Retry-After. Call it with the context of Until's callback. There is no jitter, but
// the last look before the limit still applies, and a longer [RetryAfter] outranks it.
//
// It acts on the nearest Until, and elsewhere does nothing. The last call wins, and
// a d that is not positive is ignored.
func PollAfter(ctx context.Context, d time.Duration) { wire.From(ctx).PollAfter(d) }

// longestOutage is how long Until outlasts trouble that nothing marks as retryable.
const longestOutage = 5 * time.Minute

type untilStrategy[T any, S ~string] struct {
	*progress[T]
	goal Goal[S]

	streak      int           // targets seen in a row
	staleUntil  time.Duration // a target does not count in a call that starts earlier
	absentSince time.Duration // Forever unless the resource was missing when last looked at
	outageSince time.Duration // Forever unless that trouble is going on

	history stateHistory // only for messages
}

func (s *untilStrategy[T, S]) next(a *attempt[T]) decision {
	if a.class.trouble == noTrouble {
		s.outageSince = Forever
	}
	switch state := S(a.Value.state); {
	case a.Err == nil, state != "" && s.goal.kindOf(state) == failed:
		return s.afterState(a)
	case a.class.missing(a.Interrupted()):
		return s.afterAbsence(a)
	}
	s.streak = 0
	s.history.addFailure(a.Value.state, a.Interrupted(), a.Returned)
	next := s.afterFailedRead(a)

	// An error on the first poll is more likely a wrong address than an outage.
	answered := s.last != nil || s.absentSince != Forever
	if next.step.isEnd() && answered && a.class.trouble != noTrouble && a.class.innerDoubts == 0 {
		if s.outageSince = min(s.outageSince, a.Returned); a.Returned-s.outageSince < longestOutage {
			return decision{step: stepRead}
		}
	}
	return next
}

func (s *untilStrategy[T, S]) afterState(a *attempt[T]) decision {
	s.history.addState(a.Value.state, a.Returned)
	s.last, s.lastErr, s.absentSince, s.doubt = &a.Value, a.Err, Forever, noDoubt
	if a.class.innerDoubts > 0 {
		s.doubt = doubtOpen
	}

	switch s.goal.kindOf(S(a.Value.state)) {
	case target:
		return s.afterTarget(a)
	case failed:
		return decision{step: endError, reason: ErrFailedState, because: "the resource failed"}
	case unexpected:
		because := "the resource left the expected states, " + anyOf(s.goal.Pending)
		return decision{step: endError, reason: ErrUnexpectedState, because: because}
	}
	s.streak, s.staleUntil = 0, 0
	return decision{step: stepRead}
}

func (s *untilStrategy[T, S]) afterAbsence(a *attempt[T]) decision {
	s.history.addAbsence()
	s.absentSince = min(s.absentSince, a.Returned)
	next := s.afterFailedRead(a)

	if s.goal.Gone && a.class.innerDoubts == 0 {
		if next = s.afterTarget(a); next.step == endSuccess {
			s.last = nil
		}
		return next
	}
	s.streak = 0
	if absentFor := a.Returned - s.absentSince; s.goal.NotFoundFor > 0 && absentFor >= s.goal.NotFoundFor {
		because := fmt.Sprintf("the resource has been missing for %v", rounded(absentFor))
		return decision{step: endError, reason: ErrNotFound, because: because}
	}
	return next
}

func (s *untilStrategy[T, S]) afterTarget(a *attempt[T]) decision {
	if a.started < s.staleUntil {
		return decision{step: stepRead}
	}
	if s.streak++; s.streak < s.goal.Stable {
		return decision{step: stepConfirm}
	}
	return decision{step: endSuccess}
}

func (*untilStrategy[T, S]) role(step, time.Duration) wire.Role { return wire.Poll }

func (s *untilStrategy[T, S]) describe(e *Error, unanswered bool) {
	d, h := errdetail.Of(e), s.history
	d.Awaited, d.Subject, e.LastState = s.goal.awaited(), errdetail.Read, h.state
	if unanswered {
		h.latest = sawNoAnswer
	}
	kind := s.goal.kindOf(S(h.state))
	if kind != failed && kind != unexpected { // which end the wait on first sight
		d.Held = h.held(e.Elapsed)
	}
	switch like, alike := s.goal.sameButForCase(S(h.state)); {
	case alike:
		d.Held += fmt.Sprintf(" (it differs from %q only in letter case)", string(like))
	case s.streak > 0:
		d.Held += fmt.Sprintf(", with %d of the %d sightings needed", s.streak, s.goal.Stable)
	case kind == target && h.latest == sawState && h.lastSeen < s.staleUntil:
		d.Held += fmt.Sprintf(", but counts as stale for the first %v", s.goal.IgnoreTargetFor)
	case kind == unlisted && h.heldThroughout():
		d.Held += " and is in none of the lists of expected states"
	}
}
