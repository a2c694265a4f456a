package httpretry

import (
	"context"
	"net/http/httptrace"
	"sync/atomic"

	"github.com/settle/settle/internal/errclass"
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
		return t.unconnected.Load() || inChain(err, errclass.FailedDial) || inChain(err, errclass.Rejected)
	case 1:
		// In TLS 1.3 the client's side of the handshake is done before the server
		// has looked at its certificate.
		return inChain(err, errclass.CertificateAlert)
	}
	return false
}

// vouchedFor reports whether Base itself has marked err as not applied. After ctx
// has ended, the mark may be on the cause of that, and speak of another call.
func (t *trace) vouchedFor(ctx context.Context, err error) bool {
	return ctx.Err() == nil && !t.resent() && errclass.MarksOn(err).Has(errclass.NotApplied)
}

// inChain reports whether err or an error that it wraps passes test. It does not
// look into joined errors, where one part proves nothing about the rest.
func inChain(err error, test func(error) bool) (found bool) {
	errclass.Walk(err, func(err error) bool {
		_, wraps := err.(interface{ Unwrap() error })
		found = test(err)
		return wraps && !found
	})
	return found
}
