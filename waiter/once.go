package waiter

import (
	"context"
	"fmt"
	"time"

	"github.com/settle/settle/internal/carry"
	"github.com/settle/settle/internal/supervise"
)

// Do makes a change that must take effect at most once. It is [Once] with only
// Call set: it repeats call after a [Retryable] error that leaves no doubt, and
// returns [ErrOutcomeUnknown] as soon as there is one that does.
func Do[T any](ctx context.Context, p Policy, call func(context.Context) (T, error)) (T, error) {
	if call == nil {
		return refuse[T](invalid("Do's call is nil"))
	}
	return Once(ctx, p, Op[T]{Call: call})
}

// An Op is a change, with what [Once] needs to get out of doubt about it.
type Op[T any] struct {
	// Call makes the change.
	Call func(context.Context) (T, error)

	// Idempotent says that repeating Call is harmless, as when it sends a token
	// that the server remembers. A Call in doubt is then simply repeated.
	Idempotent bool

	// Find looks for the effect of this very Call, by a unique name or tag. It
	// returns the result, or [ErrNotFound] if it sees none. It is polled while a
	// Call that cannot be repeated is in doubt, never while Call runs. Its other
	// errors prove nothing, so the polling goes on, unless one is an inner wait's.
	//
	// At the limit Find gets one last call, on a context detached from the
	// cancellation, inside what is left of [Policy].Grace and 30 seconds at most.
	Find func(context.Context) (T, error)

	// ResendAfter is the longest that an applied Call can stay unseen by Find.
	// A miss that starts that long after the doubtful Call returned clears the
	// doubt, and Call is sent again; if it fails too, Find looks again before the
	// wait gives up. Too short a value causes duplicates. Zero never resends.
	ResendAfter time.Duration

	// LetFinish keeps the limit from cancelling a Call in flight until
	// [Policy].Grace ends, so that its reply is not thrown away. A Call that
	// takes all of Grace leaves none for the last Find.
	LetFinish bool
}

func (op *Op[T]) check() error {
	switch {
	case op.Call == nil:
		return invalid("Op.Call is nil")
	case op.ResendAfter < 0:
		return negative("Op.ResendAfter")
	}
	return nil
}

// Once makes a change that must take effect at most once, and returns the value
// of the Call that succeeded or the Find that hit. It blocks until then, or until
// the limit and at most [Policy].Grace more.
//
// It repeats Call after a [Retryable] error that leaves no doubt, and returns any
// other such error as it is. Only a success, a hit by Find, or its miss after
// ResendAfter clears a doubt; a wait that ends with one gives [ErrOutcomeUnknown].
//
// Beside any error Once returns what Call last returned, so that an ID can be saved.
func Once[T any](ctx context.Context, p Policy, op Op[T]) (T, error) {
	if err := op.check(); err != nil {
		return refuse[T](err)
	}
	j := &onceJudge[T]{idempotent: op.Idempotent, canFind: op.Find != nil, resendAfter: op.ResendAfter}
	var w wait[T]
	w.policy, w.call, w.judge = p, supervise.Func[T](op.Call), j
	w.find, w.letFinish = op.Find, op.LetFinish
	if d, ok := p.Limiter.(*carry.Doubt); ok {
		w.policy.Limiter = d.Limiter
		j.doubt, j.everInDoubt, j.doubtSince, j.callErr = true, true, -time.Since(d.Since), d.Err
		return w.run(ctx, retryBackoff, j.decide(true))
	}
	return w.run(ctx, retryBackoff, verdict{step: send})
}

type onceJudge[T any] struct {
	record[T]
	idempotent  bool
	canFind     bool
	resendAfter time.Duration

	callErr error // the last Call's
	final   bool  // callErr is a clean failure that will not go away
	spent   bool  // MaxAttempts allows no further Call

	doubt       bool
	doubtSince  time.Duration // when the last doubtful Call returned
	everInDoubt bool          // there has been a doubt, though it may be cleared

	// recheck is set when a Call fails after a doubt, until Find next misses. An
	// "already exists" from a resent Call means that ResendAfter was too short.
	recheck bool
}

func (j *onceJudge[T]) weigh(a answer[T]) verdict {
	if a.Err == nil {
		j.value = a.Value
		return verdict{step: succeed}
	}
	var v verdict
	if a.step == find {
		v = j.weighFind(&a)
	} else {
		v = j.weighCall(&a)
	}
	v.after = a.after
	return v
}

func (j *onceJudge[T]) weighCall(a *answer[T]) verdict {
	j.value, j.callErr, j.recheck = a.Value, a.Err, j.everInDoubt
	j.spent = a.lastCall
	if a.mayHaveApplied(a.Interrupted) {
		j.doubt, j.everInDoubt, j.doubtSince, j.final = true, true, a.Returned, false
	} else {
		j.final = !a.Interrupted && !a.retries()
	}
	return j.decide(!a.bareInner)
}

func (j *onceJudge[T]) weighFind(a *answer[T]) verdict {
	if a.missing(a.Interrupted) {
		j.recheck = false
		if j.resendAfter > 0 && a.started-j.doubtSince >= j.resendAfter {
			j.doubt = false
		}
		return j.decide(false)
	}
	j.lastErr = fmt.Errorf("%w; looking for its effect: %w", j.callErr, a.Err)
	if a.bareInner && !a.Interrupted {
		return verdict{step: giveUp, reason: ErrOutcomeUnknown, because: "the search for its effect failed"}
	}
	return verdict{step: find}
}

// decide picks the step after a failure. An idempotent Call in doubt is sent
// again only if mayRepeat.
func (j *onceJudge[T]) decide(mayRepeat bool) verdict {
	j.lastErr, j.inDoubt = j.callErr, j.doubt || j.recheck
	again := !j.final && (!j.doubt || j.idempotent && mayRepeat)
	switch {
	case j.inDoubt && j.canFind && (!again || j.spent):
		return verdict{step: find}
	case again:
		return verdict{step: send}
	case j.inDoubt:
		return verdict{step: giveUp, reason: ErrOutcomeUnknown}
	}
	return verdict{step: reject}
}

func (*onceJudge[T]) describe(n *carry.Notes, _ time.Duration) {
	n.Awaited = "the change to succeed"
}
