package main

import (
	"encoding/xml"
	"io"
	"log"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.uber.org/goleak"

	_ "github.com/settle/settle/internal/onethread"
)

func TestMain(m *testing.M) {
	log.SetOutput(io.Discard)
	goleak.VerifyTestMain(m)
}

// wantTargets measures the SDK, waiter and retry, and fails for each target on
// one of the figures that is missed.
func wantTargets(t *testing.T, measure func(*result), figures ...figure) {
	t.Helper()
	results := []result{{library: sdk}, {library: ourUntil}, {library: dropIn}}
	for i := range results {
		measure(&results[i])
	}
	for _, f := range figures {
		target := targetOn(t, f)
		for _, r := range results {
			if target.appliesTo(r.library) && !target.met(r, results[0]) {
				t.Errorf("%s: %s: got %s, want %s", r.name, f.name, cell(f, r, results[0]), target.bound)
			}
		}
	}
}

func targetOn(t *testing.T, f figure) target {
	t.Helper()
	for _, target := range targets {
		if target.name == f.name {
			return target
		}
	}
	t.Fatalf("there is no target for %s", f.name)
	return target{}
}

// waiter's jitter takes no seed, but a fleet averages it out. The narrowest margin,
// that of the calls, is about five standard deviations.
func TestDefaultSchedule(t *testing.T) {
	wantTargets(t, func(r *result) {
		if r.library != dropIn {
			calls := recordCalls(t, r.library)
			r.polling, r.peak = []polling{calls.against(distributions[0])}, calls.peak()
		}
	}, meanCalls, meanLag, peakCalls)
}

func TestBatchSavesCalls(t *testing.T) {
	wantTargets(t, func(r *result) {
		if r.library == sdk {
			r.direct = pollFleet(t, r.library, false)
		} else {
			r.batched = pollFleet(t, r.library, true)
		}
	}, shippedCalls)
}

func TestAllocations(t *testing.T) {
	wantTargets(t, func(r *result) {
		r.first.allocs, r.ten.allocs = allocsPerWait(t, r.library, 1), allocsPerWait(t, r.library, 10)
	}, firstAllocs, tenAllocs)
}

func TestSleepersHoldNoGoroutine(t *testing.T) {
	wantTargets(t, func(r *result) { r.large = measureCrowd(t, r.library, 2000) }, goroutinesEach, goroutinesLeft)
}

func TestAttemptsKeepNoMemory(t *testing.T) {
	for _, lib := range []*library{ourUntil, dropIn} {
		// Keeping anything at all would take a pointer's 8 bytes.
		if kept := runMarathon(t, lib, 50_000).keptBytes; kept >= 4 {
			t.Errorf("%s keeps %.1f bytes for each attempt", lib.name, kept)
		}
	}
}

// The rest test the benchmark itself.

func TestEveryLibraryKeepsItsInterval(t *testing.T) {
	for _, lib := range libraries {
		synctest.Test(t, func(t *testing.T) {
			var got []time.Duration
			start := time.Now()
			err := lib.prepare(time.Second, func() bool {
				got = append(got, time.Since(start))
				return len(got) == 3
			})(t.Context())
			if diff := cmp.Diff([]time.Duration{0, time.Second, 2 * time.Second}, got); diff != "" || err != nil {
				t.Errorf("%s: error %v; calls (-want +got):\n%s", lib.name, err, diff)
			}
		})
	}
}

func TestScoringEqualsRunningEachWait(t *testing.T) {
	d := distributions[0]
	var want polling
	synctest.Test(t, func(t *testing.T) {
		for part := range parts {
			start, calls, readyAt := time.Now(), 0, d.quantile(part)
			ready := func() bool {
				calls++
				return time.Since(start) >= readyAt
			}
			if err := sdk.prepare(ownSchedule, ready)(t.Context()); err != nil {
				t.Fatal(err)
			}
			want.add(parts, calls, readyAt, time.Since(start))
		}
	})
	calls := recordCalls(t, sdk)
	if diff := cmp.Diff(want, calls.against(d), cmp.AllowUnexported(polling{}), cmpopts.EquateApprox(1e-6, 0)); diff != "" {
		t.Errorf("(-run +scored)\n%s", diff)
	}
	if got := calls.peak(); got != fleet {
		t.Errorf("the SDK's waiters poll in step, so their peak is %d; got %v", fleet, got)
	}
}

// alike returns results in which every library measures as the SDK does.
func alike() []result {
	p := polling{calls: 30, lag: 4, relativeLag: 0.2}
	var results []result
	for _, lib := range libraries {
		results = append(results, result{
			library: lib, polling: []polling{p, p, p}, peak: 100, direct: p, batched: p,
			first: cost{11, 1000}, ten: cost{25, 1000}, large: crowd{Goroutines: 1, Bytes: 1000},
		})
	}
	return results
}

func TestReportJudgesTargets(t *testing.T) {
	got := report(alike())
	for _, row := range []string{
		"| mean lag | 4.00s | ≤ 0.95× | 4.00s (1.00×), **missed** | 4.00s (1.00×), no target |",
		"| allocations, first try | 11 | ≤ 11 | 11 (1.00×), met | 11 (1.00×), met |",
		"| allocations, 10 attempts | 25 | ≤ 24 | 25 (1.00×), **missed** | 25 (1.00×), **missed** |",
		"| time, 10 attempts | 1.00µs | ≤ 1× | 1.00µs (1.00×), met | 1.00µs (1.00×), met |",
	} {
		if !strings.Contains(got, row) {
			t.Errorf("no row %q in:\n%s", row, got)
		}
	}
}

func TestChartMarksEveryLibrary(t *testing.T) {
	var got struct {
		Markers []struct{} `xml:"g"`
	}
	if err := xml.Unmarshal([]byte(chart(alike())), &got); err != nil {
		t.Fatal(err)
	}
	const rows, legend = 2, 1
	if want := len(libraries) * (rows*len(distributions) + legend); len(got.Markers) != want {
		t.Errorf("got %d markers, want %d", len(got.Markers), want)
	}
}

// BenchmarkShortWait is for profiling. The report's times come from interleaved rounds.
func BenchmarkShortWait(b *testing.B) {
	for name, attempts := range map[string]int{"first": 1, "ten": 10} {
		for _, lib := range libraries {
			b.Run(name+"/"+lib.name, func(b *testing.B) {
				b.ReportAllocs()
				once := shortWait(b, lib, attempts)
				for b.Loop() {
					once()
				}
			})
		}
	}
}
