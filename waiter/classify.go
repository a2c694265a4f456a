package waiter

import (
	"cmp"
	"context"

	"github.com/settle/settle/internal/errclass"
	"github.com/settle/settle/internal/errdetail"
	"github.com/settle/settle/internal/supervise"
	"github.com/settle/settle/internal/wire"
)

// A classifier finds the class of one call's error, in one walk over its tree.
// [errors.Is] and [errors.As] cannot do that: they would look inside an inner wait's
// error, and could not tell which part of a joined error a mark covers.
type classifier struct {
	// cause is why the call's context had ended, if it had. Clients return that as
	// their error, and under an errgroup its marks speak of another call.
	cause error

	seen    wire.Evidence
	visited int
}

// mostToQuote is how many errors may lie beneath one whose text is read. A
// wrapper's text repeats theirs, so reading every one would take quadratic time.
const mostToQuote = 16

// unreadable is the class of an error that cannot be read to its end. It counts as
// an inner wait's, so that neither Mark nor RetryIf is given it.
var unreadable = errorClass{effect: maybeApplied, repeat: innerWait, presence: obscured, innerWaits: 1}

// classify returns the class of an error that no attempt has just returned.
func classify(err error) errorClass { return classifier{}.classify(err) }

func (cl classifier) classify(err error) errorClass {
	if err == nil {
		return errorClass{}
	}
	return cl.chain(err)
}

// classifyMarked returns the class of err as mark leaves it, and that error. The
// mark may be nil.
func (cl classifier) classifyMarked(err error, mark func(error) error) (errorClass, error) {
	own := cl.classify(err)
	if mark == nil || own.innerWaits > 0 {
		return own, err
	}
	marked := mark(err)
	if marked == nil {
		return own, err
	}
	c := cl.classify(marked)

	// What err shows is kept unless mark may lift it and does. An error put in err's
	// place lifts nothing, and a mark on a joined error may be meant for one part.
	var kept errorClass
	switch {
	case own.effect == ambiguous:
		kept = own
	case c.effect != notApplied:
		kept.effect = own.effect
	}
	errclass.Walk(err, func(err error) bool {
		parts := errclass.Parts(err)
		for _, part := range parts {
			if len(parts) > 1 && part != nil && len(errclass.Parts(part)) < 2 {
				kept.merge(cl.classify(cmp.Or(mark(part), part)))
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

// chain returns the class of an error that is the whole, one part of a joined error,
// or what a mark covers. Each of those can tell of one reply.
func (cl *classifier) chain(err error) errorClass {
	c := cl.link(err)
	if c.innerWaits > 0 {
		return c
	}
	r := errclass.ReplyIn(err, cl.cause)
	if last := cl.seen.Last.Answer; r.Status != 0 && r.Status == last.Status && last.Kind >= errclass.Refused && r.Kind != errclass.Throttling {
		r.Kind = last.Kind // the Guard has seen the body too
	}
	if r.MayHideSuccess() && c.effect != notApplied {
		c.effect = max(c.effect, maybeApplied)
	}
	if r.Obscures() {
		c.addTrouble(troubleOf(r.Answer))
	}
	if r.Repeatable() { // nobody has vouched for this header, so it is only a hint
		c.delay.Hint = max(c.delay.Hint, min(r.Delay.Hint, errclass.LongestHint))
	}
	c.throttlingCode = c.throttlingCode || r.ThrottlingCode
	return c
}

// link returns the class of err and what it wraps, but for the reply in its chain.
//
//nolint:errorlint // this is the walk that errors.As would do
func (cl *classifier) link(err error) (c errorClass) {
	if cl.visited++; cl.visited > errclass.MaxParts || errclass.IsNilPointer(err) || err == supervise.ErrGoexit {
		return unreadable
	}
	defer func() {
		if recover() != nil {
			c.merge(unreadable)
		}
	}()
	if cl.excuses(err) {
		return errorClass{effect: cutShort}
	}
	if errclass.Same(err, cl.cause) {
		return errorClass{effect: ambiguous, presence: obscured}
	}
	switch e := err.(type) {
	case *errclass.Marked:
		c = cl.chain(e.Err)
		c.addMark(e)
		return c
	case errclass.Inconclusive:
		if c = cl.chain(e.Inconclusive()); c.presence&absent != 0 {
			c.effect, c.presence = max(c.effect, replyLost), obscured
		}
		return c
	case *Error:
		if c = innerClass(e.Reason); e.Running {
			c.running = []*Error{e}
		} else if errdetail.Of(e).Subject == errdetail.TransportRead {
			c.trouble = fault
		}
		return c
	}
	if errclass.NeverSent(err) {
		if c.effect = neverSent; errclass.FailedDial(err) {
			c.addTrouble(fault)
		}
		return c
	}

	before, parts := cl.visited, errclass.Parts(err)
	for _, part := range parts {
		switch {
		case part == nil || cl.visited > errclass.MaxParts:
		case len(parts) == 1:
			c = cl.link(part)
		default:
			c.merge(cl.chain(part))
		}
	}
	if cl.visited == before {
		c.effect = noEvidence
	}
	if cl.visited <= errclass.MaxParts {
		c.addReason(err)
		cl.addSigns(&c, err, cl.visited-before <= mostToQuote)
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
	case c.presence&absent == 0 && errclass.Is(err, ErrNotFound):
		c.presence = absent
	}
}

// addSigns adds what err itself shows about the request. Its text is read only with quote.
func (cl *classifier) addSigns(c *errorClass, err error, quote bool) {
	// A wrapper's methods often echo the error beneath it, which may be a failed
	// dial or be marked NotApplied.
	ask := quote && (c.effect == noEvidence || c.effect >= maybeApplied)
	flattened := ""
	if quote && c.effect == noEvidence {
		flattened = err.Error()
	}
	switch {
	case errclass.TellsOfUnknownOutcome(flattened):
		c.merge(innerClass(ErrOutcomeUnknown))
	case errclass.Lost(err) || ask && errclass.SaysLost(err):
		c.effect = max(c.effect, replyLost)
		if c.innerWaits == 0 {
			c.addTrouble(fault)
		}
	case c.effect == noEvidence && cl.sawRefusal() && errclass.FromClient(err):
		c.effect = neverSent // a retryer inside the Client has given up
	case ask && errclass.MayHideSuccess(err), errclass.TellsOfSentChange(flattened) && !cl.neverConnected():
		c.effect = max(c.effect, maybeApplied)
	}
}

// neverConnected reports whether the call was interrupted, and a Guard saw that its
// change had not got a connection.
func (cl *classifier) neverConnected() bool {
	return cl.cause != nil && cl.seen.LastChange.Fate == wire.Unsent
}

// sawRefusal reports whether a Guard saw the call end with a change that was not applied.
func (cl *classifier) sawRefusal() bool {
	return cl.seen.Last.Fate != 0 && cl.seen.Last == cl.seen.LastChange && !cl.seen.Applied
}

// excuses reports whether err only tells of an interruption that came too early to matter.
func (cl *classifier) excuses(err error) bool {
	if !cl.neverConnected() {
		return false
	}
	if e, ok := err.(*Error); ok && !errclass.Same(err, cl.cause) { //nolint:errorlint // this error alone
		return errclass.Is(e.Reason, ErrTimeout) || errclass.Is(e.Reason, context.Canceled)
	}
	return errclass.Same(err, cl.cause) || errclass.Same(err, context.Canceled) || errclass.Same(err, context.DeadlineExceeded)
}
