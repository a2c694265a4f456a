package clients_test

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
)

type protocol string

const (
	http1 protocol = "HTTP/1.1"
	http2 protocol = "HTTP/2.0"
)

// An exchange is a request that the server has read in full, and so may have
// applied. Its methods are the ways to fail from there.
type exchange struct {
	http.ResponseWriter
	request *http.Request
	conn    *tls.Conn
}

type connKey struct{}

// serve starts a TLS server on which every request ends in fail.
func serve(t *testing.T, proto protocol, fail func(exchange)) *httptest.Server {
	s := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if protocol(r.Proto) != proto {
			t.Errorf("the request came over %s, want %s", r.Proto, proto)
		}
		_, _ = io.Copy(io.Discard, r.Body)
		fail(exchange{w, r, r.Context().Value(connKey{}).(*tls.Conn)})
	}))
	s.EnableHTTP2 = proto == http2
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.Config.ConnContext = func(ctx context.Context, c net.Conn) context.Context {
		return context.WithValue(ctx, connKey{}, c)
	}
	s.StartTLS()
	t.Cleanup(s.Close)
	return s
}

// abort closes an HTTP/1.1 connection, and resets an HTTP/2 stream.
func (exchange) abort() { panic(http.ErrAbortHandler) }

func (x exchange) hangUp() { x.conn.Close() }

func (x exchange) reset() {
	tcp := x.conn.NetConn().(*net.TCPConn)
	_ = tcp.SetLinger(0)
	tcp.Close()
}

// staySilent waits until the client gives up. It then aborts, because a handler that
// returns sends a 200, which a client that is still closing can read.
func (x exchange) staySilent() {
	<-x.request.Context().Done()
	x.abort()
}

// halfAnswer returns a failure that strikes in the middle of a 200's body.
func halfAnswer(fail func(exchange)) func(exchange) {
	return func(x exchange) {
		x.Header().Set("Content-Length", "100")
		_, _ = io.WriteString(x, `{"KeyMetadata":`)
		_ = http.NewResponseController(x.ResponseWriter).Flush()
		fail(x)
	}
}

// lastWords returns a failure that writes raw bytes and hangs up.
func lastWords(raw string) func(exchange) {
	return func(x exchange) {
		_, _ = io.WriteString(x.conn, raw)
		x.hangUp()
	}
}

func answer(status int, body string) func(exchange) {
	return func(x exchange) {
		x.WriteHeader(status)
		_, _ = io.WriteString(x, body)
	}
}
