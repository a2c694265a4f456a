package waiter

import (
	"context"
	"net/url"

	"github.com/settle/settle/internal/errclass"
	"github.com/settle/settle/internal/wire"
)

// This file holds what follows from the requests that an httpretry.Guard has seen.
// Without a Guard, none of it changes anything.

// An excuse is a Guard's reason not to take the vaguest signs in an error for a doubt.
type excuse uint8

const (
	noExcuse       excuse = iota
	refused               // the call ended with a change that was not applied
	neverConnected        // the limit came, and its change had not got a connection
)

// excuseFor returns the excuse for err. A Client's error for another address is of a
// request that the Guard may not have seen.
func excuseFor(err error, seen wire.Evidence, cutByLimit bool) excuse {
	change := seen.LastChange
	elsewhere := func(err error) bool {
		e, ok := err.(*url.Error) //nolint:errorlint // MayHold unwraps
		if !ok {
			return false
		}
		u, err := url.Parse(e.URL)
		return err != nil || errclass.Address(u) != change.Address
	}
	switch {
	case change.Fate == 0 || errclass.MayHold(err, elsewhere):
		return noExcuse
	case change.Fate == wire.Unsent && cutByLimit:
		return neverConnected
	case change == seen.Last && !seen.Applied:
		return refused
	}
	return noExcuse
}

// isInterruption reports whether err only tells that the call's context has ended.
func isInterruption(err, cause error) bool {
	if e, ok := err.(*Error); ok && !errclass.Same(err, cause) { //nolint:errorlint // this error alone
		return errclass.Is(e.Reason, ErrTimeout) || errclass.Is(e.Reason, context.Canceled)
	}
	return errclass.Same(err, cause) || errclass.Same(err, context.Canceled) || errclass.Same(err, context.DeadlineExceeded)
}

// addSeen adds the requests of a callback to the class of its error.
func (c *errorClass) addSeen(seen wire.Evidence, role wire.Role, why excuse) {
	last := seen.Last
	vouchesForLast := (c.effect == notApplied || c.throttlingCode) && (c.status == 0 || c.status == last.Answer.Status)
	switch applied := seen.AppliedEarlier || seen.Applied && !vouchesForLast; {
	case applied && last.InDoubt():
		c.effect = max(c.effect, maybeApplied)
	case applied:
		c.effect = max(c.effect, accepted)
	case why == neverConnected && c.effect < maybeApplied:
		c.effect = min(c.effect, cutShort)
	case role <= wire.Read && (last.Fate == wire.Lost || last.Answer.Repeatable()):
		c.repeat, c.presence = max(c.repeat, retryable), obscured
	case role <= wire.Read && last.Fate == wire.Unsent:
		c.presence |= obscured
	}

	if c.fromInnerWait(seen) {
		return // It may be a Transport, which has dealt with those requests.
	}
	for _, o := range []wire.Outcome{seen.LastChange, last} {
		switch {
		case o.Answer.Repeatable():
			c.trouble, c.delay = max(c.trouble, troubleOf(o.Answer)), c.delay.Max(o.Answer.Delay)
		case o.Fate == wire.Lost, o.Fate == wire.Unsent && o.Answer.Kind != errclass.Final:
			c.trouble = max(c.trouble, fault)
		}
	}
}

// fromInnerWait tells an inner wait's error from a Guard's, which has the same class.
func (c *errorClass) fromInnerWait(seen wire.Evidence) bool {
	return c.repeat == innerWait && seen.Doubt == ""
}

// tellOuterCall counts what a Guard saw this wait change for the Call that it runs
// in, if any, which must not be repeated as if nothing had happened. The wait has
// come to end, or is panicking before that.
func (w *wait[T]) tellOuterCall(ctx context.Context, end decision) {
	switch {
	case w.changed == nil:
	case end.step == endSuccess:
		wire.From(ctx).AddInnerChange("")
	case w.inDoubt() || end.step == endRunning || !end.step.isEnd():
		wire.From(ctx).AddInnerChange(w.changed.Evidence().Doubt)
	}
}
