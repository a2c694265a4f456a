package httpretry

import (
	"context"
	"net/http"

	"github.com/settle/settle/waiter"
)

// defaultAttempts applies where a Policy sets no limit of its own.
const defaultAttempts = 4

// A Transport is an [http.RoundTripper] that repeats what is safe to repeat. The
// zero value works. It is safe for concurrent use while its fields stay unchanged.
type Transport struct {
	// Base makes each attempt. Nil means [http.DefaultTransport].
	//
	// The hooks of [net/http/httptrace] tell whether a request was sent. With a Base
	// that calls none, only a failed dial or look-up and an invalid request count
	// as never sent. Any other error of Base is a lost reply, so put what can fail
	// before sending, such as fetching a token, around the Transport instead.
	Base http.RoundTripper

	// Policy sets the limits and the pace. With neither Timeout nor MaxAttempts,
	// there are 4 attempts. Its timeouts end when the response's header arrives.
	//
	// RetryIf is asked about errors that are otherwise final, such as an unknown
	// host, and not about statuses. To Observe, any status from 400 up is an error.
	Policy waiter.Policy

	// Idempotent reports whether sending a request twice is harmless. With nil,
	// that is so for GET, HEAD, OPTIONS, TRACE, PUT and DELETE, and for a request
	// with an Idempotency-Key header. The Transport never adds that header.
	//
	// Whatever Idempotent says, an [http.Transport] may itself resend a request
	// that has such a key or one of the first four methods, and over HTTP/2 any
	// that the server refuses or resets with PROTOCOL_ERROR. [Check] then holds a
	// change's failure in doubt.
	Idempotent func(*http.Request) bool
}

// RoundTrip sends req, and repeats it as the package comment says. It blocks until
// there is a response to return, or until the limit and at most the Policy's Grace
// more. It does not change req, and always closes its body.
//
// The response's body is readable until it is closed or req's context ends, unless
// the limit had already cancelled the attempt that brought it. A response that
// comes after Grace is closed; [waiter.Await], with [*http.Response] as its type,
// still gives the status and header of one that would have ended the wait.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	x := &exchange{base: t.base(), req: req, body: requestBody{req: req}}
	x.kind = t.kindOf(req, x.body.oneShot())

	var running error
	defer func() {
		if running == nil {
			x.close()
			return
		}
		go func() { // x is the attempt's until that ends
			_, _ = waiter.Await[*http.Response](context.Background(), running) //nolint:bodyclose // x holds it
			x.close()
		}()
	}()

	err := x.wait(t.policy())
	if e := gaveUp(err); e != nil && e.Running {
		running = err
		return nil, err
	}
	return x.result(err)
}

// CloseIdleConnections calls that method of Base, if it has one, so that
// [http.Client.CloseIdleConnections] works.
func (t *Transport) CloseIdleConnections() {
	if base, ok := t.base().(interface{ CloseIdleConnections() }); ok {
		base.CloseIdleConnections()
	}
}

func (t *Transport) base() http.RoundTripper {
	switch {
	case t.Base != nil:
		return t.Base
	case http.DefaultTransport == t:
		return originalDefault
	}
	return http.DefaultTransport
}

// originalDefault keeps a Transport that is made the default from calling itself.
var originalDefault = http.DefaultTransport

func (t *Transport) policy() waiter.Policy {
	p := t.Policy
	if p.Timeout == 0 && p.MaxAttempts == 0 {
		p.MaxAttempts = defaultAttempts
	}
	return p
}

// A kind is what repeating a request would do.
type kind uint8

const (
	read       kind = iota // nothing
	idempotent             // the same change again
	atMostOnce             // a second change, or it cannot be sent twice
)

func (t *Transport) kindOf(req *http.Request, oneShot bool) kind {
	harmless := isIdempotent(req.Method) || hasKey(req)
	if t.Idempotent != nil {
		harmless = t.Idempotent(req)
	}
	switch {
	case !harmless || oneShot:
		return atMostOnce
	case isSafe(req.Method):
		return read
	}
	return idempotent
}

// isSafe reports whether RFC 9110 says that method changes nothing.
func isSafe(method string) bool {
	switch method {
	case "", http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace:
		return true
	}
	return false
}

func isIdempotent(method string) bool {
	return isSafe(method) || method == http.MethodPut || method == http.MethodDelete
}

func hasKey(req *http.Request) bool { return req.Header.Get("Idempotency-Key") != "" }
