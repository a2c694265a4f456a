package main

import (
	"context"
	"runtime"
	"testing"
	"time"
)

// A cost is what one short wait takes, in real time.
type cost struct {
	allocs float64
	nanos  float64
}

// shortWait returns a function that waits once, and succeeds on the given attempt.
// The attempts are 1ns apart, so that only the library's own work counts.
func shortWait(t testing.TB, lib *library, attempts int) func() {
	ctx, cancel := context.WithCancel(context.Background())
	t.Cleanup(cancel)
	calls := 0
	wait := lib.prepare(time.Nanosecond, func() bool {
		calls++
		return calls == attempts
	})
	return func() {
		calls = 0
		if err := wait(ctx); err != nil || calls != attempts {
			t.Fatalf("%s: got %v after %d calls, want success after %d", lib.name, err, calls, attempts)
		}
	}
}

func allocsPerWait(t *testing.T, lib *library, attempts int) float64 {
	return testing.AllocsPerRun(200, shortWait(t, lib, attempts))
}

// measureCosts returns the cost of a short wait for each of libraries.
func measureCosts(t *testing.T, attempts int) []cost {
	samples := interleave(costRounds, func(lib *library) float64 {
		const span, stride = 40 * time.Millisecond, 100
		once := shortWait(t, lib, attempts)
		runtime.GC() // so that no library pays for another's garbage
		start, waits := time.Now(), 0
		for ; time.Since(start) < span; waits += stride {
			for range stride {
				once()
			}
		}
		return float64(time.Since(start)) / float64(waits)
	})

	// A machine's speed drifts between rounds, so each sample counts only as a
	// ratio to the SDK's of the same round.
	itself := func(x float64) float64 { return x }
	sdkNanos := median(samples[0], itself)
	costs := make([]cost, len(libraries))
	for i, lib := range libraries {
		ratios := make([]float64, costRounds)
		for round := range ratios {
			ratios[round] = samples[i][round] / samples[0][round]
		}
		costs[i] = cost{allocsPerWait(t, lib, attempts), sdkNanos * median(ratios, itself)}
	}
	return costs
}

// A marathon compares the first and last tenths of one very long wait.
type marathon struct {
	firstNanos, lastNanos float64 // for each attempt
	keptBytes             float64 // how much the live heap grew in between, for each attempt
}

func runMarathon(t *testing.T, lib *library, attempts int) marathon {
	var (
		m            marathon
		calls, tenth = 0, attempts / 10
		start        time.Time
		early        usage
	)
	ready := func() bool {
		switch calls++; calls {
		case 1, attempts - tenth:
			start = time.Now()
		case 1 + tenth:
			m.firstNanos = float64(time.Since(start)) / float64(tenth)
			early = currentUsage()
		case attempts:
			m.lastNanos = float64(time.Since(start)) / float64(tenth)
			m.keptBytes = max(currentUsage().heap-early.heap, 0) / float64(attempts-tenth)
			return true
		}
		return false
	}
	runtime.GC()
	if err := lib.prepare(time.Nanosecond, ready)(t.Context()); err != nil {
		t.Errorf("%s: %v", lib.name, err)
	}
	return m
}

func medianMarathon(rounds []marathon) marathon {
	return marathon{
		firstNanos: median(rounds, func(m marathon) float64 { return m.firstNanos }),
		lastNanos:  median(rounds, func(m marathon) float64 { return m.lastNanos }),
		keptBytes:  median(rounds, func(m marathon) float64 { return m.keptBytes }),
	}
}
