package waiter

import (
	"fmt"
	"time"

	"github.com/settle/settle/internal/errdetail"
	"github.com/settle/settle/internal/supervise"
	"github.com/settle/settle/internal/wire"
)

// A onceStrategy decides when a change may be sent, and when to look for it instead.
type onceStrategy[T any] struct {
	*progress[T]
	op Op[T]

	callErr error // the last Call's
	final   bool  // it is a clean failure that will not go away

	resendFrom   time.Duration // a miss that starts then or later clears the doubt
	tokenExpires time.Duration // when the Op stops being idempotent
}

// first decides the first step. It takes the wait's clock to be at zero.
func (s *onceStrategy[T]) first() decision {
	d := s.op.Resume
	if d == nil {
		return decision{step: stepCall}
	}
	var ended time.Duration
	if !d.Ended.IsZero() {
		ended = time.Until(d.Ended)
	}
	s.callErr = d.Err
	s.openDoubt(-max(time.Since(d.Started), 0), ended)
	s.doubt = doubtResumed
	return s.afterFailure(s.op.Find == nil && s.idempotentAt(0))
}

// openDoubt records a Call that may have been applied.
func (s *onceStrategy[T]) openDoubt(started, ended time.Duration) {
	s.doubt, s.final = doubtOpen, false
	s.resendFrom = supervise.Add(ended, s.op.ResendAfter)
	if s.op.IdempotentFor > 0 {
		s.tokenExpires = min(s.tokenExpires, supervise.Add(started, s.op.IdempotentFor))
	}
}

func (s *onceStrategy[T]) idempotentAt(now time.Duration) bool {
	return s.op.Idempotent && now < s.tokenExpires
}

// maySend reports whether a Call that starts now can make no duplicate.
func (s *onceStrategy[T]) maySend(now time.Duration) bool {
	return !s.unresolved() || s.idempotentAt(now)
}

// unresolved reports whether there is a doubtful Call that Find has not ruled out.
func (s *onceStrategy[T]) unresolved() bool { return s.doubt == doubtOpen || s.doubt == doubtResumed }

func (s *onceStrategy[T]) next(a *attempt[T]) decision {
	switch {
	case a.Err == nil:
		s.last, s.doubt = &a.Value, noDoubt
		return decision{step: endSuccess}
	case a.step == stepFind:
		return s.afterFind(a)
	}

	s.last, s.callErr = &a.Value, a.Err
	if a.class.inDoubt(a.Interrupted()) {
		s.openDoubt(a.started, a.Returned)
	} else {
		s.final = !a.Interrupted() && !a.retryable(&s.policy)
	}
	if s.doubt == doubtCleared {
		s.doubt = doubtRenewed
	}
	repeat := s.idempotentAt(a.Returned) && a.class.repeat != innerWait &&
		(a.class.effect != accepted || a.Interrupted() || a.retryable(&s.policy))
	return s.afterFailure(repeat)
}

func (s *onceStrategy[T]) afterFind(a *attempt[T]) decision {
	if !a.class.missing(a.Interrupted()) {
		s.lastErr = s.callErrAnd("looking for its effect", a.Err)
		if a.class.repeat == innerWait && !a.Interrupted() {
			return decision{step: endError, reason: ErrOutcomeUnknown, because: "the search for its effect failed"}
		}
		return decision{step: stepFind}
	}

	// An idempotent Call that has gone over to Find could not be repeated, so only
	// the first miss of a resumed wait leads back to it.
	repeat := s.doubt == doubtResumed && s.idempotentAt(a.Returned)
	s.doubt = doubtOpen
	if s.op.ResendAfter > 0 && a.started >= s.resendFrom {
		s.doubt = doubtCleared
	}
	return s.afterFailure(repeat)
}

// afterFailure decides the step after a Call that failed or a Find that missed.
// An unresolved Call is sent again only if repeat is true.
func (s *onceStrategy[T]) afterFailure(repeat bool) decision {
	s.lastErr = s.callErr
	again := !s.final && (repeat || !s.unresolved())
	switch {
	case s.inDoubt() && s.op.Find != nil && (!again || s.attemptsExhausted(stepCall)):
		return decision{step: stepFind}
	case again:
		return decision{step: stepCall}
	case s.inDoubt():
		return decision{step: endError, reason: ErrOutcomeUnknown}
	}
	return decision{step: endRawError}
}

// afterRefusal decides how the wait ends when BeforeCall has failed.
func (s *onceStrategy[T]) afterRefusal(err error) decision {
	if !s.inDoubt() {
		s.lastErr = err
		return decision{step: endRawError}
	}
	s.lastErr = s.callErrAnd("preparing to repeat it", err)
	return decision{step: endError, reason: ErrOutcomeUnknown, because: "the call could not be repeated"}
}

// callErrAnd returns the last Call's error, if any, together with a later one.
func (s *onceStrategy[T]) callErrAnd(doing string, err error) error {
	if s.callErr == nil {
		return fmt.Errorf("%s: %w", doing, err)
	}
	return fmt.Errorf("%w; %s: %w", s.callErr, doing, err)
}

func (s *onceStrategy[T]) role(step step, now time.Duration) wire.Role {
	switch {
	case step == stepFind:
		return wire.Read
	case s.idempotentAt(now):
		return wire.Idempotent
	}
	return wire.OneTime
}

func (s *onceStrategy[T]) describe(e *Error, _ bool) {
	d := errdetail.Of(e)
	d.Awaited = "the change to succeed"
	if s.op.Resume != nil && s.calls == 0 {
		d.Subject = errdetail.EarlierChange
	}
	if d.Because == "" && s.op.Idempotent && !s.idempotentAt(e.Elapsed) {
		d.Because = fmt.Sprintf("it is safe to repeat for only %v", s.op.IdempotentFor)
	}
}
