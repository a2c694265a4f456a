package waitertest_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/settle/settle/waiter"
	"github.com/settle/settle/waiter/httpretry"
	"github.com/settle/settle/waiter/waitertest"
)

// The tests of package createcheck cover the verdicts. These cover what a test shows.

func TestCheckCreatePassesTheExample(t *testing.T) { testCreateServer(t) }

// resender is a client's own retryer, which sends a request again after any 5xx.
type resender struct{}

func (resender) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil || resp.StatusCode < 500 {
		return resp, err
	}
	resp.Body.Close()
	return http.DefaultTransport.RoundTrip(req)
}

func guardAboveRetryer(ctx context.Context, url string) error {
	client := &http.Client{Transport: &httpretry.Guard{Base: resender{}}}
	_, err := waiter.Do(ctx, waiter.Policy{}, func(ctx context.Context) (*http.Response, error) { //nolint:bodyclose // it is closed below
		req, _ := http.NewRequestWithContext(ctx, http.MethodPost, url+"/servers", nil)
		resp, err := client.Do(req)
		if err == nil {
			resp.Body.Close()
		}
		return resp, httpretry.Check(resp, err)
	})
	return err
}

// Each case runs in a child process, since it has to fail a real test.
func TestCheckCreateFailsTheTest(t *testing.T) {
	const childVariable = "WAITERTEST_CHILD"
	runs := 0
	tests := map[string]struct {
		create   func(context.Context, string) error
		failures int // the test's own included
		want     []string
	}{
		"Guard above the retryer": {guardAboveRetryer, 7, []string{
			"the create is POST /servers",
			"--- FAIL: TestCheckCreateFailsTheTest/503",
			"duplicate: api accepted POST /servers 2 times, want 1",
			"Put an httpretry.Guard beneath the client's own retryer",
		}},
		"no request": {func(context.Context, string) error { return nil }, 1, []string{"create sent no request"}},
		"only the first run creates": {func(ctx context.Context, url string) error {
			if runs++; runs > 1 {
				return nil
			}
			return guardAboveRetryer(ctx, url)
		}, 2, []string{"give each run's resource a new name"}},
	}
	if name := os.Getenv(childVariable); name != "" {
		api := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") })
		waitertest.CheckCreate(t, api, tests[name].create)
		return
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			child := exec.Command(os.Args[0], "-test.run=^TestCheckCreateFailsTheTest$", "-test.timeout=2m")
			child.Env = append(os.Environ(), childVariable+"="+name)
			out, err := child.CombinedOutput()
			if got := strings.Count(string(out), "--- FAIL"); err == nil || got != tt.failures {
				t.Errorf("%d tests failed, want %d; the child ended with %v:\n%s", got, tt.failures, err, out)
			}
			for _, want := range tt.want {
				if !strings.Contains(string(out), want) {
					t.Errorf("the output lacks %q:\n%s", want, out)
				}
			}
		})
	}
}
