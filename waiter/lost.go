package waiter

import (
	"context"
	"io"
	"net"
	"net/url"
	"slices"
	"syscall"

	"github.com/settle/settle/internal/neterr"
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

// suspectTexts begin the gRPC errors that say nothing of what the server did.
var suspectTexts = []string{
	"rpc error: code = DataLoss",
	"rpc error: code = ResourceExhausted desc = grpc: received message",
	"rpc error: code = Unknown",
}

// unsentTexts begin the errors with which net/http refuses to send a request.
var unsentTexts = []string{
	"http: no Host in request URL",
	"http: server gave HTTP response to HTTPS client",
	"net/http: invalid ",
	"tls: failed to verify certificate",
	"tls: first record does not look like a TLS handshake",
	"unsupported protocol scheme",
	"x509: ",
}

// neverSent reports whether err means that no request went out.
func neverSent(err error) bool {
	if e, ok := err.(*url.Error); ok { //nolint:errorlint // this error alone
		return e.Op == "parse" || e.Err != nil && neterr.BeginsWithAny(e.Err, unsentTexts)
	}
	return neterr.IsFailedDial(err)
}

// isLost reports whether err's type shows that the server may have acted on a
// request whose answer never came.
func isLost(err error) bool {
	_, broken := err.(*net.OpError) //nolint:errorlint // this error alone
	status := statusOf(err)
	return broken || status == 500 || status == 502 || status == 504
}

// soundsLost reports whether err's Timeout, Is or Error method shows the same.
func soundsLost(err error) bool {
	if e, ok := err.(interface{ Timeout() bool }); ok && e.Timeout() {
		return true
	}
	return slices.ContainsFunc(lostErrors, func(lost error) bool { return is(err, lost) }) || neterr.BeginsWithAny(err, lostTexts)
}

// isSuspect reports whether err can follow a request that the server applied,
// although nothing shows that trying again would help.
func isSuspect(err error) bool {
	_, fromClient := err.(*url.Error) //nolint:errorlint // this error alone
	unreadableSuccess := statusOf(err)/100 == 2
	return fromClient || unreadableSuccess || neterr.BeginsWithAny(err, suspectTexts)
}

// statusOf returns the HTTP status that err reports, or 0.
func statusOf(err error) int {
	switch e := err.(type) { //nolint:errorlint // this error alone
	case interface{ HTTPStatusCode() int }:
		return e.HTTPStatusCode()
	case interface{ StatusCode() int }: // version 1 of the AWS SDK
		return e.StatusCode()
	}
	return 0
}
