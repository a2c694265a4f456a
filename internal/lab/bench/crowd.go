package main

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// A crowd is what many waiters cost, each asleep after one call.
type crowd struct {
	Goroutines float64 // for each waiter, the caller's included
	Bytes      float64 // of live heap and stack, likewise
	Nanos      float64 // to start one, and to cancel it
	Left       float64 // the goroutines that outlive the cancellation, in all
}

// ownGoroutines returns how many goroutines a waiter holds beside its caller's.
func (c crowd) ownGoroutines() float64 { return max(math.Round(100*c.Goroutines)/100-1, 0) }

// measureCrowd puts n waiters to sleep and cancels them. It uses virtual time to
// know when all are asleep, and when all that will end has ended.
func measureCrowd(t *testing.T, lib *library, n int) crowd {
	wallClock := newWallClock(t)
	var cancelled atomic.Int64
	var c crowd
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		waits := make([]wait, n)
		for i := range waits {
			waits[i] = lib.prepare(time.Minute, func() bool { return false })
		}
		timed := func(f func()) {
			start := wallClock()
			f()
			synctest.Wait()
			c.Nanos += float64(wallClock().Sub(start)) / float64(n)
		}

		before := currentUsage()
		timed(func() {
			for _, wait := range waits {
				go func() {
					if errors.Is(wait(ctx), context.Canceled) {
						cancelled.Add(1)
					}
				}()
			}
		})
		asleep := currentUsage()
		timed(cancel)

		c.Goroutines = (asleep.goroutines - before.goroutines) / float64(n)
		c.Bytes = (asleep.heap + asleep.stacks - before.heap - before.stacks) / float64(n)
		c.Left = max(currentUsage().goroutines-before.goroutines, 0)
		runtime.KeepAlive(waits) // they are part of before
	})
	if cancelled.Load() != int64(n) {
		t.Errorf("%s: %d of %d waits ended by the cancellation", lib.name, cancelled.Load(), n)
	}
	return c
}

// newWallClock returns a clock that tells real time even inside a bubble, by
// asking a goroutine outside it.
func newWallClock(t *testing.T) func() time.Time {
	ask, tell := make(chan struct{}), make(chan time.Time)
	t.Cleanup(func() { close(ask) })
	go func() {
		for range ask {
			tell <- time.Now()
		}
	}()
	return func() time.Time {
		ask <- struct{}{}
		return <-tell
	}
}

// crowdInChild is measureCrowd in a new process. The runtime keeps dead goroutines
// for reuse, and sizes new stacks by old ones, so a second crowd would not
// measure as the first did.
func crowdInChild(t *testing.T, lib *library, n int) crowd {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	child := exec.CommandContext(t.Context(), self, "-crowd", strconv.Itoa(n), "-of", lib.name)
	child.Stderr = os.Stderr
	output, err := child.Output()
	var c crowd
	if err == nil {
		err = json.Unmarshal(output, &c)
	}
	if err != nil {
		t.Fatalf("a crowd of %s: %v\n%s", lib.name, err, output)
	}
	return c
}

// medianCrowd measures three crowds, and returns the one whose time is in the middle.
func medianCrowd(t *testing.T, lib *library, n int) crowd {
	all := []crowd{crowdInChild(t, lib, n), crowdInChild(t, lib, n), crowdInChild(t, lib, n)}
	c := median(all, func(c crowd) float64 { return c.Nanos })
	c.Left = max(all[0].Left, all[1].Left, all[2].Left) // a leak is not noise
	return c
}

// A usage is what the process holds after a garbage collection.
type usage struct{ heap, stacks, goroutines float64 }

func currentUsage() usage {
	runtime.GC()
	runtime.GC() // frees the stacks that the first one shrank
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return usage{float64(m.HeapAlloc), float64(m.StackInuse), float64(runtime.NumGoroutine())}
}
