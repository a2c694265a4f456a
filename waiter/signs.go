package waiter

import "time"

// signs are what a callback's error says about its call.
//
// They come from one walk over the error's tree. [errors.Is] and [errors.As]
// cannot do it: they would look inside an inner wait's error, and could not tell
// which part of a joined error a mark covers.
type signs struct {
	retryable bool          // marked so
	after     time.Duration // the longest RetryAfter
	absent    bool          // the resource is not there
	doubtful  bool          // the reply was lost, so the call may have been applied
	suspect   bool          // it may have been applied too, but a read would fail again
	unvouched bool          // some part is not marked NotApplied
	unsent    bool          // some part shows that no request went out
	inner     bool          // an inner wait's error, with no mark that asks for a repeat
	unknown   bool          // an inner wait ended in doubt
	running   []*Error      // inner waits that left a call running
}

// inDoubt reports whether a change that failed this way may have been applied.
func (s signs) inDoubt(interrupted bool) bool {
	return s.doubtful || s.suspect || interrupted && s.unvouched
}

// missing reports whether a read that failed this way saw that the resource is
// not there. An interruption that the callback marked NotFound saw nothing.
func (s signs) missing(interrupted bool) bool {
	return s.absent && (!interrupted || !s.doubtful)
}

//nolint:errorlint // this is the walk that errors.As would do
func signsOf(err error) signs {
	switch e := err.(type) {
	case nil:
		return signs{}
	case *marked:
		return e.apply(signsOf(e.err))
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

	s := signsBelow(err)
	switch {
	case s.inner: // a wrapper's Is method may be looking inside the inner error
	case is(err, ErrOutcomeUnknown):
		s = s.with(innerSigns(ErrOutcomeUnknown))
	case is(err, ErrTimeout): // package retry's timeout
		return signs{running: s.running, unknown: s.unknown}.with(innerSigns(ErrTimeout))
	case is(err, ErrNotFound):
		s.absent = true
	}
	// A wrapper's methods often echo the error beneath it, which may be a failed
	// dial or be marked NotApplied.
	maybeSent := s.unvouched && !s.unsent
	s.doubtful = s.doubtful || isLost(err) || maybeSent && soundsLost(err)
	s.suspect = s.suspect || maybeSent && isSuspect(err)
	return s
}

// signsBelow returns the signs of the errors that err wraps.
func signsBelow(err error) signs {
	var parts []error
	switch e := err.(type) { //nolint:errorlint // one step of the walk
	case interface{ WrappedErrors() []error }: // go-multierror, whose Unwrap hides the marks
		parts = e.WrappedErrors()
	case interface{ Unwrap() []error }:
		parts = e.Unwrap()
	case interface{ Unwrap() error }:
		parts = []error{e.Unwrap()}
	case interface{ OrigErr() error }: // version 1 of the AWS SDK
		parts = []error{e.OrigErr()}
	}
	s, leaf := signs{}, true
	for _, part := range parts {
		if part != nil {
			s, leaf = s.with(signsOf(part)), false
		}
	}
	s.unvouched = s.unvouched || leaf
	return s
}

func innerSigns(reason error) signs {
	return signs{
		inner:     true,
		doubtful:  true,
		unvouched: true,
		absent:    is(reason, ErrNotFound),
		unknown:   is(reason, ErrOutcomeUnknown),
	}
}

// apply returns the signs of m, given those of the error that it wraps.
func (m *marked) apply(s signs) signs {
	switch m.kind {
	case retryable:
		s.retryable, s.after, s.inner = true, max(s.after, m.after), false
	case notFound:
		s.absent, s.inner = true, false
	case ambiguous:
		s.doubtful, s.absent, s.inner = true, false, false
	case notApplied:
		s.doubtful, s.suspect, s.unvouched, s.unknown = false, false, false, false
	}
	return s
}

// with returns the signs of two errors side by side. "Not found" beside a lost
// reply proves nothing: the resource may have been in the part that was lost.
func (s signs) with(t signs) signs {
	blind := s.doubtful && !s.absent || t.doubtful && !t.absent
	return signs{
		retryable: s.retryable || t.retryable,
		after:     max(s.after, t.after),
		absent:    (s.absent || t.absent) && !blind,
		doubtful:  s.doubtful || t.doubtful,
		suspect:   s.suspect || t.suspect,
		unvouched: s.unvouched || t.unvouched,
		unsent:    s.unsent || t.unsent,
		inner:     s.inner || t.inner,
		unknown:   s.unknown || t.unknown,
		running:   append(s.running, t.running...),
	}
}

// is is [errors.Is] for err alone, without what it wraps.
func is(err, target error) bool {
	e, ok := err.(interface{ Is(error) bool })
	return err == target || ok && e.Is(target) //nolint:errorlint // see above
}
