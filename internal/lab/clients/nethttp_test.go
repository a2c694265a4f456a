package clients_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"
)

// post returns a call that sends a POST and reads its answer to the end.
func post(client *http.Client, url string) func(context.Context) error {
	return func(ctx context.Context) error {
		req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader("{}"))
		if err != nil {
			return err
		}
		resp, err := client.Do(req)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		_, err = io.Copy(io.Discard, resp.Body)
		return err
	}
}

// goAway is an HTTP/2 GOAWAY frame with NO_ERROR, which admits that every
// stream so far may have been processed.
const goAway = "\x00\x00\x08\x07\x00\x00\x00\x00\x00" + "\x7f\xff\xff\xff" + "\x00\x00\x00\x00"

func TestHTTPLostReplyIsInDoubt(t *testing.T) {
	both := []protocol{http1, http2}
	const soon = 200 * time.Millisecond
	tests := []struct {
		name      string
		protocols []protocol
		fail      func(exchange)
		configure func(*http.Client, *http.Transport)
	}{
		{name: "handler aborts", protocols: both, fail: exchange.abort},
		{name: "connection closed", protocols: both, fail: exchange.hangUp},
		{name: "connection reset", protocols: both, fail: exchange.reset},
		{name: "handler aborts in the body", protocols: both, fail: halfAnswer(exchange.abort)},
		{name: "connection closed in the body", protocols: both, fail: halfAnswer(exchange.hangUp)},
		{name: "connection reset in the body", protocols: both, fail: halfAnswer(exchange.reset)},
		{name: "closed in the status line", protocols: []protocol{http1}, fail: lastWords("HTTP/1.1 2")},
		{name: "closed in a header", protocols: []protocol{http1}, fail: lastWords("HTTP/1.1 200 OK\r\nContent-Ty")},
		{name: "closed in a chunk", protocols: []protocol{http1}, fail: lastWords("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n10\r\nhalf")},
		{name: "GOAWAY and closed", protocols: []protocol{http2}, fail: lastWords(goAway)},
		{name: "garbled frame", protocols: []protocol{http2}, fail: lastWords("\x00\x00\x00\x00\x00\x00\x00\x00\x00")},
		{
			name: "garbled TLS record", protocols: both,
			fail: func(x exchange) {
				_, _ = io.WriteString(x.conn.NetConn(), "\x17\x03\x03\x00\x20"+strings.Repeat("?", 0x20))
				x.staySilent()
			},
		},
		{
			name: "Client.Timeout", protocols: both, fail: exchange.staySilent,
			configure: func(c *http.Client, _ *http.Transport) { c.Timeout = soon },
		},
		{
			name: "ResponseHeaderTimeout", protocols: both, fail: exchange.staySilent,
			configure: func(_ *http.Client, t *http.Transport) { t.ResponseHeaderTimeout = soon },
		},
	}
	for _, tt := range tests {
		for _, proto := range tt.protocols {
			t.Run(string(proto)+" "+tt.name, func(t *testing.T) {
				t.Parallel()
				s := serve(t, proto, tt.fail)
				client := s.Client()
				if tt.configure != nil {
					tt.configure(client, client.Transport.(*http.Transport))
				}
				check(t, inDoubt, post(client, s.URL))
			})
		}
	}
}

// A NAT that forgets a connection tells neither end. An HTTP/2 client finds
// out when its ping goes unanswered.
func TestHTTP2UnansweredPingIsInDoubt(t *testing.T) {
	t.Parallel()
	arrived := make(chan struct{}, 2)
	s := serve(t, http2, func(x exchange) {
		arrived <- struct{}{}
		x.staySilent()
	})
	transport := s.Client().Transport.(*http.Transport)
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: 100 * time.Millisecond, PingTimeout: time.Second}
	transport.DialContext = func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, addr)
		return forgottenConn{conn, arrived}, err
	}
	check(t, inDoubt, post(s.Client(), s.URL))
}

// A forgottenConn loses what is written to it once a request has arrived.
type forgottenConn struct {
	net.Conn
	arrived chan struct{}
}

func (c forgottenConn) Write(p []byte) (int, error) {
	if len(c.arrived) > 0 {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

// The context here is the callback's own, so waiter has only the error to go
// by, and net/http returns a context's cause in place of its error.
func TestHTTPCancelledByTheCallbackIsInDoubt(t *testing.T) {
	for _, proto := range []protocol{http1, http2} {
		for _, cause := range []error{context.Canceled, errors.New("over budget")} {
			t.Run(string(proto)+" "+cause.Error(), func(t *testing.T) {
				cancels := make(chan context.CancelCauseFunc, 1)
				s := serve(t, proto, func(x exchange) {
					(<-cancels)(cause)
					x.staySilent()
				})
				check(t, inDoubt, func(ctx context.Context) error {
					ctx, cancel := context.WithCancelCause(ctx)
					defer cancel(nil)
					cancels <- cancel
					return post(s.Client(), s.URL)(ctx)
				})
			})
		}
	}
}

func TestHTTPRequestNeverSentIsRepeated(t *testing.T) {
	unreached := serve(t, http1, func(exchange) { t.Error("a request arrived") })
	dialWith := func(d *net.Dialer) *http.Client {
		return &http.Client{Transport: &http.Transport{DialContext: d.DialContext}}
	}
	noDNS := &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("no name server") // so no query is sent
	}}
	for name, call := range map[string]func(context.Context) error{
		"refused dial":          post(dialWith(&net.Dialer{}), "http://"+refusingAddr(t)),
		"dial timeout":          post(dialWith(&net.Dialer{Deadline: time.Unix(1, 0)}), unreached.URL),
		"failed look-up":        post(dialWith(&net.Dialer{Resolver: noDNS}), "http://cloud.invalid"),
		"untrusted certificate": post(dialWith(&net.Dialer{}), unreached.URL),
	} {
		t.Run(name, func(t *testing.T) { check(t, repeated, call) })
	}
}

// Nothing was sent, but the error does not show it. Doubt is the safe mistake.
func TestHTTPHandshakeTimeoutIsInDoubt(t *testing.T) {
	client := &http.Client{Transport: &http.Transport{TLSHandshakeTimeout: 50 * time.Millisecond}}
	check(t, inDoubt, post(client, "https://"+listen(t).Addr().String()))
}
