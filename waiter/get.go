package waiter

import (
	"context"
	"time"

	"github.com/settle/settle/internal/carry"
	"github.com/settle/settle/internal/supervise"
)

// Get calls read until it succeeds, and returns its value. It blocks until then,
// or until the limit and at most [Policy].Grace more.
//
// It tries again after an error that is marked [Retryable], [NotFound] or
// [Ambiguous], shows a lost reply, or comes from AttemptTimeout. Any other error
// is returned as it is. Since read is repeated even when it may have reached the
// server, it must change nothing; for a change, use [Do].
func Get[T any](ctx context.Context, p Policy, read func(context.Context) (T, error)) (T, error) {
	if read == nil {
		return refuse[T](invalid("Get's read is nil"))
	}
	var w wait[T]
	w.policy, w.call, w.judge = p, supervise.Func[T](read), new(getJudge[T])
	return w.run(ctx, retryBackoff, verdict{step: look})
}

type getJudge[T any] struct{ record[T] }

func (j *getJudge[T]) weigh(a answer[T]) verdict {
	if a.Err != nil {
		return j.weighFailedRead(&a)
	}
	j.value = a.Value
	return verdict{step: succeed}
}

func (*getJudge[T]) describe(n *carry.Notes, _ time.Duration) {
	n.Awaited, n.ReadOnly = "a successful read", true
}

// weighFailedRead enters a read's error in the record, and says whether to read again.
func (r *record[T]) weighFailedRead(a *answer[T]) verdict {
	// A read can hide a change in an inner wait, and that doubt must reach the caller.
	doubt := a.innerDoubts > 0
	r.inDoubt = r.inDoubt || doubt

	// An interruption says less than anything learnt before it.
	if !a.Interrupted || doubt || r.lastErr == nil && !r.seen {
		r.lastErr = a.Err
	}
	again := a.Interrupted || a.absent || a.lost
	if a.bareInner {
		again = a.Interrupted && !doubt
	}
	switch {
	case again || a.retries():
		return verdict{step: look, after: a.after}
	case r.inDoubt && !doubt:
		return verdict{step: giveUp, reason: ErrOutcomeUnknown}
	}
	return verdict{step: reject}
}
