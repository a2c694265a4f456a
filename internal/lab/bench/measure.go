package main

import (
	"fmt"
	"os"
	"slices"
	"testing"
)

// How often each timing is repeated. Every round takes all the libraries in turn,
// so that a noisy moment costs each of them one sample, which the median drops.
const (
	costRounds     = 101
	crowdRounds    = 3
	marathonRounds = 3
)

const (
	smallCrowd, largeCrowd = 10_000, 100_000
	marathonAttempts       = 1_000_000
)

// A result is all that is measured of one library.
type result struct {
	*library
	polling         []polling // for each of distributions
	peak            float64
	direct, batched polling
	first, ten      cost
	small, large    crowd
	marathon        marathon
}

// measure returns a result for each of libraries, in their order.
func measure(t *testing.T) []result {
	progress := func(what string) { fmt.Fprintln(os.Stderr, "measuring", what) }
	results := make([]result, len(libraries))

	// The timings come first, while the heap and the scheduler are those of a small program.
	progress("the cost of a wait")
	first, ten := measureCosts(t, 1), measureCosts(t, 10)
	progress("a million attempts")
	marathons := interleave(marathonRounds, func(lib *library) marathon { return runMarathon(t, lib, marathonAttempts) })
	progress("crowds of sleeping waiters")
	small := interleave(crowdRounds, func(lib *library) crowd { return crowdInChild(t, lib, smallCrowd) })
	large := interleave(crowdRounds, func(lib *library) crowd { return crowdInChild(t, lib, largeCrowd) })

	progress("schedules")
	for i, lib := range libraries {
		r := result{
			library: lib, first: first[i], ten: ten[i],
			small: medianCrowd(small[i]), large: medianCrowd(large[i]), marathon: medianMarathon(marathons[i]),
			direct: pollFleet(t, lib, false), batched: pollFleet(t, lib, true),
		}
		calls := recordCalls(t, lib)
		r.peak = calls.peak()
		for _, d := range distributions {
			r.polling = append(r.polling, calls.against(d))
		}
		results[i] = r
	}
	return results
}

// interleave returns samples[library][round]. Each round starts one library later.
func interleave[T any](rounds int, sample func(*library) T) [][]T {
	samples := make([][]T, len(libraries))
	for round := range rounds {
		for turn := range libraries {
			i := (round + turn) % len(libraries)
			samples[i] = append(samples[i], sample(libraries[i]))
		}
	}
	return samples
}

// median returns the middle figure of an odd number of samples.
func median[T any](samples []T, figure func(T) float64) float64 {
	figures := make([]float64, len(samples))
	for i, s := range samples {
		figures[i] = figure(s)
	}
	slices.Sort(figures)
	return figures[len(figures)/2]
}
