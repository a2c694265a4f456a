package waiter

import (
	"math"
	"math/rand/v2"
	"time"
)

// A Backoff returns how long to sleep after an attempt, given its number, from
// 1, and the time since the wait began. It keeps no state, so that waits can
// share it. A negative result counts as zero.
type Backoff func(attempt int, elapsed time.Duration) time.Duration

// Constant always sleeps d.
func Constant(d time.Duration) Backoff {
	return func(int, time.Duration) time.Duration { return d }
}

// Exponential sleeps first, then twice as long each time, up to ceiling.
// A ceiling of zero is none, but a first of zero never sleeps at all.
func Exponential(first, ceiling time.Duration) Backoff {
	first = max(first, 0)
	if ceiling <= 0 {
		ceiling = Forever
	}
	return func(attempt int, _ time.Duration) time.Duration {
		doublings := max(attempt, 1) - 1
		if first > ceiling>>doublings {
			return ceiling
		}
		return first << doublings
	}
}

// Jitter moves each of b's sleeps up or down by a random part of it, at most
// fraction, so that waits which start together drift apart. A fraction above 1
// counts as 1, and a positive sleep stays positive. A nil b stays nil.
func (b Backoff) Jitter(fraction float64) Backoff {
	if b == nil || fraction <= 0 || math.IsNaN(fraction) {
		return b
	}
	fraction = min(fraction, 1)
	return func(attempt int, elapsed time.Duration) time.Duration {
		d := b(attempt, elapsed)
		if d <= 0 {
			return 0
		}
		moved := float64(d) * (1 + fraction*(2*rand.Float64()-1))
		if moved >= float64(Forever) {
			return Forever
		}
		return max(time.Duration(moved), 1)
	}
}

var (
	pollBackoff  = Backoff(squareRoot).Jitter(0.2)
	retryBackoff = Exponential(250*time.Millisecond, 10*time.Second).Jitter(0.2)
)

// squareRoot spaces polls by the square root of the time waited. When any order
// of magnitude is as likely a ready time as another, that gives the least lag
// for a number of calls. Doubling polls too rarely early and too often late.
func squareRoot(_ int, elapsed time.Duration) time.Duration {
	d := time.Duration(1.1 * math.Sqrt(elapsed.Seconds()) * float64(time.Second))
	return min(max(d, 250*time.Millisecond), 12*time.Second)
}
