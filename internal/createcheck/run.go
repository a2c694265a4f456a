package createcheck

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/settle/settle/internal/supervise"
)

// These keep a check short whatever the create's own limits are. Tests shorten them.
var (
	hangLasts   = time.Second                            // until the context is cancelled, and again until the connection drops
	cancelAfter = 15 * time.Second                       // from the start of a run
	returnIn    = supervise.DefaultGrace + 5*time.Second // from the cancellation
)

// A run is one call of the create, and the server that it talks to.
type run struct {
	check  *Check
	fault  Fault
	cancel context.CancelFunc

	err        error       // the create's
	cancelled  bool        // its context had ended when it returned
	sawContext atomic.Bool // some request was made with that context

	mu       sync.Mutex // held while the API runs
	over     bool
	requests []*request
	struck   *request
}

// run calls the create on a new address, so that no Guard remembers an earlier run.
func (c *Check) run(f Fault) (*run, error) {
	// Closing an httptest.Server would also close the default transport's
	// connections, under any test that runs in parallel.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer time.AfterFunc(cancelAfter, cancel).Stop()

	r := &run{check: c, fault: f, cancel: cancel}
	server := &http.Server{Handler: r}
	go func() { _ = server.Serve(listener) }() // until Close

	err = r.call(ctx, "http://"+listener.Addr().String())
	server.Close()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.over = true
	return r, err
}

// call calls the create, and fails if that does not return.
func (r *run) call(ctx context.Context, url string) error {
	trace := &httptrace.ClientTrace{GetConn: func(string) { r.sawContext.Store(true) }}
	result := make(chan error, 1)
	go func() {
		defer close(result)
		result <- r.check.create(httptrace.WithClientTrace(ctx, trace), url)
	}()

	var returned bool
	select {
	case r.err, returned = <-result:
	case <-ctx.Done():
		select {
		case r.err, returned = <-result:
		case <-time.After(returnIn):
			return fmt.Errorf("create has not returned %v after its context was cancelled; pass ctx to the wait", returnIn)
		}
	}
	if r.cancelled = ctx.Err() != nil; !returned {
		return errors.New("create ended its goroutine, as t.Fatal does; return the error instead")
	}
	return nil
}

func (r *run) ServeHTTP(w http.ResponseWriter, httpReq *http.Request) {
	req, err := readRequest(httpReq)
	if err != nil {
		panic(http.ErrAbortHandler) // the client has given up
	}
	fault := r.answer(req, httpReq)
	if fault.effect == hang && staysFor(httpReq, hangLasts) {
		r.cancel() // as the create's own limit would, in the end
		staysFor(httpReq, hangLasts)
	}
	fault.write(w, req.reply)
}

// staysFor reports whether the client still waits for its reply after d.
func staysFor(req *http.Request, d time.Duration) bool {
	select {
	case <-req.Context().Done():
		return false
	case <-time.After(d):
		return true
	}
}

// answer records req and the API's reply, and returns the fault that strikes it, if any.
func (r *run) answer(req *request, httpReq *http.Request) Fault {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.over {
		panic(http.ErrAbortHandler)
	}
	r.requests = append(r.requests, req)
	strikes := func(when moment) bool { return r.struck == nil && r.fault.when == when }

	if strikes(beforeCreate) && req.kind == r.check.target.kind && !req.readOnly ||
		strikes(atFollowUp) && slices.ContainsFunc(r.requests, r.check.isAcceptedCreate) {
		r.struck = req
		return r.fault
	}
	reply := httptest.NewRecorder()
	r.check.api.ServeHTTP(reply, httpReq)
	if req.reply = reply; strikes(afterCreate) && r.check.isAcceptedCreate(req) {
		r.struck = req
		return r.fault
	}
	return Fault{}
}

// mostToList is how many requests a message lists. The rest are likely polls.
const mostToList = 12

// String lists what happened, for the end of a message.
func (r *run) String() string {
	var b strings.Builder
	for _, req := range r.requests[:min(len(r.requests), mostToList)] {
		fmt.Fprintf(&b, "\t%s: ", req)
		switch {
		case req == r.struck && req.reply == nil:
			fmt.Fprintf(&b, "the client got %d, and api saw nothing\n", r.fault.status)
		case req == r.struck:
			fmt.Fprintf(&b, "api answered %d, but the client got: %s\n", req.reply.Code, r.fault.Name)
		case req.reply == nil:
			b.WriteString("api panicked\n")
		default:
			fmt.Fprintf(&b, "api answered %d\n", req.reply.Code)
		}
	}
	if more := len(r.requests) - mostToList; more > 0 {
		fmt.Fprintf(&b, "\tand %d more\n", more)
	}
	if r.cancelled {
		b.WriteString("\tthe check cancelled the context, so as not to wait longer\n")
	}
	fmt.Fprintf(&b, "\tcreate returned: %v", r.err)
	return b.String()
}
