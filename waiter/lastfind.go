package waiter

import (
	"context"
	"time"

	"github.com/settle/settle/internal/supervise"
)

const (
	// lastFindTimeout bounds the last Find however long Grace is.
	lastFindTimeout = 30 * time.Second

	// unwind is the end of Grace that the last Find gets to return in, after its
	// context has ended, so that one which obeys it is not left running.
	unwind = 100 * time.Millisecond
)

// lastFind gives Find its call after the limit, if there is time and an attempt
// for it. It returns end, unless that call changes how the wait ends.
func (w *wait[T]) lastFind(end verdict) verdict {
	left := w.policy.Grace - w.graceUsed
	toldToWait := w.answer.step == find && w.limit.Now()-w.answer.Returned < w.answer.after
	if left <= 0 || toldToWait || w.policy.spent(w.finds) || w.calls+w.finds == 0 {
		return end
	}
	began := w.limit.Now()
	timeout := min(left-min(unwind, left/10), lastFindTimeout)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(w.limit.Parent()), timeout)
	defer cancel()
	if w.policy.Limiter != nil && w.policy.Limiter.Wait(ctx) != nil {
		return end
	}

	// However soon its context ends, Find has until the end of Grace to return.
	w.answer.started = w.limit.Now()
	if w.policy.AttemptTimeout > 0 {
		timeout = min(timeout, supervise.Add(w.answer.started-began, w.policy.AttemptTimeout))
	}
	grace := left - timeout
	if w.policy.Grace == Forever {
		grace = Forever
	}
	v := w.runCall(ctx, find, grace)
	w.observe(v, Forever)
	if !v.step.ends() {
		return end
	}
	v.because = end.because
	return v
}
