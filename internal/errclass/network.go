package errclass

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/url"
	"slices"
	"strings"
	"syscall"
)

// lostErrors mean that a call ended without its reply.
var lostErrors = []error{
	context.Canceled, context.DeadlineExceeded,
	io.EOF, io.ErrUnexpectedEOF, io.ErrClosedPipe, net.ErrClosed,
	syscall.ECONNRESET, syscall.ECONNABORTED, syscall.EPIPE,
}

// These lists hold the beginnings of errors that have no type to test for:
// net/http does not export its own, and gRPC's would cost every user a dependency.
var (
	// The call ended without its reply.
	lostTexts = []string{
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

	// The error says nothing of what the server did.
	unreadableTexts = []string{
		"rpc error: code = DataLoss",
		"rpc error: code = ResourceExhausted desc = grpc: message too large",
		"rpc error: code = ResourceExhausted desc = grpc: received message",
		"rpc error: code = ResourceExhausted desc = grpc: trying to send message",
		"rpc error: code = ResourceExhausted desc = stream terminated by RST_STREAM",
		"rpc error: code = ResourceExhausted desc = trying to send message",
		"rpc error: code = Unknown",
	}

	// net/http refused to send the request, and would refuse again.
	rejectedTexts = []string{
		"http: nil Request.",
		"http: no Host in request URL",
		"http: server gave HTTP response to HTTPS client",
		"net/http: invalid ",
		"tls: failed to verify certificate",
		"tls: first record does not look like a TLS handshake",
		"unsupported protocol scheme",
		"x509: ",
	}
)

func beginsWithAny(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// FailedDial reports whether err means that there was no connection to send on.
func FailedDial(err error) bool {
	switch e := err.(type) { //nolint:errorlint // this error alone
	case *net.DNSError:
		return true
	case *net.OpError:
		return e.Op == "dial" || e.Op == "proxyconnect"
	}
	return false
}

// Rejected reports whether err is net/http's refusal of a request or a server.
func Rejected(err error) bool { return beginsWithAny(err.Error(), rejectedTexts) }

// NeverSent reports whether an error from a client means that no request went out.
func NeverSent(err error) bool {
	if e, ok := err.(*url.Error); ok { //nolint:errorlint // this error alone
		return e.Op == "parse" || e.Err != nil && Rejected(e.Err)
	}
	return FailedDial(err)
}

// Permanent reports whether a request that was never sent would fail again.
func Permanent(err error) bool {
	switch e := err.(type) { //nolint:errorlint // this error alone
	case *net.DNSError:
		return e.IsNotFound
	case x509.CertificateInvalidError, x509.HostnameError, x509.UnknownAuthorityError, tls.RecordHeaderError:
		return true
	}
	return CertificateAlert(err) || Rejected(err)
}

// CertificateAlert reports whether the server refused the client's certificate.
func CertificateAlert(err error) bool {
	e, ok := err.(*net.OpError) //nolint:errorlint // this error alone
	return ok && e.Op == "remote error" && strings.Contains(e.Error(), "certificate")
}

// Lost reports whether err's type shows that the server may have acted on a
// request whose answer never came. That makes waiter.Get repeat a read, which
// programs rely on it not to do for other faults and shapes: add none here.
func Lost(err error) bool {
	var status int
	switch e := err.(type) { //nolint:errorlint // this error alone
	case *net.OpError:
		return true
	case interface{ HTTPStatusCode() int }:
		status = e.HTTPStatusCode()
	case interface{ StatusCode() int }: // version 1 of the AWS SDK
		status = e.StatusCode()
	}
	return status == 500 || status == 502 || status == 504
}

// SaysLost reports whether err's Timeout or Is method, or its text, shows the same.
func SaysLost(err error, text string) bool {
	if e, ok := err.(interface{ Timeout() bool }); ok && e.Timeout() {
		return true
	}
	return slices.ContainsFunc(lostErrors, func(lost error) bool { return Is(err, lost) }) || beginsWithAny(text, lostTexts)
}

// MayHideSuccess reports whether err can follow a request that the server applied,
// although nothing shows that trying again would help.
func MayHideSuccess(err error, text string) bool {
	return FromClient(err) || beginsWithAny(text, unreadableTexts)
}

// FromClient reports whether err is the wrapper that an http.Client puts on its errors.
func FromClient(err error) bool {
	_, ok := err.(*url.Error) //nolint:errorlint // this error alone
	return ok
}

// Address returns the parts of u that hold no secret.
func Address(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
}
