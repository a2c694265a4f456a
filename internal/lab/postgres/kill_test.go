//go:build e2e && unix

package postgres_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/settle/settle/waiter"
	"github.com/settle/settle/waiter/httpretry"
	"github.com/settle/settle/waiter/ledger"
)

const (
	// replicaEnv is set for a test binary that is run as a replica, to be killed.
	replicaEnv = "LEDGER_TEST_REPLICA"

	replicas = 4
	keys     = 200
	kills    = 100
)

// replicaMain sees to it that every key has its resource, and prints "key id" for each.
func replicaMain(dsn, cloudURL string) {
	db, err := sql.Open("pgx", dsn)
	if err != nil {
		log.Fatal(err)
	}
	db.SetMaxOpenConns(2)
	patient := waiter.Policy{Timeout: time.Minute, Backoff: waiter.Constant(50 * time.Millisecond), Mark: waiter.Retryable}
	l, err := waiter.Get(background, patient, func(ctx context.Context) (*ledger.Ledger, error) {
		return ledger.OpenPostgres(ctx, db, ledger.Postgres{Lease: time.Second})
	})
	if err != nil {
		log.Fatal(err)
	}

	order := make(chan int, keys)
	for _, n := range rand.Perm(keys) {
		order <- n
	}
	close(order)
	var wg sync.WaitGroup
	for range 16 {
		wg.Go(func() {
			for n := range order {
				key := strconv.Itoa(n)
				o := op{Call: request(http.MethodPost, cloudURL, key), Find: request(http.MethodGet, cloudURL, key), ResendAfter: time.Second}
				for {
					id, err := ledger.Once(background, l, key, waiter.Policy{Backoff: waiter.Constant(100 * time.Millisecond)}, o)
					if err == nil {
						fmt.Println(key, id)
						break
					}
				}
			}
		})
	}
	wg.Wait()
}

func request(method, cloudURL, key string) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		query := url.Values{"key": {key}, "tag": {ledger.Token(ctx)}, "pid": {strconv.Itoa(os.Getpid())}}
		req, err := http.NewRequestWithContext(ctx, method, cloudURL+"?"+query.Encode(), nil)
		if err != nil {
			return "", err
		}
		resp, err := http.DefaultClient.Do(req)
		if err == nil {
			defer resp.Body.Close()
		}
		if err := httpretry.Check(resp, err); err != nil {
			return "", err
		}
		id, err := io.ReadAll(resp.Body)
		return string(id), err
	}
}

// A killingCloud makes a resource for every create, whatever its tag. It spreads
// the kills over the creates, so that they all fall while there is work to do.
type killingCloud struct {
	mu       sync.Mutex
	random   *rand.Rand
	alive    map[string]*os.Process // by ID
	made     map[string][]string    // the IDs, by key
	tagged   map[string]string
	count    int
	killed   int
	found    int
	restarts chan struct{}
}

func (c *killingCloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key, tag, pid := r.FormValue("key"), r.FormValue("tag"), r.FormValue("pid")
	if r.Method == http.MethodGet {
		if c.tagged[tag] == "" {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		c.found++
		fmt.Fprint(w, c.tagged[tag])
		return
	}

	create := func() string {
		c.count++
		id := fmt.Sprint("r-", c.count)
		c.made[key], c.tagged[tag] = append(c.made[key], id), id
		return id
	}
	if c.killed == kills || c.count < c.killed*(keys-10)/kills {
		fmt.Fprint(w, create())
		return
	}
	if c.alive[pid] == nil {
		panic(http.ErrAbortHandler) // The request of a dead process is lost.
	}
	switch c.killed % 3 {
	case 0: // The request is lost.
	case 1: // The reply is lost.
		create()
	case 2: // The kill may fall while the success is being stored.
		id := create()
		w.Header().Set("Content-Length", strconv.Itoa(len(id)))
		fmt.Fprint(w, id)
		_ = http.NewResponseController(w).Flush()
		time.Sleep(time.Duration(c.random.IntN(3000)) * time.Microsecond)
	}
	_ = c.alive[pid].Kill()
	delete(c.alive, pid)
	if c.killed++; c.killed == kills/3 || c.killed == 2*kills/3 {
		c.restarts <- struct{}{}
	}
	panic(http.ErrAbortHandler)
}

// runReplica starts a replica again until it ends by itself, and returns all that it printed.
func (c *killingCloud) runReplica(ctx context.Context, dsn, cloudURL string) (string, error) {
	self, err := os.Executable()
	var stdout, stderr strings.Builder
	for err == nil {
		cmd := exec.CommandContext(ctx, self, dsn, cloudURL)
		cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), replicaEnv+"=1"), &stdout, &stderr
		c.mu.Lock()
		if err = cmd.Start(); err == nil {
			c.alive[strconv.Itoa(cmd.Process.Pid)] = cmd.Process
		}
		c.mu.Unlock()
		if err == nil && cmd.Wait() == nil {
			return stdout.String(), nil
		}
		if stderr.Len() > 0 {
			err = errors.New(stderr.String())
		}
	}
	return "", err
}

// It is not parallel, since it takes all the processor that there is.
func TestReplicasMakeEachResourceOnceUnderKillsAndRestarts(t *testing.T) {
	s := ownServer(t)
	cloud := &killingCloud{
		random: rand.New(rand.NewPCG(1, 2)), restarts: make(chan struct{}, 2),
		alive: map[string]*os.Process{}, made: map[string][]string{}, tagged: map[string]string{},
	}
	api := httptest.NewServer(cloud)
	defer api.Close()
	ctx, cancel := context.WithTimeout(background, 5*time.Minute)
	defer cancel()

	var printed [replicas]string
	var wg sync.WaitGroup
	defer wg.Wait()
	defer cancel()
	for i := range replicas {
		wg.Go(func() {
			var err error
			if printed[i], err = cloud.runReplica(ctx, dsn(s.dir), api.URL); err != nil {
				t.Error(err)
				cancel()
			}
		})
	}
	// The second outage outlasts every lease.
	for _, outage := range []time.Duration{0, 1500 * time.Millisecond} {
		select {
		case <-cloud.restarts:
		case <-ctx.Done():
			t.Fatal("the replicas did not get far enough")
		}
		must(t, s.crash())
		time.Sleep(outage)
		must(t, s.start())
	}
	wg.Wait()

	cloud.mu.Lock()
	defer cloud.mu.Unlock()
	t.Logf("%d resources for %d keys, after %d kills; Find hit %d times", cloud.count, len(cloud.made), cloud.killed, cloud.found)
	if cloud.count != keys || len(cloud.made) != keys || cloud.killed != kills {
		t.Errorf("want %d resources, one for each key, and %d kills", keys, kills)
	}
	for line := range strings.Lines(strings.Join(printed[:], "")) {
		if key, id, _ := strings.Cut(strings.TrimSpace(line), " "); fmt.Sprint(cloud.made[key]) != "["+id+"]" {
			t.Fatalf("a replica got %q for key %s, which has %q", id, key, cloud.made[key])
		}
	}
	if left := open(t, connect(t, "pgx", dsn(s.dir)), ledger.Postgres{}).Unsettled(); len(left) > 0 {
		t.Errorf("Unsettled = %+v", left)
	}
}
