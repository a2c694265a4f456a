package waiter

import (
	"github.com/settle/settle/internal/errclass"
)

// An errorClass is what a callback's error says about its call.
type errorClass struct {
	effect   effect
	repeat   repeat
	presence presence
	trouble  trouble
	delay    errclass.Delay

	// What the error says of the request that it is about, which may be a Guard's last.
	status         int // zero if it has none, and -1 if its parts disagree
	throttlingCode bool

	innerWaits  int
	innerDoubts int      // inner waits that ended with an unknown outcome
	running     []*Error // those of them that left a call running
}

// An effect is what may have become of the call. Of two, the greater holds.
type effect uint8

const (
	notApplied   effect = iota // every part is marked so
	cutShort                   // by the limit, before a Guard saw it connect
	noEvidence                 // which counts as "not applied" unless the call was interrupted
	neverSent                  // the same, and some part shows that no request went out
	accepted                   // by a Guard's account; the error shows no reason to try again
	maybeApplied               // but a read would only fail again
	replyLost
	ambiguous // like replyLost, but Policy.Mark cannot lift it
)

// A repeat says whether the call is to be made again. Of two, the greater holds.
type repeat uint8

const (
	unmarked  repeat = iota // up to the evidence and Policy.RetryIf
	readAgain               // the same for a change
	retryable
	innerWait // an inner wait has given up, and no mark asks for another
)

// A presence is what the error's parts say about the resource. It is a set.
type presence uint8

const (
	absent   presence = 1 << iota // one part saw that it is not there
	obscured                      // another could not see, and the resource may have been there
)

// A trouble is a passing condition of the server or the network. Of two, the
// greater holds.
type trouble uint8

const (
	noTrouble trouble = iota
	fault             // or a lost reply, or a failed dial
	throttled
)

// inDoubt reports whether a change that failed this way may have been applied.
func (c *errorClass) inDoubt(interrupted bool) bool {
	return c.effect >= accepted || interrupted && c.effect > cutShort
}

// missing reports whether a read that failed this way saw that the resource is
// not there. An interruption that the callback marked NotFound saw nothing.
func (c *errorClass) missing(interrupted bool) bool {
	return c.presence == absent && (!interrupted || c.effect < replyLost)
}

// merge adds the class of an error that is joined to c's. A throttling code in one
// part does not speak for the whole.
func (c *errorClass) merge(other errorClass) {
	c.effect = max(c.effect, other.effect)
	c.repeat = max(c.repeat, other.repeat)
	c.presence |= other.presence
	c.trouble = max(c.trouble, other.trouble)
	c.delay = c.delay.Max(other.delay)
	c.addStatus(other.status)
	c.innerWaits += other.innerWaits
	c.innerDoubts += other.innerDoubts
	c.running = append(c.running, other.running...)
}

func (c *errorClass) addStatus(status int) {
	switch {
	case c.status == 0:
		c.status = status
	case status != 0 && status != c.status:
		c.status = -1
	}
}

// obscure notes that the call could not see the resource, unless the same error
// says that this means it is not there.
func (c *errorClass) obscure() {
	if c.presence != absent {
		c.presence |= obscured
	}
}

func (c *errorClass) addTrouble(t trouble) {
	c.trouble = max(c.trouble, t)
	c.obscure()
}

// addMark turns the class of the error inside m into that of m.
func (c *errorClass) addMark(m *errclass.Marked) {
	if c.repeat == innerWait && m.Mark != errclass.NotApplied {
		c.repeat = unmarked
	}
	switch c.delay = c.delay.Max(m.Delay); m.Mark {
	case errclass.Retryable:
		c.repeat = retryable
	case errclass.Throttled:
		c.repeat = retryable
		c.addTrouble(throttled)
	case errclass.Busy:
		c.repeat = max(c.repeat, readAgain)
	case errclass.NotFound:
		c.presence = absent
	case errclass.Ambiguous:
		c.effect, c.presence = ambiguous, obscured
	case errclass.NotApplied:
		c.effect, c.innerDoubts = notApplied, 0
	}
}

// troubleOf returns the trouble that an answer shows.
func troubleOf(a errclass.Answer) trouble {
	switch a.Kind {
	case errclass.Throttling:
		return throttled
	case errclass.Fault:
		return fault
	}
	return noTrouble
}
