package waiter_test

import (
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/settle/settle/waiter"
)

func TestBackoffs(t *testing.T) {
	const s, forever = time.Second, waiter.Forever
	attempts := []int{0, 1, 2, 3, 4, 64, math.MaxInt}
	tests := []struct {
		reason string
		b      waiter.Backoff
		want   []time.Duration
	}{
		{"Constant", waiter.Constant(s), []time.Duration{s, s, s, s, s, s, s}},
		{"Exponential stops at its ceiling", waiter.Exponential(s, 5*s), []time.Duration{s, s, 2 * s, 4 * s, 5 * s, 5 * s, 5 * s}},
		{"or saturates without one", waiter.Exponential(s, 0), []time.Duration{s, s, 2 * s, 4 * s, 8 * s, forever, forever}},
		{"a low ceiling wins", waiter.Exponential(5*s, s), []time.Duration{s, s, s, s, s, s, s}},
		{"a negative start is zero", waiter.Exponential(-s, s), make([]time.Duration, 7)},
		{"no jitter changes nothing", waiter.Constant(s).Jitter(0).Jitter(-1).Jitter(math.NaN()), []time.Duration{s, s, s, s, s, s, s}},
		{"jitter makes no sleep from none", waiter.Constant(-s).Jitter(1), make([]time.Duration, 7)},
	}
	for _, tt := range tests {
		var got []time.Duration
		for _, n := range attempts {
			got = append(got, tt.b(n, 0))
		}
		if diff := cmp.Diff(tt.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", tt.reason, diff)
		}
	}
	if waiter.Backoff(nil).Jitter(0.5) != nil {
		t.Error("jitter turns the default backoff into another")
	}
}

// The bounds hold for every draw. That both halves are used could fail by a
// chance of one in 2⁹⁹⁹.
func TestJitterStaysInBounds(t *testing.T) {
	tests := []struct {
		reason         string
		b              waiter.Backoff
		low, mid, high time.Duration
	}{
		{"at the ceiling", waiter.Exponential(time.Second, time.Minute).Jitter(0.2), 48 * time.Second, time.Minute, 72 * time.Second},
		{"too large a fraction", waiter.Constant(4).Jitter(9), 1, 4, 8},
		{"the longest sleep", waiter.Constant(waiter.Forever).Jitter(0.5), waiter.Forever / 2, waiter.Forever - 1, waiter.Forever},
	}
	for _, tt := range tests {
		var below, above bool
		for attempt := 7; attempt < 1007; attempt++ {
			d := tt.b(attempt, 0)
			if d < tt.low || d > tt.high {
				t.Fatalf("%s: attempt %d sleeps %v, want %v to %v", tt.reason, attempt, d, tt.low, tt.high)
			}
			below, above = below || d < tt.mid, above || d > tt.mid
		}
		if !below || !above {
			t.Errorf("%s: sleeps fall on one side of %v", tt.reason, tt.mid)
		}
	}
}
