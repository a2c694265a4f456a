// Package wire carries what an httpretry.Guard sees to the wait whose callback made
// the request.
//
// As with net/http/httptrace, one typed value travels in the context: waiter puts a
// [Log] there for the life of one callback, a Guard adds each request to it, and
// waiter reads the [Evidence] when the callback has ended.
package wire

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/settle/settle/internal/errclass"
)

// A Role is what repeating a callback, or a request, would do.
type Role uint8

// The roles. A request's is at most its callback's.
const (
	Poll       Role = iota // nothing; the callback is Until's
	Read                   // nothing
	Idempotent             // the same change again
	OneTime                // a second change
)

// A Fate is how far a request has come.
type Fate uint8

// The fates.
const (
	InFlight Fate = iota + 1
	Unsent        // it never got a connection; with a Final answer, it never will
	Lost          // it got one, and then no reply or a broken one
	Answered
)

// An Outcome is what became of a request.
type Outcome struct {
	Address string // as errclass.Address gives it
	Fate    Fate
	Answer  errclass.Answer
	Resent  bool // the transport beneath sent it twice, so the answer may not be to the first
}

// InDoubt reports whether a change with this outcome may or may not have been applied.
func (o Outcome) InDoubt() bool {
	return o.Fate == Lost || o.Answer.Kind == errclass.Fault || o.Resent && o.Answer.Kind != errclass.Accepted
}

// A Log is the requests of one callback.
type Log struct {
	role   Role
	parent *Log // of the callback that this one's wait runs in, if any

	mu         sync.Mutex
	ended      bool
	last       *Request // nil if the latest was refused or an inner wait's
	lastChange *Request
	applied    int               // changes that are in flight, accepted or in doubt
	doubt      string            // what left a one-time request in doubt
	refused    map[string]string // why a request must not be sent again, by its ID
	pollAfter  time.Duration
}

type logKey struct{}

// Begin returns the context and the Log for a callback.
func Begin(ctx context.Context, role Role) (context.Context, *Log) {
	l := &Log{role: role, parent: From(ctx)}
	return context.WithValue(ctx, logKey{}, l), l
}

// End says that the callback has returned.
func (l *Log) End() { l.locked(func() { l.ended = true }) }

// From returns the Log of the innermost running callback that ctx comes from, or nil.
func From(ctx context.Context) *Log {
	l, _ := ctx.Value(logKey{}).(*Log)
	return l.nearest(func(*Log) bool { return true })
}

// nearest returns l or the first Log around it that is running and passes test.
func (l *Log) nearest(test func(*Log) bool) *Log {
	for ; l != nil; l = l.parent {
		var ended bool
		if l.locked(func() { ended = l.ended }); !ended && test(l) {
			return l
		}
	}
	return nil
}

func (l *Log) locked(f func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f()
}

// Role returns the role of l's callback.
func (l *Log) Role() Role { return l.role }

// PollAfter sets the next sleep of the nearest Until. The Log may be nil.
func (l *Log) PollAfter(d time.Duration) {
	if until := l.nearest(func(l *Log) bool { return l.role == Poll }); until != nil && d > 0 {
		until.locked(func() { until.pollAfter = d })
	}
}

// AddInnerChange counts what an inner wait has changed for the nearest Call, with
// the doubt that it has left, if any. The Log may be nil.
func (l *Log) AddInnerChange(doubt string) {
	if call := l.nearest(func(l *Log) bool { return l.role > Read }); call != nil {
		call.locked(func() {
			if call.applied++; call.role == OneTime && call.doubt == "" {
				call.doubt = doubt
			}
		})
	}
}

// A Request is one entry of a [Log].
type Request struct {
	log     *Log
	role    Role
	outcome Outcome // guarded by the log's mutex
}

func (r *Request) mayHaveApplied() bool {
	o := r.outcome
	return r.role > Read && (o.Fate == InFlight || o.InDoubt() || o.Answer.Kind == errclass.Accepted)
}

// Next says that another request is under way, so that none before it is the last,
// in this callback or those around it. The Log may be nil.
func (l *Log) Next() {
	for ; l != nil; l = l.parent {
		l.locked(func() { l.last = nil })
	}
}

// RefuseResend makes Start refuse a one-time request with that ID.
func (l *Log) RefuseResend(id, why string) {
	l.locked(func() {
		if l.refused == nil {
			l.refused = make(map[string]string)
		}
		l.refused[id] = why
	})
}

// Start adds a request that is about to be sent; id may be empty. If it is one-time,
// and another is in doubt in this callback or one around it, Start instead returns
// that doubt.
func (l *Log) Start(role Role, id string) (r *Request, doubt string) {
	l.Next()
	inDoubt := func(l *Log) bool {
		l.locked(func() { doubt = cmp.Or(l.doubt, l.refused[id]) })
		return doubt != ""
	}
	if role == OneTime && l.nearest(inDoubt) != nil {
		return nil, doubt
	}
	r = &Request{log: l, role: role, outcome: Outcome{Fate: InFlight}}
	l.locked(func() {
		if l.last = r; role > Read {
			l.lastChange = r
			l.applied++
		}
	})
	return r, ""
}

// Finish records r's outcome, and what to say of it if that is in doubt. It is
// called again if the body of an accepted request breaks.
func (r *Request) Finish(o Outcome, doubt string) {
	l := r.log
	l.locked(func() {
		if l.last != r && l.role > Read {
			l.last = nil // Requests overlap, so an error may speak for any of them.
		}
		counted := r.mayHaveApplied()
		if r.outcome = o; counted && !r.mayHaveApplied() {
			l.applied--
		}
		if r.role == OneTime && o.InDoubt() && l.doubt == "" {
			l.doubt = doubt
		}
	})
}

// Evidence is what a [Log] shows. With no Guard it is all zero, but for PollAfter.
type Evidence struct {
	Last, LastChange Outcome

	Applied        bool   // some change may have been applied
	AppliedEarlier bool   // one that was not the last request
	Doubt          string // what left a one-time request in doubt

	PollAfter time.Duration
}

// Evidence returns what l shows so far.
func (l *Log) Evidence() Evidence {
	l.mu.Lock()
	defer l.mu.Unlock()
	e := Evidence{Applied: l.applied > 0, Doubt: l.doubt, PollAfter: l.pollAfter}
	earlier := l.applied
	if l.last != nil {
		// No error can speak for a request that has not ended, or that was sent twice.
		if e.Last = l.last.outcome; l.last.mayHaveApplied() && e.Last.Fate != InFlight && !e.Last.Resent {
			earlier--
		}
	}
	if l.lastChange != nil {
		e.LastChange = l.lastChange.outcome
	}
	e.AppliedEarlier = earlier > 0
	return e
}
