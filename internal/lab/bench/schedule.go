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

// A distribution is a range of ready times, log-uniform between its ends.
type distribution struct {
	name     string
	from, to time.Duration
}

// The targets are set for the first.
var distributions = []distribution{
	{"1s to 30min", time.Second, horizon},
	{"0.1s to 60s", 100 * time.Millisecond, time.Minute},
	{"5min to 30min", 5 * time.Minute, horizon},
}

// quantile returns the middle of one of d's equally likely parts.
func (d distribution) quantile(part int) time.Duration {
	return time.Duration(float64(d.from) * math.Pow(float64(d.to)/float64(d.from), (float64(part)+0.5)/parts))
}

// A polling is what a wait costs on average. Its lag runs from the moment that the
// resource is ready to the moment that the wait knows.
type polling struct {
	calls       float64
	lag         float64 // in seconds
	relativeLag float64 // as a fraction of the ready time
}

// add enters one of n waits.
func (p *polling) add(n, calls int, ready, seen time.Duration) {
	p.calls += float64(calls) / float64(n)
	p.lag += (seen - ready).Seconds() / float64(n)
	p.relativeLag += float64(seen-ready) / float64(ready) / float64(n)
}

// together runs f for each of the fleet at once, and waits for them all.
func together(f func(i int)) {
	var waits sync.WaitGroup
	for i := range fleet {
		waits.Go(func() { f(i) })
	}
	waits.Wait()
}

// callTimes holds, for each of the fleet, when it made each of its calls.
type callTimes [fleet][]time.Duration

// recordCalls runs the fleet on lib's own schedule, in virtual time, up to the horizon.
func recordCalls(t *testing.T, lib *library) *callTimes {
	var calls callTimes
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		together(func(i int) {
			ready := func() bool {
				calls[i] = append(calls[i], time.Since(start))
				return time.Since(start) >= horizon
			}
			if err := lib.prepare(ownSchedule, ready)(t.Context()); err != nil {
				t.Errorf("%s: %v", lib.name, err)
			}
		})
	})
	return &calls
}

// against scores every recorded wait against ready times from all over d. A wait
// cannot know when its resource will be ready, so it would have made the same
// calls and stopped at the first from then on. This leaves far less of the jitter's
// noise than one ready time for each wait would.
func (c *callTimes) against(d distribution) polling {
	var p polling
	var last [fleet]int // each wait's last call; the ready times only rise
	for part := range parts {
		ready := d.quantile(part)
		for i, times := range c {
			for times[last[i]] < ready {
				last[i]++
			}
			p.add(parts*fleet, last[i]+1, ready, times[last[i]])
		}
	}
	return p
}

// peak returns the most calls in any one second after the first minute.
func (c *callTimes) peak() float64 {
	all := slices.Concat(c[:]...)
	slices.Sort(all)
	first, _ := slices.BinarySearch(all, time.Minute)
	most := 0
	for last := first; last < len(all); last++ {
		for all[last]-all[first] >= time.Second {
			first++
		}
		most = max(most, last-first+1)
	}
	return float64(most)
}
