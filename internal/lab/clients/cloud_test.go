package clients_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/settle/settle/internal/supervise"
	"github.com/settle/settle/waiter/httpretry"
)

func TestMain(m *testing.M) {
	log.SetOutput(io.Discard) // package retry and linodego log
	supervise.CapSleeps(time.Millisecond)
	os.Exit(m.Run())
}

// forEachSDK runs a subtest for each, all at once. They mostly wait, so
// [testing.T.Parallel], which goes by the number of processors, would be slow.
func forEachSDK(t *testing.T, test func(*testing.T, sdk)) {
	var subtests sync.WaitGroup
	for _, s := range sdks {
		subtests.Go(func() { t.Run(s.name, func(t *testing.T) { test(t, s) }) })
	}
	subtests.Wait()
}

// A cloud is an SDK's API. It makes a resource for each create, whatever its name.
type cloud struct {
	sdk sdk

	mu       sync.Mutex
	made     map[int]int // how many resources have each name
	lastName int
	lastID   int
}

// Names have nine digits, by which a cloud finds one anywhere in a request.
const firstName = 100_000_000

var nameInRequest = regexp.MustCompile(`\d{9}`)

func newCloud(s sdk) *cloud { return &cloud{sdk: s, made: map[int]int{}, lastName: firstName} }

func (c *cloud) newName() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastName++
	return c.lastName
}

func (c *cloud) count(name int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.made[name]
}

func (c *cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	name, _ := strconv.Atoi(nameInRequest.FindString(r.RequestURI + " " + string(body)))
	c.mu.Lock()
	defer c.mu.Unlock()
	if !httpretry.IsReadOnly(r) {
		c.made[name]++
		c.lastID++
	}
	if c.made[name] == 0 {
		c.sdk.fail(w, http.StatusNotFound)
		return
	}
	c.sdk.succeed(w, c.lastID)
}

func (s sdk) succeed(w http.ResponseWriter, id int) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, s.resource, id)
}

// fail sends an error as the API itself would, unlike a gateway's page.
func (s sdk) fail(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, s.failure, "from_the_test")
}

// serveHTTP starts a server, and returns its URL. Closing an httptest.Server would
// close the default transport's connections, which other tests are using.
func serveHTTP(t *testing.T, handler http.HandlerFunc) string {
	l := listen(t)
	server := &http.Server{Handler: handler}
	go func() { _ = server.Serve(l) }() // until Close
	t.Cleanup(func() { server.Close() })
	return "http://" + l.Addr().String()
}
