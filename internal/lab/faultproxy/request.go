package faultproxy

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"sync"
)

// Request is a client's request that has not reached the emulator yet.
type Request struct {
	Op      string // the operation, such as "CreateKey"
	Subject string // the key ID, role name or bucket that it names, if any

	// OnApplied, if set, is shown the emulator's reply, whatever becomes of it.
	OnApplied func(*Reply)

	ctx      context.Context // ends when the proxy closes, not when the client leaves
	original *http.Request
	body     []byte
	service  *service
	upstream *upstream
}

// Reply is an HTTP response, read in full.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

func newRequest(ctx context.Context, r *http.Request, u *upstream) (*Request, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	svc, op, subject := identify(r, body)
	return &Request{Op: op, Subject: subject, ctx: ctx, original: r, body: body, service: svc, upstream: u}, nil
}

// Apply sends the request to the emulator and returns its reply. Like a real
// cloud, it carries on when the client gives up.
func (r *Request) Apply() *Reply {
	reply, err := r.upstream.send(r)
	if err != nil {
		return r.errorReply(http.StatusBadGateway, "EmulatorUnreachable", err.Error())
	}
	if r.OnApplied != nil {
		r.OnApplied(reply)
	}
	return reply
}

// upstream is the emulator. It is given one request at a time, so a look-up
// that follows an abandoned create sees it, however slow the machine is: only
// a fault hides anything.
type upstream struct {
	url    string
	header http.Header
	turn   sync.Mutex
}

// transport opens a connection for each request, so that it never resends one.
var transport = &http.Transport{DisableKeepAlives: true}

func (u *upstream) send(r *Request) (*Reply, error) {
	u.turn.Lock()
	defer u.turn.Unlock()

	out, err := http.NewRequestWithContext(r.ctx, r.original.Method, u.url+r.original.RequestURI, bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	maps.Copy(out.Header, r.original.Header)
	maps.Copy(out.Header, u.header)
	resp, err := transport.RoundTrip(out)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, err
	}
	return &Reply{Status: resp.StatusCode, Header: resp.Header, Body: body}, nil
}
