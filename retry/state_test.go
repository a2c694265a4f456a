//go:build go1.25

package retry_test

import (
	"errors"
	"fmt"
	"log"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/settle/settle/retry"
)

const (
	s  = time.Second
	ms = time.Millisecond
)

var errDenied = errors.New("denied")

// refresh plays script, whose last word repeats. A word is a state, or "nil",
// "typed-nil" or "error". The result is the number of the call, and each call
// takes the given time. calls, if not nil, records when they start.
func refresh(script string, takes time.Duration, calls *[]time.Duration) retry.StateRefreshFunc {
	words, start, n := strings.Fields(script), time.Now(), 0
	return func() (any, string, error) {
		if calls != nil {
			*calls = append(*calls, time.Since(start))
		}
		time.Sleep(takes)
		n++
		switch word := words[min(n, len(words))-1]; word {
		case "nil":
			return nil, "", nil
		case "typed-nil":
			return (*int)(nil), "active", nil
		case "error":
			return n, "broken", errDenied
		default:
			return n, word, nil
		}
	}
}

// These are the SDK's results. The lab compares the two on random input.
func TestWaitForStateKeepsTheSDKsRules(t *testing.T) {
	type conf = retry.StateChangeConf
	active, creating := []string{"active"}, []string{"creating"}
	tests := []struct {
		reason string
		conf   conf
		script string
		takes  time.Duration
		calls  string
		want   string // the result, then the error's type and text
	}{
		{
			reason: "sleeps double up to 10s",
			conf:   conf{Pending: creating, Target: active, Timeout: time.Minute, Delay: s},
			script: strings.Repeat("creating ", 8) + "active",
			calls:  "[1s 1.2s 1.6s 2.4s 4s 7.2s 13.6s 23.6s 33.6s]", want: "9 <nil> <nil>",
		},
		{
			reason: "a MinTimeout above 10s holds only every other time",
			conf:   conf{Target: active, Timeout: time.Minute, MinTimeout: 30 * s},
			script: "a b c active",
			calls:  "[0s 30s 40s]", want: "<nil> *retry.TimeoutError timeout while waiting for state to become 'active' (last state: 'c', timeout: 1m0s)",
		},
		{
			reason: "PollInterval beats MinTimeout",
			conf:   conf{Target: active, Timeout: time.Hour, MinTimeout: s, PollInterval: 179 * s},
			script: "a active",
			calls:  "[0s 2m59s]", want: "2 <nil> <nil>",
		},
		{
			reason: "a PollInterval of 180s is ignored",
			conf:   conf{Target: active, Timeout: time.Hour, PollInterval: 180 * s},
			script: "a active",
			calls:  "[0s 200ms]", want: "2 <nil> <nil>",
		},
		{
			reason: "a state outside Pending ends the wait",
			conf:   conf{Pending: creating, Target: active, Timeout: s},
			script: "failed",
			calls:  "[0s]", want: "1 *retry.UnexpectedStateError unexpected state 'failed', wanted target 'active'",
		},
		{
			reason: "so does an error, with its result",
			conf:   conf{Target: active, Timeout: s},
			script: "a error",
			calls:  "[0s 200ms]", want: "2 *errors.errorString denied",
		},
		{
			reason: "a typed nil counts as found",
			conf:   conf{Target: active, Timeout: s},
			script: "typed-nil",
			calls:  "[0s]", want: "<nil> <nil> <nil>",
		},
		{
			reason: "nil results are counted, and a sighting starts the count again",
			conf:   conf{Target: active, Timeout: time.Minute, NotFoundChecks: 1, PollInterval: s},
			script: "nil a nil",
			calls:  "[0s 1s 2s 3s]", want: "<nil> *retry.NotFoundError couldn't find resource (2 retries)",
		},
		{
			reason: "an empty Target waits for nil, at the last pace",
			conf:   conf{Timeout: time.Minute, ContinuousTargetOccurence: 3},
			script: "deleting nil",
			calls:  "[0s 200ms 400ms 600ms]", want: "<nil> <nil> <nil>",
		},
		{
			reason: "Pending starts the count of targets again",
			conf:   conf{Pending: creating, Target: active, Timeout: time.Minute, ContinuousTargetOccurence: 2},
			script: "active creating active",
			calls:  "[0s 100ms 300ms 500ms]", want: "4 <nil> <nil>",
		},
		{
			reason: "a success inside the grace is kept",
			conf:   conf{Target: active, Timeout: s},
			script: "active", takes: 30 * s,
			calls: "[0s]", want: "1 <nil> <nil>",
		},
		{
			reason: "an error inside the grace is the timeout's LastError",
			conf:   conf{Timeout: s},
			script: "error", takes: 2 * s,
			calls: "[0s]", want: "<nil> *retry.TimeoutError timeout while waiting for resource to be gone (last state: 'broken', timeout: 1s): denied",
		},
		{
			reason: "a Timeout inside Delay makes no call",
			conf:   conf{Target: active, Timeout: s, Delay: 2 * s},
			script: "active",
			calls:  "[]", want: "<nil> *retry.TimeoutError timeout while waiting for state to become 'active' (timeout: 1s)",
		},

		// Here the SDK calls or not, by chance.
		{reason: "a Timeout equal to Delay makes one call", conf: conf{Target: active, Timeout: s, Delay: s}, script: "active", calls: "[1s]", want: "1 <nil> <nil>"},
		{
			reason: "so does no Timeout", conf: conf{Target: active}, script: "a active", calls: "[0s]",
			want: "<nil> *retry.TimeoutError timeout while waiting for state to become 'active' (last state: 'a')",
		},
	}
	for _, tt := range tests {
		t.Run(tt.reason, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var calls []time.Duration
				tt.conf.Refresh = refresh(tt.script, tt.takes, &calls)
				result, err := tt.conf.WaitForState()
				got := []string{fmt.Sprint(calls), fmt.Sprintf("%v %T %v", result, err, err)}
				if diff := cmp.Diff([]string{tt.calls, tt.want}, got); diff != "" {
					t.Errorf("(-want +got):\n%s", diff)
				}
			})
		})
	}
}

func TestLogLinesAreTheSDKs(t *testing.T) {
	var logged strings.Builder
	defer log.SetOutput(log.Writer())
	defer log.SetFlags(log.Flags())
	log.SetOutput(&logged)
	log.SetFlags(0)

	synctest.Test(t, func(*testing.T) {
		conf := retry.StateChangeConf{Target: []string{"active"}, Timeout: 41 * s, Refresh: refresh("creating", 40*s, nil)}
		_, err := conf.WaitForState()
		time.Sleep(time.Minute)
		log.Print(errors.Is(err, retry.ErrOutcomeUnknown))
	})
	want := `[DEBUG] Waiting for state to become: [active]
[TRACE] Waiting 200ms before next try
[WARN] WaitForState timeout after 41s
[WARN] WaitForState starting 30s refresh grace period
[ERROR] WaitForState exceeded refresh grace period
true
`
	if diff := cmp.Diff(want, logged.String()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestConfCanBeShared(t *testing.T) {
	conf := &retry.StateChangeConf{
		Target: []string{"active"}, Timeout: time.Minute,
		Refresh: func() (any, string, error) { return 1, "active", nil },
	}
	var wg sync.WaitGroup
	for range 10 {
		wg.Go(func() {
			if _, err := conf.WaitForState(); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if conf.NotFoundChecks != 0 || conf.ContinuousTargetOccurence != 0 {
		t.Errorf("the defaults were written to the conf: %+v", conf)
	}
}
