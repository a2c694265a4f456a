package waiter

import (
	"cmp"
	"time"

	"github.com/settle/settle/internal/errclass"
	"github.com/settle/settle/internal/supervise"
)

// An errorClass is what a callback's error says about its call.
//
// It comes from one walk over the error's tree. [errors.Is] and [errors.As] cannot
// do that: they would look inside an inner wait's error, and could not tell which
// part of a joined error a mark covers.
type errorClass struct {
	effect   effect
	repeat   repeat
	presence presence
	after    time.Duration // the longest RetryAfter

	innerWaits  int
	innerDoubts int      // inner waits that ended with an unknown outcome
	running     []*Error // those of them that left a call running
}

// An effect is what may have become of the call. Of two, the greater holds.
type effect uint8

const (
	notApplied   effect = iota // every part is marked so
	noEvidence                 // which counts as "not applied" unless the call was interrupted
	neverSent                  // the same, and some part shows that no request went out
	maybeApplied               // but a read would only fail again
	replyLost
	ambiguous // like replyLost, but Policy.Mark cannot lift it
)

// A repeat says whether the call is to be made again. Of two, the greater holds.
type repeat uint8

const (
	unmarked repeat = iota // up to the evidence and Policy.RetryIf
	retryable
	innerWait // an inner wait has given up, and no mark asks for another
)

// A presence is what the error's parts say about the resource. It is a set.
type presence uint8

const (
	absent   presence = 1 << iota // one part saw that it is not there
	obscured                      // another could not see, and the resource may have been there
)

// inDoubt reports whether a change that failed this way may have been applied.
func (c *errorClass) inDoubt(interrupted bool) bool {
	return c.effect >= maybeApplied || interrupted && c.effect != notApplied
}

// missing reports whether a read that failed this way saw that the resource is
// not there. An interruption that the callback marked NotFound saw nothing.
func (c *errorClass) missing(interrupted bool) bool {
	return c.presence == absent && (!interrupted || c.effect < replyLost)
}

// merge adds the class of an error that is joined to c's.
func (c *errorClass) merge(other errorClass) {
	c.effect = max(c.effect, other.effect)
	c.repeat = max(c.repeat, other.repeat)
	c.presence |= other.presence
	c.after = max(c.after, other.after)
	c.innerWaits += other.innerWaits
	c.innerDoubts += other.innerDoubts
	c.running = append(c.running, other.running...)
}

// A classifier reads the error of one call.
type classifier struct {
	// cause is why the call's context had ended, if it had. Clients return that as
	// their error, and under an errgroup its marks speak of another call.
	cause error

	visited int
}

// mostToQuote is how many errors may lie beneath one whose text is read. A
// wrapper's text repeats theirs, so reading every one would take quadratic time.
const mostToQuote = 16

// unreadable is the class of an error that cannot be read to its end. It counts as
// an inner wait's, so that neither Mark nor RetryIf is given it.
var unreadable = errorClass{effect: maybeApplied, repeat: innerWait, presence: obscured, innerWaits: 1}

func classify(err, cause error) errorClass {
	if err == nil {
		return errorClass{}
	}
	return (&classifier{cause: cause}).classify(err)
}

//nolint:errorlint // this is the walk that errors.As would do
func (cl *classifier) classify(err error) (c errorClass) {
	if cl.visited++; cl.visited > errclass.MaxParts || errclass.IsNilPointer(err) || err == supervise.ErrGoexit {
		return unreadable
	}
	defer func() {
		if recover() != nil {
			c.merge(unreadable)
		}
	}()
	if errclass.Same(err, cl.cause) {
		return errorClass{effect: ambiguous, presence: obscured}
	}
	switch e := err.(type) {
	case *errclass.Marked:
		c = cl.classify(e.Err)
		c.addMark(e)
		return c
	case errclass.Inconclusive:
		if c = cl.classify(e.Inconclusive()); c.presence&absent != 0 {
			c.effect, c.presence = max(c.effect, replyLost), obscured
		}
		return c
	case *Error:
		if c = innerClass(e.Reason); e.Running {
			c.running = []*Error{e}
		}
		return c
	}
	if errclass.NeverSent(err) {
		return errorClass{effect: neverSent}
	}

	before := cl.visited
	for _, part := range errclass.Parts(err) {
		if part != nil && cl.visited <= errclass.MaxParts {
			c.merge(cl.classify(part))
		}
	}
	if cl.visited == before {
		c.effect = noEvidence
	}
	if cl.visited <= errclass.MaxParts {
		c.addReason(err)
		c.addEvidence(err, cl.visited-before <= mostToQuote)
	}
	return c
}

// innerClass returns the class of an inner wait's error, of which only the reason counts.
func innerClass(reason error) errorClass {
	c := errorClass{effect: replyLost, repeat: innerWait, presence: obscured, innerWaits: 1}
	switch {
	case errclass.Is(reason, ErrNotFound):
		c.presence = absent
	case errclass.Is(reason, ErrOutcomeUnknown):
		c.innerDoubts = 1
	}
	return c
}

// addMark turns the class of the error inside m into that of m.
func (c *errorClass) addMark(m *errclass.Marked) {
	if c.repeat == innerWait && m.Mark != errclass.NotApplied {
		c.repeat = unmarked
	}
	switch m.Mark {
	case errclass.Retryable:
		c.repeat, c.after = retryable, max(c.after, m.After)
	case errclass.NotFound:
		c.presence = absent
	case errclass.Ambiguous:
		c.effect, c.presence = ambiguous, obscured
	case errclass.NotApplied:
		c.effect, c.innerDoubts = notApplied, 0
	}
}

// addReason adds what follows if err itself matches one of this package's errors.
func (c *errorClass) addReason(err error) {
	switch {
	case errclass.Is(err, ErrTimeout): // package retry's timeout, whose LastError does not count
		timeout := innerClass(ErrTimeout)
		timeout.innerDoubts, timeout.running = c.innerDoubts, c.running
		*c = timeout
	case c.repeat == innerWait: // a wrapper's Is method may be looking inside the inner error
	case c.innerDoubts == 0 && errclass.Is(err, ErrOutcomeUnknown):
		c.merge(innerClass(ErrOutcomeUnknown))
	case errclass.Is(err, ErrNotFound):
		c.presence = absent
	}
}

// addEvidence adds what err itself shows about the request.
func (c *errorClass) addEvidence(err error, quote bool) {
	// A wrapper's methods often echo the error beneath it, which may be a failed
	// dial or be marked NotApplied.
	ask := quote && c.effect != notApplied && c.effect != neverSent
	switch {
	case errclass.Lost(err) || ask && errclass.SaysLost(err):
		c.effect = max(c.effect, replyLost)
		if c.presence != absent {
			c.presence |= obscured
		}
	case ask && errclass.MayHideSuccess(err):
		c.effect = max(c.effect, maybeApplied)
	}
}

// classifyWith returns the class of err as mark leaves it, and that error. The mark may be nil.
func classifyWith(mark func(error) error, err, cause error) (errorClass, error) {
	own := classify(err, cause)
	if err == nil || mark == nil || own.innerWaits > 0 {
		return own, err
	}
	marked := mark(err)
	if marked == nil {
		return own, err
	}
	c := classify(marked, cause)

	// Only NotApplied lifts a doubt: an error put in err's place may just have lost
	// the evidence. And mark may have spoken for one part of a joined error.
	kept := own
	if c.effect == notApplied && own.effect != ambiguous {
		kept.effect = notApplied
	}
	if own.effect != ambiguous {
		kept.presence = 0
	}
	errclass.Walk(err, func(err error) bool {
		parts := errclass.Parts(err)
		for _, part := range parts {
			if len(parts) > 1 && part != nil && len(errclass.Parts(part)) < 2 {
				kept.merge(classify(cmp.Or(mark(part), part), cause))
			}
		}
		return true
	})
	if doubt := min(own.effect, kept.effect); doubt >= maybeApplied {
		c.effect = max(c.effect, doubt)
	}
	c.presence |= own.presence & kept.presence & obscured
	return c, marked
}
