package waiter

import (
	"context"
	"time"

	"github.com/settle/settle/internal/errdetail"
	"github.com/settle/settle/internal/wire"
)

// Get calls read until it succeeds, and returns its value. It blocks until then,
// or until the limit and at most [Policy].Grace more.
//
// It tries again after an error that is marked [Retryable], [NotFound] or
// [Ambiguous], shows a lost reply, comes from AttemptTimeout, or is a ledger's
// ErrInUse. Under an httpretry.Guard it also does if the last request met a fault or
// was throttled. Any other error is returned as it is. Since read is repeated even when
// it may have reached the server, it must change nothing; for a change, use [Do].
func Get[T any](ctx context.Context, p Policy, read func(context.Context) (T, error)) (T, error) {
	if read == nil {
		return fail[T](invalid("Get's read is nil"))
	}
	w := newWait(p, retryBackoff, stateless(read))
	w.strategy = getStrategy[T]{&w.progress}
	return w.run(ctx, decision{step: stepRead})
}

type getStrategy[T any] struct{ *progress[T] }

func (s getStrategy[T]) next(a *attempt[T]) decision {
	if a.Err != nil {
		return s.afterFailedRead(a)
	}
	s.last = &a.Value
	return decision{step: endSuccess}
}

func (getStrategy[T]) role(step, time.Duration) wire.Role { return wire.Read }

func (getStrategy[T]) describe(e *Error, _ bool) {
	d := errdetail.Of(e)
	d.Awaited, d.Subject = "a successful read", errdetail.Read
}

// afterFailedRead records a read's error, and decides whether to read again.
func (p *progress[T]) afterFailedRead(a *attempt[T]) decision {
	// A read can hide a change in an inner wait, and that doubt must reach the caller.
	innerDoubt := a.class.innerDoubts > 0
	if innerDoubt {
		p.doubt = doubtOpen
	}
	// An interruption says less than anything learnt before it.
	if !a.Interrupted() || innerDoubt || p.lastErr == nil && p.last == nil {
		p.lastErr = a.Err
	}

	// "Not found" is worth another look, unless a lasting error has obscured it.
	notYet := a.class.presence == absent || a.class.presence&absent != 0 && a.class.trouble != noTrouble
	again := a.Interrupted() || notYet || a.class.repeat == readAgain || a.class.effect >= replyLost
	if a.class.repeat == innerWait {
		again = a.Interrupted() && !innerDoubt
	}
	switch {
	case again || a.retryable(&p.policy):
		return decision{step: stepRead}
	case p.inDoubt() && !innerDoubt:
		return decision{step: endError, reason: ErrOutcomeUnknown}
	}
	return decision{step: endRawError}
}
