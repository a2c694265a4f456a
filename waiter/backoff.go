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

// Around polls for a resource that usually takes about typical to be ready. It
// polls seldom at first, more often than the default from 0.6 to 2 times typical,
// and like the default after that. Guess low: a resource that is ready well
// before the guess can go unnoticed for up to 40 seconds, the longest sleep.
//
// It has jitter of its own. A typical of zero or less gives [Until]'s default.
func Around(typical time.Duration) Backoff {
	if typical <= 0 {
		return pollBackoff
	}
	likelyFrom, likelyUntil := 0.6*typical.Seconds(), 2*typical.Seconds()
	dense := min(max(0.7*math.Sqrt(typical.Seconds()), 0.25), 7)
	return func(attempt int, elapsed time.Duration) time.Duration {
		switch t := elapsed.Seconds(); {
		case t < likelyFrom:
			// Double the time waited, but go only about halfway to the likely stretch.
			d := min(max(dense, t), dense+(likelyFrom-t)/2, 30)
			return secondsWithin(d, 0.3*d)
		case t < likelyUntil:
			return secondsWithin(dense, 0.1*dense)
		default:
			return max(secondsWithin(dense, 0.1*dense), pollBackoff(attempt, elapsed))
		}
	}
}

// The default schedules, for Until and for the other entry points.
var (
	pollBackoff  = Backoff(squareRoot)
	retryBackoff = Exponential(250*time.Millisecond, 10*time.Second).Jitter(0.2)
)

// squareRoot spaces polls by the square root of the time waited. When any order
// of magnitude is as likely a ready time as another, that gives the least lag
// for a number of calls. It levels off at the plugin SDK's pace, so that a slow
// resource costs no more calls or lag than it does there.
//
// Jitter adds lag, so it is wide only while the sleeps grow. That is enough to
// spread out waits that started together.
func squareRoot(_ int, elapsed time.Duration) time.Duration {
	const shortest, longest = 0.5, 10.5 // seconds, jitter included
	d := min(max(1.7*math.Sqrt(max(elapsed, 0).Seconds()), 0.6), 9.9)
	return secondsWithin(d, min(0.4*d, d-shortest, longest-d))
}

// secondsWithin returns a random duration of d ± spread seconds.
func secondsWithin(d, spread float64) time.Duration {
	return time.Duration((d + spread*(2*rand.Float64()-1)) * float64(time.Second))
}
