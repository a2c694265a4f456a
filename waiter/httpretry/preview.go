package httpretry

import (
	"bytes"
	"io"
	"net/http"
)

// previewSize is how much of a body a hook may read.
const previewSize = 64 << 10

// A preview lets hooks read the start of a request's body, and still has all of it
// for the server. It reads nothing until a hook does.
//
// It reads Body itself, because some clients' GetBody returns that same reader.
type preview struct {
	req    *http.Request
	closed bool // nothing more may be read ahead
	read   []byte
	err    error
}

// newPreview returns a preview of req. With early it reads a form at once, so that
// a hook can still learn the RPC's name once the request has been sent.
func newPreview(req *http.Request, early bool) *preview {
	stream := req.ContentLength <= 0 && req.GetBody == nil // it may be waiting for the response
	p := &preview{req: req, closed: !hasBody(req) || stream}
	if early && isForm(req) {
		p.head()
	}
	return p
}

func hasBody(req *http.Request) bool { return req.Body != nil && req.Body != http.NoBody }

// head returns the start of the body.
func (p *preview) head() []byte {
	if !p.closed {
		size := int64(previewSize)
		if p.req.ContentLength > 0 {
			size = min(size, p.req.ContentLength)
		}
		p.closed = true
		p.read, p.err = io.ReadAll(io.LimitReader(p.req.Body, size))
	}
	return p.read
}

// forHook returns a copy of the request whose body ends after the head.
func (p *preview) forHook() *http.Request {
	if !hasBody(p.req) {
		return p.req
	}
	view := *p.req
	view.Body = &headReader{head: p.head}
	return &view
}

// release returns the request with its whole body. It is called once at most.
func (p *preview) release() *http.Request {
	p.closed = true
	if len(p.read) == 0 && p.err == nil {
		return p.req
	}
	whole := *p.req
	whole.Body = &rejoined{bytes.NewReader(p.read), p.err, p.req.Body}
	if int64(len(p.read)) == p.req.ContentLength && p.err == nil && p.req.Trailer == nil {
		// net/http sends a body that is in memory together with the header. It also reads
		// once more after sending, when a retryer may have rewound the original.
		p.req.Body.Close()
		whole.Body = io.NopCloser(bytes.NewReader(p.read))
	}
	return &whole
}

// headOf returns the start of req's body, and leaves req with all of it.
func headOf(req *http.Request) []byte {
	if view, ok := req.Body.(*headReader); ok {
		return view.head()
	}
	p := newPreview(req, false)
	head := p.head()
	if whole := p.release(); whole != req {
		req.Body = whole.Body
	}
	return head
}

// A headReader is a body as a hook sees it.
type headReader struct {
	head   func() []byte
	offset int64
}

func (r *headReader) Read(p []byte) (int, error) {
	n, err := bytes.NewReader(r.head()).ReadAt(p, r.offset)
	r.offset += int64(n)
	return n, err
}

func (*headReader) Close() error { return nil }

// rejoined is a body with what was read of it put back.
type rejoined struct {
	head *bytes.Reader
	err  error // what ended that reading, if anything
	io.ReadCloser
}

func (b *rejoined) Read(p []byte) (int, error) {
	switch {
	case b.head.Len() > 0:
		return b.head.Read(p)
	case b.err != nil:
		return 0, b.err
	}
	return b.ReadCloser.Read(p)
}
