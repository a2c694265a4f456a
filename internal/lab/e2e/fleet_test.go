//go:build e2e

package e2e_test

import (
	"encoding/json"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/settle/settle/internal/lab/faultproxy"
)

// TestFleetUnderRandomFaults keeps the processors busy, so it runs by itself,
// before the tests that set short timeouts.
func TestFleetUnderRandomFaults(t *testing.T) {
	for _, h := range []helpers{withSDK, withRetry, withGuard, withWaiter} {
		t.Run(string(h), func(t *testing.T) {
			t.Parallel()
			w, aws := awsWorkspace(t, h, "key", "bucket")
			w.set("keys", "30")
			w.set("buckets", "20")
			storm := newStorm()
			aws.Otherwise(storm.fault)

			applied, destroyed := w.apply(), w.destroy()
			storm.check(t)
			switch h {
			case withWaiter:
				applied.check(t, succeeds(50, 50))
				destroyed.check(t, succeeds(0, 0))
			case withGuard:
				untracked := checkUntrackedKeysAreNamed(t, applied)
				applied.check(t, fails(len(applied.state)+untracked, len(applied.state), unknown))
				destroyed.check(t, succeeds(untracked, 0))
			default: // the AWS SDK's retryer repeats each create whose reply is lost
				applied.log(t)
				destroyed.log(t)
				if len(applied.duplicates()) == 0 || len(destroyed.cloud) <= len(destroyed.state) {
					t.Error("no duplicate was made and left behind")
				}
				return
			}
			if twice := applied.duplicates(); len(twice) > 0 {
				t.Errorf("made twice: %q", twice)
			}
		})
	}
}

// duplicates returns the names that more than one resource in the cloud has.
func (r result) duplicates() (names []string) {
	seen := map[string]bool{}
	for _, name := range r.cloud {
		if seen[name] {
			names = append(names, name)
		}
		seen[name] = true
	}
	return names
}

// checkUntrackedKeysAreNamed returns how many resources the state lacks. Each must
// be a key whose address is in an error that says "outcome unknown".
func checkUntrackedKeysAreNamed(t *testing.T, r result) (untracked int) {
	t.Helper()
	errs := strings.Split(r.message(), " Error: ")
	for id, name := range r.cloud {
		if slices.Contains(r.state, id) {
			continue
		}
		untracked++
		_, index, isKey := strings.Cut(name, "-key-")
		address := "lab_key.this[" + index + "]"
		tells := func(err string) bool { return strings.Contains(err, address) && strings.Contains(err, unknown) }
		if !isKey || !slices.ContainsFunc(errs, tells) {
			t.Errorf("%s (%s) is not in the state, and no error tells of it", name, id)
		}
	}
	if untracked == 0 {
		t.Error("no create was left in doubt")
	}
	t.Logf("%d errors, for %d keys that exist untracked", len(errs), untracked)
	return untracked
}

const (
	stormSeed = 1
	hiddenFor = time.Second // less than resend_after in providers/framework.tf
)

// stormFaults are the faults of a storm, each as likely as the others.
var stormFaults = []struct {
	name  string
	fault faultproxy.Fault
}{
	{"throttled", faultproxy.Throttle},
	{"request dropped", faultproxy.DropRequest},
	{"reply dropped", faultproxy.DropReply},
	{"500 after applying", faultproxy.FailAfterApplying},
	{"delayed", faultproxy.Delay(500 * time.Millisecond)},
}

// A storm hits 40% of creates and 10% of other requests with a random fault,
// and hides each new resource for a while.
//
// Each operation has seeded dice of its own, so the nth CreateKey meets the
// same fault in every run, however the operations interleave. The exception is
// a request about one resource, which is spared after two faults in a row. Whether
// it outlasts the AWS SDK's three attempts would otherwise be up to the scheduler.
type storm struct {
	mu      sync.Mutex
	dice    map[string]*rand.Rand // by operation
	created map[string]time.Time  // by key ID or bucket name
	dealt   map[string]int        // by the fault's name
	inARow  map[string]int        // faults, by operation and subject
}

func newStorm() *storm {
	return &storm{dice: map[string]*rand.Rand{}, created: map[string]time.Time{}, dealt: map[string]int{}, inARow: map[string]int{}}
}

func (s *storm) fault(r *faultproxy.Request) *faultproxy.Reply {
	if r.Op == "CreateKey" || r.Op == "CreateBucket" {
		r.OnApplied = func(reply *faultproxy.Reply) { s.noteCreated(r, reply) }
		return s.pick(r, 0.4)(r)
	}
	return s.pick(r, 0.1)(r)
}

func (s *storm) pick(r *faultproxy.Request, chance float64) faultproxy.Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.Op != "CreateBucket" && time.Since(s.created[r.Subject]) < hiddenFor {
		s.dealt["hidden"]++
		return faultproxy.Hide
	}
	if s.dice[r.Op] == nil {
		op := fnv.New64()
		op.Write([]byte(r.Op))
		s.dice[r.Op] = rand.New(rand.NewPCG(stormSeed, op.Sum64()))
	}
	request := r.Op + " " + r.Subject
	if s.dice[r.Op].Float64() >= chance || r.Subject != "" && s.inARow[request] == 2 {
		s.inARow[request] = 0
		return faultproxy.Pass
	}
	s.inARow[request]++
	f := stormFaults[s.dice[r.Op].IntN(len(stormFaults))]
	s.dealt[f.name]++
	return f.fault
}

func (s *storm) noteCreated(r *faultproxy.Request, reply *faultproxy.Reply) {
	id := r.Subject
	var key struct{ KeyMetadata struct{ KeyID string } }
	if json.Unmarshal(reply.Body, &key) == nil {
		id = key.KeyMetadata.KeyID
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if id != "" {
		s.created[id] = time.Now()
	}
}

// check fails the test if the run was spared some kind of fault.
func (s *storm) check(t *testing.T) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	t.Log("faults:", s.dealt)
	if len(s.dealt) != len(stormFaults)+1 {
		t.Error("some kind of fault never struck")
	}
}
