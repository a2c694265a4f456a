package waiter

import (
	"time"

	"github.com/settle/settle/internal/carry"
	"github.com/settle/settle/internal/supervise"
)

// A judge decides what the answers of one wait mean. It reads no clock. There
// is one each for [Get], [Until] and [Once], and each embeds a record.
type judge[T any] interface {
	// weigh enters a in the record, and says what follows from it.
	weigh(a answer[T]) verdict
	// describe fills in what an error should say about the awaited thing.
	describe(n *carry.Notes, now time.Duration)
	// learnt returns the record.
	learnt() *record[T]
}

// An answer is a call that has ended.
type answer[T any] struct {
	supervise.Result[T]
	signs
	step    step
	started time.Duration // on the wait's clock

	// What the policy has to say.
	retryIf  func(error) bool
	lastCall bool // MaxAttempts allows no further Call
}

// retries reports whether the callback or the policy marks the error as retryable.
func (a *answer[T]) retries() bool {
	return !a.bareInner && (a.retryable || a.retryIf != nil && a.retryIf(a.Err))
}

// A record is what a wait has learnt so far.
type record[T any] struct {
	value   T
	state   string
	told    string // the state in the latest answer, even beside an error
	lastErr error
	seen    bool // value and state come from a sighting
	inDoubt bool
}

func (r *record[T]) learnt() *record[T] { return r }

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
	step    step
	after   time.Duration // for a call: no sooner than this
	reason  error         // for an *Error: its Reason, unless a change is in doubt
	because string        // for an *Error: the same in words
}
