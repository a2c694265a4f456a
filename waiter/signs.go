package waiter

import (
	"reflect"
	"time"

	"github.com/settle/settle/internal/carry"
)

// signs are what a callback's error says about its call.
//
// They come from one walk over the error's tree. [errors.Is] and [errors.As]
// cannot do it: they would look inside an inner wait's error, and could not tell
// which part of a joined error a mark covers.
type signs struct {
	retryable bool          // marked so
	after     time.Duration // the longest RetryAfter
	absent    bool          // the resource is not there

	lost      bool // the reply was lost, so the call may have been applied
	suspect   bool // it may have been applied too, but a read would fail again
	unvouched bool // some part is not marked NotApplied
	unsent    bool // some part shows that no request went out

	bareInner   bool     // an inner wait's error, with no mark that asks for a repeat
	innerDoubts int      // inner waits that ended with an unknown outcome
	running     []*Error // those of them that left a call running
}

// mayHaveApplied reports whether a change that failed this way is in doubt.
func (s signs) mayHaveApplied(interrupted bool) bool {
	return s.lost || s.suspect || interrupted && s.unvouched
}

// missing reports whether a read that failed this way saw that the resource is
// not there. An interruption that the callback marked NotFound saw nothing.
func (s signs) missing(interrupted bool) bool {
	return s.absent && (!interrupted || !s.lost)
}

// signsOf returns the signs of err, from a call whose context had ended with the
// given cause, if any. Clients return that cause as their error, and under an
// errgroup it is another call's, whose marks say nothing about this one.
//
//nolint:errorlint // this is the walk that errors.As would do
func signsOf(err, cause error) signs {
	if cause != nil && same(err, cause) {
		return signs{lost: true, unvouched: true}
	}
	switch e := err.(type) {
	case nil:
		return signs{}
	case *marked:
		return e.apply(signsOf(e.err, cause))
	case carry.Inconclusive:
		s := signsOf(e.Inconclusive(), cause)
		s.absent, s.lost = false, s.lost || s.absent
		return s
	case *Error:
		s := innerSigns(e.Reason)
		if e.Running {
			s.running = []*Error{e}
		}
		return s
	}
	if neverSent(err) {
		return signs{unvouched: true, unsent: true}
	}

	s := signsBelow(err, cause)
	switch {
	case is(err, ErrTimeout): // package retry's timeout
		return signs{running: s.running, innerDoubts: s.innerDoubts}.with(innerSigns(ErrTimeout))
	case s.bareInner: // a wrapper's Is method may be looking inside the inner error
	case s.innerDoubts == 0 && is(err, ErrOutcomeUnknown):
		s = s.with(innerSigns(ErrOutcomeUnknown))
	case is(err, ErrNotFound):
		s.absent = true
	}
	// A wrapper's methods often echo the error beneath it, which may be a failed
	// dial or be marked NotApplied.
	maybeSent := s.unvouched && !s.unsent
	s.lost = s.lost || isLost(err) || maybeSent && soundsLost(err)
	s.suspect = s.suspect || maybeSent && isSuspect(err)
	return s
}

// signsBelow returns the signs of the errors that err wraps.
func signsBelow(err, cause error) signs {
	var parts []error
	switch e := err.(type) { //nolint:errorlint // one step of the walk
	case interface{ WrappedErrors() []error }: // go-multierror, whose Unwrap hides the marks
		parts = e.WrappedErrors()
	case interface{ Unwrap() []error }:
		parts = e.Unwrap()
	case interface{ Unwrap() error }:
		parts = []error{e.Unwrap()}
	case interface{ OrigErrs() []error }: // version 1 of the AWS SDK, whose OrigErr never ends for a batch
		parts = e.OrigErrs()
	}
	s, leaf := signs{}, true
	for _, part := range parts {
		if part != nil {
			s, leaf = s.with(signsOf(part, cause)), false
		}
	}
	s.unvouched = s.unvouched || leaf
	return s
}

func innerSigns(reason error) signs {
	s := signs{bareInner: true, lost: true, unvouched: true, absent: is(reason, ErrNotFound)}
	if is(reason, ErrOutcomeUnknown) {
		s.innerDoubts = 1
	}
	return s
}

// apply returns the signs of m, given those of the error that it wraps.
func (m *marked) apply(s signs) signs {
	switch m.kind {
	case retryable:
		s.retryable, s.after, s.bareInner = true, max(s.after, m.after), false
	case notFound:
		s.absent, s.bareInner = true, false
	case ambiguous:
		s.lost, s.absent, s.bareInner = true, false, false
	case notApplied:
		s.lost, s.suspect, s.unvouched, s.innerDoubts = false, false, false, 0
	}
	return s
}

// with returns the signs of two errors side by side. "Not found" beside a lost
// reply proves nothing: the resource may have been in the part that was lost.
func (s signs) with(t signs) signs {
	blind := s.lost && !s.absent || t.lost && !t.absent
	return signs{
		retryable:   s.retryable || t.retryable,
		after:       max(s.after, t.after),
		absent:      (s.absent || t.absent) && !blind,
		lost:        s.lost || t.lost,
		suspect:     s.suspect || t.suspect,
		unvouched:   s.unvouched || t.unvouched,
		unsent:      s.unsent || t.unsent,
		bareInner:   s.bareInner || t.bareInner,
		innerDoubts: s.innerDoubts + t.innerDoubts,
		running:     append(s.running, t.running...),
	}
}

// is is [errors.Is] for err alone, without what it wraps.
func is(err, target error) bool {
	e, ok := err.(interface{ Is(error) bool })
	return err == target || ok && e.Is(target) //nolint:errorlint // see above
}

// same is a == b, except that it goes by type where == would panic.
func same(a, b error) bool {
	return reflect.TypeOf(a) == reflect.TypeOf(b) && (!reflect.ValueOf(b).Comparable() || a == b) //nolint:errorlint // identity
}
