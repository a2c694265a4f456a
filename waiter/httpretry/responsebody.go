package httpretry

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/settle/settle/internal/supervise"
)

// A responseBody ends its request's context when it is closed.
type responseBody struct {
	io.ReadCloser
	cancel func()
}

func newResponseBody(body io.ReadCloser, cancel func()) io.ReadCloser {
	b := &responseBody{body, cancel}
	if w, ok := body.(io.Writer); ok { // after 101 Switching Protocols
		return struct {
			*responseBody
			io.Writer
		}{b, w}
	}
	return b
}

func (b *responseBody) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}

func (b *responseBody) interrupt() { b.cancel() }

// A body that takes more reads or more time than this is not worth its connection.
const (
	aheadReads    = 64
	aheadSize     = 4 << 10
	aheadPatience = 200 * time.Millisecond
)

// A readAhead is the body of a response that may be discarded or may turn out to
// be the last. It is read into memory in the background, which serves both ends:
// the connection is free for the next attempt, and the body outlives the deadline
// that the wait may run into. Read does not wait for more than it returns.
type readAhead struct {
	body      io.ReadCloser
	closeBody func() error
	atEnd     func() // called by Read
	giveUp    time.Time

	chunks chan []byte // has room for all, and is closed after the last
	done   chan struct{}
	err    error  // what ended body, if anything has; set before both channels close
	rest   []byte // of the chunk that Read is on
}

// readingAhead returns a copy of resp with a readAhead for its body. net/http
// writes resp's Trailer when the body ends, so the copy gets it only from Read.
func readingAhead(resp *http.Response) *http.Response {
	ahead := *resp
	r := &readAhead{
		body:      resp.Body,
		closeBody: sync.OnceValue(resp.Body.Close),
		atEnd:     func() { ahead.Trailer = resp.Trailer },
		giveUp:    time.Now().Add(aheadPatience),
		chunks:    make(chan []byte, aheadReads),
		done:      make(chan struct{}),
	}
	ahead.Body, ahead.Trailer = r, resp.Trailer.Clone()
	go r.fill()
	return &ahead
}

func (r *readAhead) fill() {
	defer close(r.done)
	defer close(r.chunks)
	for range aheadReads {
		chunk := make([]byte, aheadSize)
		n, err := r.body.Read(chunk)
		r.chunks <- chunk[:n]
		if r.err = err; err != nil {
			_ = r.closeBody() // Close reports it
			return
		}
	}
}

func (r *readAhead) Read(p []byte) (n int, err error) {
	defer func() {
		if errors.Is(err, io.EOF) {
			r.atEnd()
		}
	}()
	for len(r.rest) == 0 {
		chunk, ok := <-r.chunks
		switch {
		case ok:
			r.rest = chunk
		case r.err != nil:
			return 0, r.err
		default:
			return r.body.Read(p)
		}
	}
	n = copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

// complete reports whether the body has been read to its end and closed. It
// blocks until that is known, or until the response is aheadPatience old.
func (r *readAhead) complete() bool {
	return r.stopsWithin(time.Until(r.giveUp)) && r.err != nil
}

// Close interrupts fill first, because not every body can be closed during a Read.
func (r *readAhead) Close() error {
	if body, ok := r.body.(interface{ interrupt() }); ok {
		body.interrupt()
	}
	r.stopsWithin(aheadPatience)
	return r.closeBody()
}

// stopsWithin blocks until fill has ended or d has passed, and reports whether it has.
func (r *readAhead) stopsWithin(d time.Duration) bool {
	ctx, cancel := context.WithTimeout(context.Background(), d)
	defer cancel()
	return supervise.WaitDone(ctx, r.done)
}
