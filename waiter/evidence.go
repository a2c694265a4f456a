package waiter

import (
	"context"

	"github.com/settle/settle/internal/errclass"
	"github.com/settle/settle/internal/wire"
)

// addSeen adds to the class of a callback's error what an httpretry.Guard saw of
// its requests. Without a Guard it changes nothing.
func (c *errorClass) addSeen(seen wire.Evidence, role wire.Role) {
	last := seen.Last
	failed := last.Fate == wire.Lost || last.Answer.Repeatable()
	switch {
	case seen.AppliedEarlier || seen.Applied && c.effect != notApplied && !c.throttlingCode:
		c.effect = max(c.effect, maybeApplied)
	case seen.LastChange.Fate == wire.Unsent && c.effect < maybeApplied:
		c.effect = min(c.effect, cutShort)
	case role <= wire.Read && failed:
		c.repeat, c.presence = max(c.repeat, retryable), obscured
	}

	if c.repeat == innerWait && seen.Doubt == "" {
		return // a Transport, say, which has dealt with those requests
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

// tellOuterCall counts what a Guard saw this wait change for the Call that it runs
// in, if any, which must not be repeated as if nothing had happened. The wait has
// come to end, or is panicking before that.
func (w *wait[T]) tellOuterCall(ctx context.Context, end decision) {
	switch {
	case !w.changed.Applied:
	case end.step == endSuccess:
		wire.From(ctx).AddInnerChange("")
	case w.inDoubt() || end.step == endRunning || !end.step.isEnd():
		wire.From(ctx).AddInnerChange(w.changed.Doubt)
	}
}
