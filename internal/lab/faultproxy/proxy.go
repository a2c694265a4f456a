// Package faultproxy stands between an AWS client and an emulator, on
// loopback, and delays, drops, throttles or hides what the emulator does.
//
// It speaks enough of KMS, IAM and S3 to name a request's operation and to
// refuse it in the words that the service would use.
package faultproxy

import (
	"context"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
)

// Proxy is a running proxy. It is safe for concurrent use.
type Proxy struct {
	faulty, faultless *httptest.Server
	stop              context.CancelFunc

	mu     sync.Mutex
	queued map[string][]Fault // by operation
	others Fault
	counts map[string]int // by operation
}

// Start starts a proxy with no faults for the emulator at url. It adds header
// to every request that it forwards. The caller must Close it.
func Start(url string, header http.Header) *Proxy {
	ctx, stop := context.WithCancel(context.Background())
	p := &Proxy{stop: stop, queued: map[string][]Fault{}, others: Pass, counts: map[string]int{}}
	emulator := &upstream{url: url, header: header}
	p.faulty = httptest.NewServer(handler(ctx, emulator, func(r *Request) *Reply { return p.faultFor(r.Op)(r) }))
	p.faultless = httptest.NewServer(handler(ctx, emulator, Pass))
	return p
}

// URL returns the endpoint to give to the client under test.
func (p *Proxy) URL() string { return p.faulty.URL }

// FaultlessURL returns an endpoint that shows the truth: its requests meet no
// fault, and are not counted.
func (p *Proxy) FaultlessURL() string { return p.faultless.URL }

// Close drops the replies that are being held back, and blocks until every
// request has ended.
func (p *Proxy) Close() {
	p.stop()
	p.faulty.Close()
	p.faultless.Close()
}

// Next queues faults for the coming requests of one operation, such as
// "CreateKey": one fault for each request, in order.
func (p *Proxy) Next(op string, faults ...Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.queued[op] = append(p.queued[op], faults...)
}

// Otherwise sets the fault for the requests that have none queued.
func (p *Proxy) Otherwise(f Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.others = f
}

// Count returns how many requests of one operation have arrived.
func (p *Proxy) Count(op string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.counts[op]
}

func (p *Proxy) faultFor(op string) Fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.counts[op]++
	queue := p.queued[op]
	if len(queue) == 0 {
		return p.others
	}
	p.queued[op] = queue[1:]
	return queue[0]
}

func handler(ctx context.Context, emulator *upstream, fault Fault) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		req, err := newRequest(ctx, r, emulator)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		reply := fault(req)
		if reply == nil {
			panic(http.ErrAbortHandler) // net/http closes the connection
		}
		maps.Copy(w.Header(), reply.Header)
		w.WriteHeader(reply.Status)
		_, _ = w.Write(reply.Body) // fails only if the client has left
	}
}
