//go:build e2e

package e2e_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// A result is how a tofu command ended, and what it left behind.
type result struct {
	command string
	ok      bool
	cloud   inventory
	state   []string // IDs
	stderr  string
}

// An inventory is what is really in the cloud: each resource's name, by its ID.
type inventory map[string]string

// An outcome is what a test expects of a result.
type outcome struct {
	ok           bool
	cloud, state int
	says, omits  []string // key phrases of the error that the user reads
}

func succeeds(cloud, state int) outcome { return outcome{ok: true, cloud: cloud, state: state} }

func fails(cloud, state int, says ...string) outcome {
	return outcome{cloud: cloud, state: state, says: says}
}

func (o outcome) without(phrases ...string) outcome {
	o.omits = phrases
	return o
}

func (o outcome) String() string {
	return fmt.Sprintf("%s, %d in the cloud, %d in the state", map[bool]string{true: "succeeded", false: "failed"}[o.ok], o.cloud, o.state)
}

func (r result) outcome() outcome { return outcome{ok: r.ok, cloud: len(r.cloud), state: len(r.state)} }

// message returns tofu's errors on one line, whatever width it wrapped them to.
func (r result) message() string {
	_, errs, _ := strings.Cut(r.stderr, "\nError: ")
	return strings.Join(strings.Fields(errs), " ")
}

// log records the result, which is how -v prints the README's table.
func (r result) log(t *testing.T) {
	t.Helper()
	t.Logf("%s %v\n%s", r.command, r.outcome(), r.message())
}

func (r result) check(t *testing.T, want outcome) {
	t.Helper()
	r.log(t)
	if got := r.outcome(); got.String() != want.String() {
		t.Errorf("%s %v; want: %v", r.command, got, want)
	}
	for _, id := range r.state {
		if _, exists := r.cloud[id]; !exists {
			t.Errorf("%s is in the state but not in the cloud", id)
		}
	}
	for _, phrase := range want.says {
		if !strings.Contains(r.message(), phrase) {
			t.Errorf("the user is not told %q", phrase)
		}
	}
	for _, phrase := range want.omits {
		if strings.Contains(r.message(), phrase) {
			t.Errorf("the user is told %q", phrase)
		}
	}
}

// sideBySide runs one scenario for each of the helpers in wants, in parallel
// with each other and with the other scenarios.
func sideBySide[Want any](t *testing.T, wants map[helpers]Want, scenario func(*testing.T, helpers, Want)) {
	t.Parallel()
	for _, h := range slices.Sorted(maps.Keys(wants)) {
		t.Run(string(h), func(t *testing.T) {
			t.Parallel()
			scenario(t, h, wants[h])
		})
	}
}
