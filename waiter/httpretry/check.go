package httpretry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/settle/settle/internal/errclass"
	"github.com/settle/settle/internal/waiterr"
	"github.com/settle/settle/waiter"
)

// Check turns the results of an HTTP call into the error for a wait's callback.
// It never touches the body, which the caller must still close.
//
//	below 400            nil
//	404, 410             waiter.NotFound
//	408, 425, 429        waiter.Retryable and waiter.NotApplied
//	500, 502, 503, 504   waiter.Retryable and waiter.Ambiguous
//	any other            a final error
//
// Retryable becomes [waiter.RetryAfter] if the response says how long to wait. The
// error has the method HTTPStatusCode() int.
//
// A status speaks only for the last request. If a change was sent before it, and
// was answered with a redirect or repeated in doubt by a [Transport], the error
// is [waiter.Ambiguous] and never NotApplied.
//
// Check does not know what else the callback has done. If that goes on after a
// change has succeeded, mark its later errors Ambiguous, or the wait may repeat it all.
//
// If err is not nil, Check returns it without credentials or a query string in its
// text. A failed dial becomes Retryable only for an idempotent method. It does not
// show whether it came after a redirect, so without a Transport a change that was
// applied and then redirected can look as if it was never sent.
func Check(resp *http.Response, err error) error {
	switch {
	case err != nil:
		return markError(err)
	case resp == nil:
		return waiterr.Invalid("httpretry.Check got neither a response nor an error")
	case resp.StatusCode < http.StatusBadRequest:
		return nil
	}
	return markStatus(resp, hasDoubt(resp.Request) || followsChange(resp.Request))
}

func markError(err error) error {
	var failed *url.Error
	if !errors.As(err, &failed) || failed.Err == nil {
		return redact(err)
	}
	switch {
	case strings.HasPrefix(failed.Err.Error(), waiter.ErrOutcomeUnknown.Error()) && !errors.Is(err, waiter.ErrOutcomeUnknown):
		err = &reworded{err.Error(), waiter.ErrOutcomeUnknown} // Client.Timeout kept only the text
	case isIdempotent(strings.ToUpper(failed.Op)) && inChain(err, errclass.FailedDial) && !inChain(err, errclass.Permanent):
		err = waiter.Retryable(err)
	}
	return redact(err)
}

// markStatus returns the error for a status of 400 or more. With doubt, a request
// before this one may have been applied.
func markStatus(resp *http.Response, doubt bool) error {
	status, err := resp.StatusCode, newStatusError(resp)
	switch {
	case doubt || errclass.IsFault(status):
		err = waiter.Ambiguous(err)
	case errclass.IsRefusal(status):
		err = waiter.NotApplied(err)
	}
	switch {
	case status == http.StatusNotFound || status == http.StatusGone:
		return waiter.NotFound(err)
	case errclass.IsRefusal(status) || errclass.IsFault(status):
		return waiter.RetryAfter(err, retryAfter(resp.Header, time.Now()))
	}
	return err
}

type statusError struct {
	text   string
	status int
}

func newStatusError(resp *http.Response) error {
	// resp.Status is the server's text, which could echo anything.
	text := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", resp.StatusCode, http.StatusText(resp.StatusCode)))
	if req := resp.Request; req != nil && req.URL != nil {
		text += " from " + strings.TrimSpace(req.Method+" "+place(req.URL))
	}
	return &statusError{text, resp.StatusCode}
}

func (e *statusError) Error() string       { return e.text }
func (e *statusError) HTTPStatusCode() int { return e.status }

type doubtKey struct{}

// withDoubt returns a copy of req that tells Check that an earlier attempt may
// have been applied. A response has no other place for that: its header is the
// server's, and a Client may wrap its body.
func withDoubt(req *http.Request) *http.Request {
	return req.WithContext(context.WithValue(req.Context(), doubtKey{}, true))
}

func hasDoubt(req *http.Request) bool { return req != nil && req.Context().Value(doubtKey{}) != nil }

// followsChange reports whether redirects led to req from a request that may
// have changed something. Even 307 is sent by servers that have acted.
func followsChange(req *http.Request) bool {
	for req != nil && req.Response != nil {
		if req = req.Response.Request; req == nil || !isSafe(req.Method) || hasDoubt(req) {
			return true
		}
	}
	return false
}
