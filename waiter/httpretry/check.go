package httpretry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/settle/settle/internal/errclass"
	"github.com/settle/settle/internal/waiterr"
	"github.com/settle/settle/waiter"
)

// Check turns the results of an HTTP call into the error for a wait's callback.
// It never touches the body, which the caller must still close.
//
//	below 400    nil
//	404, 410     waiter.NotFound
//	throttled    waiter.Throttled and waiter.NotApplied
//	refused      waiter.Retryable and waiter.NotApplied
//	a fault      waiter.Retryable and waiter.Ambiguous
//	any other    a final error
//
// The package comment says which status is which, and how long a repeat waits. The
// error has the method HTTPStatusCode() int.
//
// A change that was redirected, and then not sent to the new address, is no success
// but [waiter.Ambiguous]. A Client turns it into a GET after a 301, or a 302 that
// only respells the address, and may not follow a 307 or 308.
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
// show what came before it: a redirect, or a request with an Idempotency-Key that
// net/http was sending again. So without a Transport or a [Guard], a change that
// was applied can look as if it was never sent.
func Check(resp *http.Response, err error) error {
	switch {
	case err != nil:
		return redact(markError(err))
	case resp == nil:
		return waiterr.Invalid("httpretry.Check got neither a response nor an error")
	case resp.StatusCode >= http.StatusBadRequest:
		answer := errclass.NewAnswer(resp.StatusCode, resp.Header, false)
		return markAnswer(newStatusError(resp), answer, hasDoubt(resp.Request) || followsChange(resp.Request))
	}
	if redirect := lostRedirect(resp); redirect != nil { //nolint:bodyclose // it is resp, or the Client has closed it
		return waiter.Ambiguous(fmt.Errorf("%w, and the change was not sent to the new address; use that address", newStatusError(redirect)))
	}
	return nil
}

func markError(err error) error {
	var failed *url.Error
	switch {
	case !errors.As(err, &failed) || failed.Err == nil:
		return err
	case strings.HasPrefix(failed.Err.Error(), waiter.ErrOutcomeUnknown.Error()) && !errors.Is(err, waiter.ErrOutcomeUnknown):
		return &reworded{err.Error(), waiter.ErrOutcomeUnknown} // Client.Timeout kept only the text
	}
	return markFailedDial(err, failed)
}

// markFailedDial marks err, which holds a Client's error, as retryable if that is a
// failed dial which is safe to repeat and may go away.
func markFailedDial(err error, failed *url.Error) error {
	if isIdempotentMethod(strings.ToUpper(failed.Op)) && inChain(err, errclass.FailedDial) && !inChain(err, errclass.Permanent) {
		return waiter.Retryable(err)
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
		text += " from " + strings.TrimSpace(req.Method+" "+errclass.Address(req.URL))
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
