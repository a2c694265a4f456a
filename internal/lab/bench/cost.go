package main

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"
)

// A cost is what a library adds to the calls that it makes.
type cost struct {
	nanos, allocs float64 // of a wait that succeeds at once
	asleep        crowd
}

// beyondGuardRails says how c is too far above the SDK's cost, if it is. Nobody can
// feel a microsecond beside a network call, so these only catch a blunder.
func (c cost) beyondGuardRails(sdk cost) (complaints []string) {
	for _, rail := range []struct {
		figure    string
		got, most float64
	}{
		{"nanoseconds for a first try", c.nanos, 1.5 * sdk.nanos},
		{"allocations for a first try", c.allocs, 1.2 * sdk.allocs},
		{"bytes for a sleeping wait", c.asleep.Bytes, sdk.asleep.Bytes},
		{"goroutines of a sleeping wait's own", c.asleep.ownGoroutines(), 0},
		{"goroutines left after cancelling", c.asleep.Left, 0},
	} {
		if rail.got > rail.most {
			complaints = append(complaints, fmt.Sprintf("%.0f %s, want at most %.1f", rail.got, rail.figure, rail.most))
		}
	}
	return complaints
}

// firstTry returns a function that runs one wait, which succeeds at once.
func firstTry(t testing.TB, lib *library) func() {
	ctx, cancel := context.WithCancel(context.Background())
	t.Cleanup(cancel)
	wait := lib.prepare(time.Second, func() bool { return true })
	return func() {
		if err := wait(ctx); err != nil {
			t.Fatalf("%s: %v", lib.name, err)
		}
	}
}

func allocsPerTry(t *testing.T, lib *library) float64 {
	return testing.AllocsPerRun(200, firstTry(t, lib))
}

func nanosPerTry(t *testing.T, lib *library) float64 {
	const span, stride = 20 * time.Millisecond, 100
	try := firstTry(t, lib)
	runtime.GC() // so that no library pays for another's garbage
	start, tries := time.Now(), 0
	for ; time.Since(start) < span; tries += stride {
		for range stride {
			try()
		}
	}
	return float64(time.Since(start)) / float64(tries)
}

// measureCosts returns the cost of each of libraries. A machine's speed drifts, so
// they take turns, and each time counts as a ratio to the SDK's of the same round.
func measureCosts(t *testing.T) []cost {
	rounds := make([][]float64, 41)
	for i := range rounds {
		for _, lib := range libraries {
			rounds[i] = append(rounds[i], nanosPerTry(t, lib))
		}
	}
	sdkNanos := median(rounds, func(round []float64) float64 { return round[0] })[0]

	var costs []cost
	for i, lib := range libraries {
		ratio := func(round []float64) float64 { return round[i] / round[0] }
		costs = append(costs, cost{
			nanos:  sdkNanos * ratio(median(rounds, ratio)),
			allocs: allocsPerTry(t, lib),
			asleep: crowdInChild(t, lib, 20_000),
		})
	}
	return costs
}

// median returns the sample whose figure is in the middle.
func median[T any, F cmp.Ordered](samples []T, figure func(T) F) T {
	sorted := slices.SortedFunc(slices.Values(samples), func(a, b T) int { return cmp.Compare(figure(a), figure(b)) })
	return sorted[len(sorted)/2]
}
