package httpretry

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/settle/settle/internal/wire"
)

// watched is a request that a Guard has let through.
type watched struct {
	role    wire.Role
	name    string // for messages, if it is one-time
	address string
	advice  string // for its errors, unless a wait will give that
	report  func(o wire.Outcome, doubt string)

	// notJSON, if set, is called if the reply is a 2xx that the client cannot decode.
	// Some clients send the request again then.
	notJSON func()
}

// record notes the request's outcome, and what to say of it if that is in doubt.
func (w *watched) record(o wire.Outcome, doubt string) {
	o.Address = w.address
	w.report(o, doubt)
}

// lost records that the reply was lost with err, and returns the error for the client.
func (w *watched) lost(how string, err error) error {
	if w.role != wire.OneTime {
		w.record(wire.Outcome{Fate: wire.Lost}, "")
		return err
	}
	err = redact(err)
	doubt := fmt.Sprintf("%s %s: %v", w.name, how, err)
	w.record(wire.Outcome{Fate: wire.Lost}, doubt)
	return w.unknown("the request may have taken effect", doubt, err)
}

// A watchedBody is the body of a 2xx, which loses the reply if it breaks.
type watchedBody struct {
	io.ReadCloser
	request *watched
	start   []byte // what has been read, while it is checked for being JSON
	closed  atomic.Bool
}

func (b *watchedBody) Read(p []byte) (int, error) {
	closed := b.closed.Load() // A Read that Close breaks off has lost the reply too.
	n, err := b.ReadCloser.Read(p)
	ended := errors.Is(err, io.EOF)
	if err != nil && !ended && !closed {
		return n, b.request.lost("got only part of its reply", err)
	}
	const mostChecked = 1 << 10
	if b.request.notJSON != nil && len(b.start) < mostChecked {
		b.start = append(b.start, p[:min(n, mostChecked)]...)
		if !mayBeJSON(b.start, ended && n <= mostChecked) {
			b.request.notJSON()
		}
	}
	return n, err
}

func (b *watchedBody) Close() error {
	b.closed.Store(true)
	return b.ReadCloser.Close()
}

// speaksJSON reports whether the client that made req will expect JSON.
func speaksJSON(req *http.Request) bool {
	return strings.Contains(req.Header.Get("Accept")+req.Header.Get("Content-Type"), "json")
}

// mayBeJSON reports whether the start of a body, or the whole, is empty or fits JSON.
func mayBeJSON(start []byte, whole bool) bool {
	err := json.NewDecoder(bytes.NewReader(start)).Decode(new(json.RawMessage))
	return err == nil || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) && !whole
}
