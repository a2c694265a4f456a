package waiter

import (
	"time"

	"github.com/settle/settle/internal/carry"
	"github.com/settle/settle/internal/supervise"
)

// A judge decides what the answers of one wait mean. It reads no clock and
// calls no callback. There is one each for [Get], [Until] and [Once].
type judge[T any] interface {
	// weigh enters a in the record, and says what follows from it.
	weigh(r *record[T], a *answer[T]) verdict
	// describe fills in what an error should say about the awaited thing.
	describe(n *carry.Notes, now time.Duration)
}

// An answer is a call that has ended, with its times on the wait's clock.
type answer[T any] struct {
	supervise.Result[T]
	signs
	step       step
	start, end time.Duration
}

// A record is what a wait has learnt so far.
type record[T any] struct {
	policy       Policy
	value        T
	state        string
	seen         bool // value and state come from a sighting
	lastErr      error
	inDoubt      bool
	calls, finds int
}

// A step is what a wait does next.
type step uint8

const (
	// Calls.
	look    step = iota // poll, or try a read again
	confirm             // poll again for a state that must be Stable
	send                // make the change
	find                // look for the effect of a change

	// Ends.
	succeed
	reject // return the last error as it is
	giveUp // return an *Error
	expire // the same, at the limit
	leave  // the same, with a call still running
)

func (s step) ends() bool { return s >= succeed }

// A verdict is the next step, with what that step needs.
type verdict struct {
	step     step
	after    time.Duration // for a call: no sooner than this
	state    string        // what the call just weighed saw
	reason   error         // for an *Error: its Reason, unless a change is in doubt
	because  string        // for an *Error: the same in words
	overtime time.Duration // at the limit: how much of Grace is used up
}
