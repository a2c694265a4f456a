package httpretry

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"

	"github.com/settle/settle/internal/neterr"
)

// A trace records how far one attempt got.
//
// An attempt counts as sent once it has a connection. The hooks for writing
// would draw a finer line, but they run on another goroutine, and can do so after
// RoundTrip has returned its error.
type trace struct {
	unconnected atomic.Bool  // it was seen without a connection
	connections atomic.Int32 // how many it has had
}

func (t *trace) hooks() *httptrace.ClientTrace {
	return &httptrace.ClientTrace{
		GetConn: func(string) { t.unconnected.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { t.connections.Add(1) },
	}
}

// resent reports whether Base may have sent the request more than once.
func (t *trace) resent() bool { return t.connections.Load() > 1 }

// neverSent reports whether there is proof that an attempt which failed with err
// did not reach the server. Silent hooks are none: Base may not call them.
func (t *trace) neverSent(err error) bool {
	switch t.connections.Load() {
	case 0:
		return t.unconnected.Load() || inChain(err, neterr.IsFailedDial) || inChain(err, isInvalidRequest)
	case 1:
		// In TLS 1.3 the client's side of the handshake is done before the server
		// has looked at its certificate.
		return inChain(err, isCertificateAlert)
	}
	return false
}

// isPermanent reports whether an attempt that was never sent would fail again.
func isPermanent(err error) bool {
	return inChain(err, func(err error) bool {
		switch e := err.(type) { //nolint:errorlint // inChain unwraps
		case *net.DNSError:
			return e.IsNotFound
		case *tls.CertificateVerificationError, tls.RecordHeaderError,
			x509.CertificateInvalidError, x509.HostnameError, x509.UnknownAuthorityError:
			return true
		}
		return errors.Is(err, http.ErrSchemeMismatch) || isCertificateAlert(err) || isInvalidRequest(err)
	})
}

// inChain reports whether err or an error that it wraps passes test. It does not
// look into joined errors, where one part proves nothing about the rest.
func inChain(err error, test func(error) bool) bool {
	for ; err != nil; err = errors.Unwrap(err) {
		if test(err) {
			return true
		}
	}
	return false
}

// isCertificateAlert reports whether the server refused the client's certificate.
func isCertificateAlert(err error) bool {
	e, ok := err.(*net.OpError) //nolint:errorlint // inChain unwraps
	return ok && e.Op == "remote error" && strings.Contains(e.Error(), "certificate")
}

// invalidTexts begin the errors with which net/http rejects a request before it
// asks for a connection. They have no type.
var invalidTexts = []string{
	"http: nil Request.",
	"http: no Host in request URL",
	"net/http: invalid header",
	"net/http: invalid method",
	"net/http: invalid trailer",
	"unsupported protocol scheme",
}

func isInvalidRequest(err error) bool { return neterr.BeginsWithAny(err, invalidTexts) }
