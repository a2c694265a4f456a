package main

import (
	"math"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const (
	fleet   = 1000             // how many waiters start together
	horizon = 30 * time.Minute // the latest ready time of any distribution
	parts   = 2000             // how many ready times stand for a distribution
)

// A distribution says how long resources take to be ready.
type distribution struct {
	name    string
	seconds func(p float64) float64 // by which that part of them is ready
}

var distributions = []distribution{
	{"1s to 30min", logUniform(1, 1800)},
	{"1 to 5min", logUniform(60, 300)},
	{"5 to 30min", logUniform(300, 1800)},
	{"0.1s to 1min", logUniform(0.1, 60)},
	{"about 4min", logNormal(240, 0.35)},
}

func logUniform(from, to float64) func(float64) float64 {
	return func(p float64) float64 { return from * math.Pow(to/from, p) }
}

func logNormal(median, sigma float64) func(float64) float64 {
	return func(p float64) float64 { return median * math.Exp(sigma*math.Sqrt2*math.Erfinv(2*p-1)) }
}

// quantile returns the middle of one of d's equally likely parts.
func (d distribution) quantile(part int) time.Duration {
	return time.Duration(d.seconds((float64(part)+0.5)/parts) * float64(time.Second))
}

// A schedule is how well one library polls.
type schedule struct {
	*library
	polling []polling // for each of distributions
	peak    int
}

func measureSchedule(t *testing.T, lib *library) schedule {
	calls := recordCalls(t, lib, fleet)
	s := schedule{library: lib, peak: calls.peak()}
	for _, d := range distributions {
		s.polling = append(s.polling, calls.against(d))
	}
	return s
}

// worstAround returns the worst that Around does for any hint and any ready time: the
// longest lag, and the highest ratio of its calls, less one, to the SDK's.
func worstAround(t *testing.T) (lag time.Duration, calls float64) {
	sdkTimes := recordCalls(t, sdk, 1)[0]
	for hint := 100 * time.Millisecond; hint <= 2*time.Hour; hint += hint / 4 {
		for _, times := range recordCalls(t, around(hint), 5) {
			for i := 1; i < len(times); i++ {
				// The worst case for both is a resource that is ready just after a poll.
				sdkMisses, _ := slices.BinarySearch(sdkTimes, times[i-1]+1)
				lag, calls = max(lag, times[i]-times[i-1]), max(calls, float64(i)/float64(sdkMisses+1))
			}
		}
	}
	return lag, calls
}

// A polling is what a wait costs on average. Its lag runs from the moment that the
// resource is ready to the moment that the wait knows.
type polling struct {
	calls float64
	lag   float64 // in seconds
}

// add enters one of n waits.
func (p *polling) add(n, calls int, ready, seen time.Duration) {
	p.calls += float64(calls) / float64(n)
	p.lag += (seen - ready).Seconds() / float64(n)
}

// together runs f n times at once, and waits for them all.
func together(n int, f func(i int)) {
	var waits sync.WaitGroup
	for i := range n {
		waits.Go(func() { f(i) })
	}
	waits.Wait()
}

// callTimes holds, for each of several waits, when it made each of its calls.
type callTimes [][]time.Duration

// recordCalls runs n waits on lib's own schedule, in virtual time, up to the horizon.
func recordCalls(t *testing.T, lib *library, n int) callTimes {
	calls := make(callTimes, n)
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		together(n, func(i int) {
			ready := func() bool {
				calls[i] = append(calls[i], time.Since(start))
				return time.Since(start) >= horizon
			}
			if err := lib.prepare(ownSchedule, ready)(t.Context()); err != nil {
				t.Errorf("%s: %v", lib.name, err)
			}
		})
	})
	return calls
}

// against scores every recorded wait against ready times from all over d. A wait
// cannot know when its resource will be ready, so it would have made the same
// calls and stopped at the first from then on. This leaves far less of the jitter's
// noise than one ready time for each wait would.
func (c callTimes) against(d distribution) polling {
	var p polling
	last := make([]int, len(c)) // each wait's last call; the ready times only rise
	for part := range parts {
		ready := d.quantile(part)
		for i, times := range c {
			for times[last[i]] < ready {
				last[i]++
			}
			p.add(parts*len(c), last[i]+1, ready, times[last[i]])
		}
	}
	return p
}

// peak returns the most calls in any one second after the first minute.
func (c callTimes) peak() int {
	all := slices.Concat(c...)
	slices.Sort(all)
	first, _ := slices.BinarySearch(all, time.Minute)
	most := 0
	for last := first; last < len(all); last++ {
		for all[last]-all[first] >= time.Second {
			first++
		}
		most = max(most, last-first+1)
	}
	return most
}
