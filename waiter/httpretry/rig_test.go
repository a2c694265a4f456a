package httpretry_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/settle/settle/waiter"
	"github.com/settle/settle/waiter/httpretry"
)

var quick = waiter.Policy{Backoff: waiter.Constant(0)}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// A body counts how often it is closed.
type body struct {
	io.Reader
	closes atomic.Int32
}

func newBody(text string) *body { return &body{Reader: strings.NewReader(text)} }

func (b *body) Close() error {
	b.closes.Add(1)
	if c, ok := b.Reader.(io.Closer); ok {
		return c.Close()
	}
	return nil
}

// A rig is a TLS server on loopback, and a Base that takes each attempt through
// one step of a script. The last step repeats. A step is a status, or one of
//
//	refuse     the dial fails
//	nohost     the host is unknown
//	handshake  the connection ends during the TLS handshake
//	badcert    the server's certificate is not trusted
//	abort      the server reads the request, and aborts its handler
//	cut        the server reads the request, and closes the connection
//	custom     the server calls the rig's custom handler
type rig struct {
	server *httptest.Server
	real   *http.Transport
	custom http.HandlerFunc

	dials, open atomic.Int32

	mu       sync.Mutex
	script   []string
	attempts int
	received []string // the request bodies that the server has read
	bodies   []*body  // the response bodies that Base has returned
}

type connKey struct{}

// eachProtocol runs test with a rig for HTTP/1.1 and for HTTP/2, and then checks
// that every response body and connection has been closed.
func eachProtocol(t *testing.T, test func(*testing.T, *rig)) {
	for _, proto := range []string{"HTTP/1.1", "HTTP/2.0"} {
		t.Run(strings.ReplaceAll(proto, "/", ""), func(t *testing.T) {
			r := newRig(t, proto)
			defer r.server.Close()
			test(t, r)
			eventually(t, "every response body and connection is closed", func() bool {
				(&http.Client{Transport: &httpretry.Transport{Base: r.real}}).CloseIdleConnections()
				return r.open.Load() == 0 && r.allClosed()
			})
		})
	}
}

func newRig(t *testing.T, proto string) *rig {
	r := new(rig)
	r.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Proto != proto {
			t.Errorf("the request came over %s", req.Proto)
		}
		r.serve(w, req)
	}))
	r.server.EnableHTTP2 = proto == "HTTP/2.0"
	r.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	r.server.Config.ConnContext = func(ctx context.Context, c net.Conn) context.Context {
		return context.WithValue(ctx, connKey{}, c)
	}
	r.server.StartTLS()

	r.real = r.server.Client().Transport.(*http.Transport)
	r.real.TLSClientConfig.ClientSessionCache = tls.NewLRUClientSessionCache(1) // these two make
	r.real.TLSClientConfig.CurvePreferences = []tls.CurveID{tls.CurveP256}      // handshakes cheap
	r.real.DialContext = func(ctx context.Context, network, _ string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, r.server.Listener.Addr().String())
		if err != nil {
			return nil, err
		}
		r.dials.Add(1)
		r.open.Add(1)
		return &countedConn{conn, sync.OnceFunc(func() { r.open.Add(-1) })}, nil
	}
	return r
}

type countedConn struct {
	net.Conn
	closed func()
}

func (c *countedConn) Close() error {
	c.closed()
	return c.Conn.Close()
}

func (r *rig) serve(w http.ResponseWriter, req *http.Request) {
	step := req.Header.Get("Step")
	if step == "custom" {
		r.custom(w, req)
		return
	}
	text, _ := io.ReadAll(req.Body)
	r.mu.Lock()
	r.received = append(r.received, string(text))
	r.mu.Unlock()

	switch step {
	case "cut":
		req.Context().Value(connKey{}).(net.Conn).Close()
	case "abort":
		panic(http.ErrAbortHandler)
	default:
		status, _ := strconv.Atoi(step)
		w.Header().Set("Location", "/next")
		w.WriteHeader(status)
		fmt.Fprint(w, "reply ", req.Header.Get("Attempt"))
	}
}

// play starts a script, and returns a client that goes through it.
func (r *rig) play(script string, p waiter.Policy) *http.Client {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.script, r.attempts, r.received = strings.Fields(script), 0, nil
	return &http.Client{Transport: &httpretry.Transport{Base: r, Policy: p}}
}

func (r *rig) RoundTrip(req *http.Request) (*http.Response, error) {
	r.mu.Lock()
	step := r.script[min(r.attempts, len(r.script)-1)]
	r.attempts++
	req.Header.Set("Step", step)
	req.Header.Set("Attempt", strconv.Itoa(r.attempts))
	r.mu.Unlock()

	resp, err := r.transportFor(step).RoundTrip(req)
	if err == nil {
		b := &body{Reader: resp.Body}
		resp.Body = b
		r.mu.Lock()
		r.bodies = append(r.bodies, b)
		r.mu.Unlock()
	}
	return resp, err
}

var (
	errRefused = &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}
	errNoHost  = &net.OpError{Op: "dial", Net: "tcp", Err: &net.DNSError{Err: "no such host", Name: "api.invalid", IsNotFound: true}}
)

func failingDial(err error) *http.Transport {
	return &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return nil, err }}
}

// transportFor returns a transport without a pool for a step that needs a dial.
func (r *rig) transportFor(step string) *http.Transport {
	switch step {
	case "refuse":
		return failingDial(errRefused)
	case "nohost":
		return failingDial(errNoHost)
	case "handshake":
		return &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
			client, server := net.Pipe()
			return client, server.Close()
		}}
	case "badcert":
		fresh := r.real.Clone()
		fresh.TLSClientConfig.ServerName = "other.invalid"
		return fresh
	}
	return r.real
}

// seen returns how many attempts the script has had, and what the server read.
func (r *rig) seen() (attempts int, received []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.attempts, r.received
}

func (r *rig) allClosed() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, b := range r.bodies {
		if b.closes.Load() == 0 {
			return false
		}
	}
	return true
}

// eventually waits for something that net/http does on its own goroutines.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(10 * time.Second); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// newRequest makes a request of the given sort: a method, to which "+key" adds an
// Idempotency-Key and "+stream" a body that cannot be rewound. POST, PUT and PATCH
// carry "payload".
func newRequest(ctx context.Context, sort, url string) *http.Request {
	method, extra, _ := strings.Cut(sort, "+")
	var payload io.Reader
	if strings.HasPrefix(method, "P") {
		payload = strings.NewReader("payload")
	}
	if extra == "stream" {
		payload = newBody("payload")
	}
	req, err := http.NewRequestWithContext(ctx, method, url, payload)
	if err != nil {
		panic(err)
	}
	if extra == "key" {
		req.Header.Set("Idempotency-Key", "k")
	}
	return req
}

// do sends req, and returns the outcome in a few words.
func do(client *http.Client, req *http.Request) string {
	resp, err := client.Do(req)
	if err != nil {
		return outcome(err)
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	if err != nil {
		return fmt.Sprint(resp.StatusCode, " unreadable")
	}
	return strings.TrimSpace(fmt.Sprint(resp.StatusCode, " ", string(text)))
}

// call is a wait's callback that sends one request.
func call(client *http.Client, sort, url string) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		resp, err := client.Do(newRequest(ctx, sort, url))
		if err == nil {
			defer resp.Body.Close()
		}
		return "called", httpretry.Check(resp, err)
	}
}

func outcome(err error) string {
	var status interface{ HTTPStatusCode() int }
	switch {
	case err == nil:
		return "ok"
	case errors.Is(err, waiter.ErrOutcomeUnknown):
		return "unknown"
	case errors.Is(err, waiter.ErrMaxAttempts):
		return "gave up"
	case errors.Is(err, waiter.ErrTimeout):
		return "timeout"
	case errors.Is(err, context.Canceled):
		return "canceled"
	case errors.Is(err, waiter.ErrInvalid):
		return "invalid"
	case errors.Is(err, errNoHost):
		return "no host"
	case errors.Is(err, errRefused):
		return "refused"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return "bad certificate"
	case errors.As(err, &status):
		return fmt.Sprint("status ", status.HTTPStatusCode())
	}
	return "error"
}
