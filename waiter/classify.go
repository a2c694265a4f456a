package waiter

import (
	"github.com/settle/settle/internal/errclass"
	"github.com/settle/settle/internal/errdetail"
	"github.com/settle/settle/internal/supervise"
)

// A classifier finds the class of one call's error, in one walk over its tree.
// [errors.Is] and [errors.As] cannot do that: they would look inside an inner wait's
// error, and could not tell which part of a joined error a mark covers.
type classifier struct {
	// cause is why the call's context had ended, if it had. Clients return that as
	// their error, and under an errgroup its marks speak of another call.
	cause error

	mark func(error) error // Policy.Mark

	// What a Guard has seen.
	last   errclass.Answer
	excuse excuse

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

// chain returns the class of an error that is the whole, one part of a joined error,
// or what a mark covers. Each of those can tell of one reply.
func (cl *classifier) chain(err error) errorClass {
	c := cl.link(err)
	if c.innerWaits > 0 {
		return c
	}
	r := errclass.ReplyIn(err, cl.cause)
	if r.Status == cl.last.Status && cl.last.Repeatable() && r.Kind != errclass.Throttling {
		r.Kind = cl.last.Kind // the Guard has seen the body too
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
	c.addStatus(r.Status)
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
	if cl.excuse == neverConnected && isInterruption(err, cl.cause) {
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
		if c, _ = cl.classifyMarked(e.Inconclusive()); c.presence&absent != 0 {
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
	var text string
	if quote {
		text = err.Error()
	}
	own := cl.ownText(err, text, c.effect)

	// A wrapper's methods often echo the error beneath it, which may be a failed
	// dial or be marked NotApplied.
	ask := c.effect == noEvidence || c.effect >= maybeApplied
	switch {
	case errclass.TellsOfUnknownOutcome(own):
		c.merge(innerClass(ErrOutcomeUnknown))
	case errclass.Lost(err) || ask && errclass.SaysLost(err, text):
		c.effect = max(c.effect, replyLost)
		if c.innerWaits == 0 {
			c.addTrouble(fault)
		}
	case c.effect == noEvidence && cl.excuse != noExcuse && errclass.FromClient(err):
		c.effect = neverSent // A retryer inside the Client has given up.
	case ask && errclass.MayHideSuccess(err, text), errclass.TellsOfSentChange(own):
		c.effect = max(c.effect, maybeApplied)
	}
}

// ownText returns the part of err's text that may be a flattened error: not the
// text of its parts, which speak for themselves, nor of the context's cause.
func (cl *classifier) ownText(err error, text string, beneath effect) string {
	if !errclass.TellsOfUnknownOutcome(text) && !errclass.TellsOfSentChange(text) {
		return ""
	}
	text, quotesParts := errclass.Without(text, errclass.Parts(err)...)
	if !quotesParts && beneath != noEvidence {
		return "" // It may have reworded them.
	}
	text, _ = errclass.Without(text, cl.cause)
	return text
}
