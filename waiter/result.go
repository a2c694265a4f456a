package waiter

import (
	"cmp"
	"fmt"
	"sync"
	"time"

	"github.com/settle/settle/internal/carry"
)

// result returns what a wait that ends with v gives its caller.
func (w *wait[T]) result(v verdict) (T, error) {
	if v.step == succeed {
		return w.value, nil
	}
	if v.step != reject && v.because == "" {
		v.because = w.interruption()
	}
	causes := w.limit.Causes()
	if w.refusal != nil {
		causes = append(causes, w.refusal)
	}
	if v.step != leave {
		return w.value, w.failure(v, causes, w.limit.Now())
	}

	e := w.newError(v, nil, w.limit.Now())
	e.Reason, e.Running = ErrOutcomeUnknown, true
	notes := carry.NotesOf(e)
	if w.runner.Left() {
		notes.Because += fmt.Sprintf(" and no answer came in %v more", w.policy.Grace)
	}
	late := *w // outlives the caller's stack
	notes.Running = &carry.Late[T]{
		Running: w.runner,
		Judge:   sync.OnceValues(func() (T, error) { return late.judgeLate(v, causes) }),
	}
	return w.value, e
}

func (w *wait[T]) failure(v verdict, causes []error, now time.Duration) error {
	if v.step == reject {
		return w.lastErr
	}
	return w.newError(v, causes, now)
}

func (w *wait[T]) newError(v verdict, causes []error, now time.Duration) *Error {
	e := &Error{
		Reason:    v.reason,
		LastState: w.state,
		LastErr:   w.lastErr,
		Attempts:  w.calls + w.finds,
		Elapsed:   now,
	}
	notes := carry.NotesOf(e)
	notes.Because, notes.Causes = v.because, causes
	w.judge.describe(notes, now)
	if w.inDoubt {
		e.Reason, notes.ReadOnly = ErrOutcomeUnknown, false
	}
	return e
}

// leaving returns the verdict for a call that is still running. Its reason is
// the one that the wait would have had if the call had failed in time.
func (w *wait[T]) leaving() verdict {
	v := verdict{reason: ErrTimeout}
	if w.limit.Reached() {
		v = w.expired()
	}
	v.step = leave
	return v
}

// interruption says which limit cut the latest call short, if one did.
func (w *wait[T]) interruption() string {
	switch {
	case w.limit.Reached():
		return w.limit.Explain()
	case w.runner.Left() || w.answer.Interrupted:
		return fmt.Sprintf("the %v timeout for one attempt passed", w.policy.AttemptTimeout)
	}
	return ""
}

// keepInnerDoubt records an answer in which an inner wait left a call running.
// However that call ends, the rest of this wait's callback never ran.
func (w *wait[T]) keepInnerDoubt() {
	w.lastErr, w.inDoubt = w.answer.Err, true
	if w.answer.step == send {
		w.value = w.answer.Value
	}
}

// judgeLate ends a wait that left with the given verdict, now that nothing of
// it is running.
func (w *wait[T]) judgeLate(left verdict, causes []error) (T, error) {
	if p := w.collect(); p != nil {
		return w.value, p
	}
	v := left
	if len(w.answer.running) > 0 {
		w.keepInnerDoubt()
	} else if late := w.weigh(); late.step == succeed {
		return w.value, nil
	} else if late.step.ends() {
		late.because = cmp.Or(late.because, left.because)
		v = late
	}
	return w.value, w.failure(v, causes, w.answer.Returned)
}
