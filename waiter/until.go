package waiter

import (
	"context"
	"fmt"
	"time"

	"github.com/settle/settle/internal/carry"
)

// Until calls refresh until the state that it returns meets goal, and returns
// the value that came with that state, or the zero value for a resource that is
// gone. It blocks until then, or until the limit and at most [Policy].Grace more.
//
// Beside any error it returns the last value that it saw. It treats refresh's
// errors as [Get] does, except that a Failed state returned together with an
// error gives [ErrFailedState], with that error as LastErr.
func Until[T any, S ~string](ctx context.Context, p Policy, goal Goal[S], refresh func(context.Context) (T, S, error)) (T, error) {
	if refresh == nil {
		return refuse[T](invalid("Until's refresh is nil"))
	}
	if err := goal.check(); err != nil {
		return refuse[T](err)
	}
	j := &untilJudge[T, S]{goal: goal, refresh: refresh}
	var w wait[T]
	w.policy, w.call, w.judge = p, j, j
	return w.run(ctx, pollBackoff, verdict{step: look})
}

type untilJudge[T any, S ~string] struct {
	record[T]
	goal    Goal[S]
	refresh func(context.Context) (T, S, error)

	// answered is the state part of the latest answer. The callback's goroutine
	// writes it, so only weigh, which runs after that has ended, may read it.
	answered S

	streak          int           // targets seen in a row
	since, lastSeen time.Duration // of the record's state
	absentSince     time.Duration

	absent  bool // the latest call that saw anything saw no resource
	moved   bool // a state other than a target has been seen
	current bool // no call has failed since the record's state was seen
	varied  bool // some call saw another state, or none
}

// Call is refresh in the shape of the other entry points' callbacks.
func (j *untilJudge[T, S]) Call(ctx context.Context) (value T, err error) {
	value, j.answered, err = j.refresh(ctx)
	return value, err
}

func (j *untilJudge[T, S]) weigh(a answer[T]) verdict {
	j.told = string(j.answered)
	switch {
	case a.Err == nil, j.answered != "" && j.goal.meaning(j.answered) == failed:
		return j.weighState(&a)
	case a.missing(a.Interrupted):
		return j.weighAbsence(&a)
	}
	j.streak = 0
	j.current = j.current && a.Interrupted
	j.varied = j.varied || !j.seen
	return j.weighFailedRead(&a)
}

func (j *untilJudge[T, S]) weighState(a *answer[T]) verdict {
	if !j.seen || j.absent || string(j.answered) != j.state {
		j.since, j.varied = a.Returned, j.varied || j.seen
	}
	j.lastSeen, j.current, j.absent = a.Returned, true, false
	j.value, j.state, j.seen = a.Value, string(j.answered), true
	j.lastErr, j.inDoubt = a.Err, a.innerDoubts > 0

	switch j.goal.meaning(j.answered) {
	case target:
		return j.weighTarget(a)
	case failed:
		return verdict{step: giveUp, reason: ErrFailedState, because: "the resource failed"}
	case unexpected:
		because := "the resource left the expected states, " + anyOf(j.goal.Pending)
		return verdict{step: giveUp, reason: ErrUnexpectedState, because: because}
	}
	j.streak, j.moved = 0, true
	return verdict{step: look}
}

func (j *untilJudge[T, S]) weighAbsence(a *answer[T]) verdict {
	if !j.absent {
		j.absent, j.absentSince = true, a.Returned
	}
	j.current, j.varied = false, true
	v := j.weighFailedRead(a)

	if j.goal.Gone && a.innerDoubts == 0 {
		if v = j.weighTarget(a); v.step == succeed {
			var gone T
			j.value = gone
		}
		return v
	}
	j.streak = 0
	if absentFor := a.Returned - j.absentSince; j.goal.NotFoundFor > 0 && absentFor >= j.goal.NotFoundFor {
		because := fmt.Sprintf("the resource has been missing for %v", rounded(absentFor))
		return verdict{step: giveUp, reason: ErrNotFound, because: because}
	}
	return v
}

func (j *untilJudge[T, S]) weighTarget(a *answer[T]) verdict {
	if !j.moved && a.started < j.goal.IgnoreTargetFor {
		return verdict{step: look, after: a.after}
	}
	if j.streak++; j.streak < j.goal.Stable {
		return verdict{step: confirm, after: a.after}
	}
	return verdict{step: succeed}
}

func (j *untilJudge[T, S]) describe(n *carry.Notes, now time.Duration) {
	n.Awaited, n.ReadOnly = j.goal.awaited(), true

	means := j.goal.meaning(S(j.state))
	if means == failed || means == unexpected {
		return // the wait ended on first sight of it
	}
	switch {
	case !j.current && j.lastSeen == j.since:
		n.Held = fmt.Sprintf("was seen once, %v ago", rounded(now-j.lastSeen))
	case !j.current:
		n.Held = fmt.Sprintf("held for %v and was last seen %v ago", rounded(j.lastSeen-j.since), rounded(now-j.lastSeen))
	case j.varied && rounded(now-j.since) == 0:
		n.Held = "had just appeared"
	case j.varied:
		n.Held = fmt.Sprintf("held for %v", rounded(now-j.since))
	case means == unlisted:
		n.Held = "held for the whole wait and is in none of the lists of expected states"
	default:
		n.Held = "held for the whole wait"
	}
	switch {
	case j.streak > 0:
		n.Held += fmt.Sprintf(", with %d of the %d sightings needed", j.streak, j.goal.Stable)
	case means == target && j.current && !j.moved && j.lastSeen < j.goal.IgnoreTargetFor:
		n.Held += fmt.Sprintf(", but counts as stale for the first %v", j.goal.IgnoreTargetFor)
	}
}
