package main

import (
	"fmt"
	"math"
)

// A figure is one number of a result, and how to print it.
type figure struct {
	name   string
	format string
	of     func(result) float64
}

func (f figure) text(r result) string { return fmt.Sprintf(f.format, f.of(r)) }

// beside returns the figure of r, and its ratio to that of base.
func (f figure) beside(r, base result) string {
	ratio := f.of(r) / f.of(base)
	if ratio < 0.1 {
		return fmt.Sprintf("%s (%.3f×)", f.text(r), ratio)
	}
	return fmt.Sprintf("%s (%.2f×)", f.text(r), ratio)
}

func pollingFigures(distribution int) (calls, lag, relativeLag figure) {
	return figure{"calls", "%.2f", func(r result) float64 { return r.polling[distribution].calls }},
		figure{"mean lag", "%.2fs", func(r result) float64 { return r.polling[distribution].lag }},
		figure{"relative lag", "%.1f%%", func(r result) float64 { return 100 * r.polling[distribution].relativeLag }}
}

var (
	meanCalls, meanLag, _ = pollingFigures(0)

	peakCalls    = figure{"peak calls a second", "%.0f", func(r result) float64 { return r.peak }}
	directCalls  = figure{"calls, direct", "%.0f", func(r result) float64 { return fleet * r.direct.calls }}
	batchedCalls = figure{"calls, batched", "%.0f", func(r result) float64 { return fleet * r.batched.calls }}
	directLag    = figure{"mean lag, direct", "%.2fs", func(r result) float64 { return r.direct.lag }}
	batchedLag   = figure{"mean lag, batched", "%.2fs", func(r result) float64 { return r.batched.lag }}

	// The SDK comes without batch.
	shippedCalls = figure{"calls in all", "%.0f", func(r result) float64 {
		if r.library == sdk {
			return directCalls.of(r)
		}
		return batchedCalls.of(r)
	}}

	firstAllocs = figure{"allocations, first try", "%.0f", func(r result) float64 { return r.first.allocs }}
	firstTime   = figure{"time, first try", "%.2fµs", func(r result) float64 { return r.first.nanos / 1000 }}
	tenAllocs   = figure{"allocations, 10 attempts", "%.0f", func(r result) float64 { return r.ten.allocs }}
	tenTime     = figure{"time, 10 attempts", "%.2fµs", func(r result) float64 { return r.ten.nanos / 1000 }}

	goroutinesEach = figure{"goroutines each", "%.2f", func(r result) float64 { return math.Round(100*r.large.Goroutines) / 100 }}
	memoryEach     = figure{"memory each", "%.1f KB", func(r result) float64 { return r.large.Bytes / 1000 }}
	goroutinesLeft = figure{"goroutines left after cancelling", "%.0f", func(r result) float64 { return r.large.Left }}
)

// A target bounds a figure of waiter's and, unless that must equal the SDK's, of retry's.
type target struct {
	work string
	figure
	bound
	waiterOnly bool
}

type bound struct {
	most     float64
	relative bool // to the SDK's figure
}

func atMost(n float64) bound    { return bound{most: n} }
func timesSDKs(n float64) bound { return bound{most: n, relative: true} }

var targets = []target{
	{work: "default schedule; ready after 1s to 30min", figure: meanCalls, bound: timesSDKs(1), waiterOnly: true},
	{figure: meanLag, bound: timesSDKs(0.95), waiterOnly: true},
	{work: "1,000 waiters started together, after a minute", figure: peakCalls, bound: atMost(200), waiterOnly: true},
	{work: "1,000 waiters ready after 1 to 5min, through `batch`", figure: shippedCalls, bound: timesSDKs(1.0 / 50)},
	{work: "a short wait", figure: firstAllocs, bound: atMost(11)},
	{figure: firstTime, bound: timesSDKs(0.8)},
	{figure: tenAllocs, bound: atMost(24)},
	{figure: tenTime, bound: timesSDKs(1)},
	{work: "100,000 sleeping waiters", figure: goroutinesEach, bound: atMost(1)},
	{figure: memoryEach, bound: timesSDKs(0.7)},
	{figure: goroutinesLeft, bound: atMost(0)},
}

func (b bound) String() string {
	if b.relative {
		return fmt.Sprintf("≤ %g×", b.most)
	}
	return fmt.Sprintf("≤ %g", b.most)
}

func (t target) appliesTo(lib *library) bool {
	return lib == ourUntil || lib == dropIn && !t.waiterOnly
}

func (t target) met(r, base result) bool {
	if t.relative {
		return t.of(r) <= t.most*t.of(base)
	}
	return t.of(r) <= t.most
}
