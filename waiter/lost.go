package waiter

import (
	"context"
	"io"
	"net"
	"slices"
	"strings"
	"syscall"
)

// The functions here look at one error alone, without what it wraps.

// lostErrors mean that a call ended without its reply.
var lostErrors = []error{
	context.Canceled, context.DeadlineExceeded,
	io.EOF, io.ErrUnexpectedEOF, io.ErrClosedPipe, net.ErrClosed,
	syscall.ECONNRESET, syscall.ECONNABORTED, syscall.EPIPE,
}

// lostTexts begin the errors that mean the same but have no type to test for:
// net/http does not export its own, and gRPC's would cost every user a dependency.
var lostTexts = []string{
	"net/http: HTTP/1.x transport connection broken",
	"net/http: request canceled",
	"http: server closed idle connection",
	"http: unexpected EOF reading trailer",
	"http2: client conn", // lost, closed, or force closed
	"http2: server sent GOAWAY",
	"http2: Transport received GOAWAY",
	"stream error: stream ID",
	"connection error: ",
	"rpc error: code = Canceled",
	"rpc error: code = DeadlineExceeded",
	"rpc error: code = Internal",
	"rpc error: code = Unavailable",
}

// neverSent reports whether err means that there was no connection to send on.
func neverSent(err error) bool {
	switch e := err.(type) { //nolint:errorlint // this error alone
	case *net.DNSError:
		return true
	case *net.OpError:
		return e.Op == "dial" || e.Op == "proxyconnect"
	}
	return false
}

// isLost reports whether err's type shows that the server may have acted on a
// request whose answer never came.
func isLost(err error) bool {
	switch e := err.(type) { //nolint:errorlint // this error alone
	case *net.OpError:
		return true
	case interface{ HTTPStatusCode() int }:
		status := e.HTTPStatusCode()
		return status == 500 || status == 502 || status == 504
	}
	return false
}

// soundsLost reports whether err's Timeout, Is or Error method shows the same.
func soundsLost(err error) bool {
	if e, ok := err.(interface{ Timeout() bool }); ok && e.Timeout() {
		return true
	}
	text := err.Error()
	return slices.ContainsFunc(lostErrors, func(lost error) bool { return is(err, lost) }) ||
		slices.ContainsFunc(lostTexts, func(lost string) bool { return strings.HasPrefix(text, lost) })
}
