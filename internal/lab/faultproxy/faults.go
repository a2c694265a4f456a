package faultproxy

import (
	"net/http"
	"time"
)

// A Fault decides what becomes of a request. It returns the reply to send, or
// nil to close the connection without one.
type Fault func(*Request) *Reply

// Pass is no fault at all.
func Pass(r *Request) *Reply { return r.Apply() }

// DropRequest closes the connection without applying the request.
func DropRequest(*Request) *Reply { return nil }

// DropReply applies the request, and then closes the connection.
func DropReply(r *Request) *Reply {
	r.Apply()
	return nil
}

// FailAfterApplying applies the request, and then answers 500.
func FailAfterApplying(r *Request) *Reply {
	r.Apply()
	return r.errorReply(http.StatusInternalServerError, r.service.internal, "We encountered an internal error")
}

// Throttle refuses the request as over the rate limit, without applying it.
func Throttle(r *Request) *Reply {
	return r.errorReply(r.service.throttledStatus, r.service.throttled, "Rate exceeded")
}

// Hide answers that the resource does not exist, as a stale replica would.
func Hide(r *Request) *Reply {
	return r.errorReply(r.service.missingStatus, r.service.missing, r.Subject+" does not exist")
}

// Delay applies the request at once, and answers d later.
func Delay(d time.Duration) Fault {
	return func(r *Request) *Reply {
		reply := r.Apply()
		select {
		case <-time.After(d):
			return reply
		case <-r.ctx.Done():
			return nil
		}
	}
}

// Hang applies the request, and keeps the connection open and silent until the
// proxy is closed. If applied is not nil, it is called in between.
func Hang(applied func()) Fault {
	return func(r *Request) *Reply {
		r.Apply()
		if applied != nil {
			applied()
		}
		<-r.ctx.Done()
		return nil
	}
}
