package httpretry

import (
	"net/http"
	"strings"
)

// isSafe reports whether RFC 9110 says that method changes nothing.
func isSafe(method string) bool {
	switch method {
	case "", http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace:
		return true
	}
	return false
}

func isIdempotentMethod(method string) bool {
	return isSafe(method) || method == http.MethodPut || method == http.MethodDelete
}

func isIdempotent(req *http.Request) bool { return isIdempotentMethod(req.Method) || hasKey(req) }

func hasKey(req *http.Request) bool {
	return strings.TrimSpace(req.Header.Get("Idempotency-Key")) != ""
}

// dropEmptyKey removes an idempotency key that no server could go by. net/http
// would resend the request because the header is there.
func dropEmptyKey(h http.Header) {
	for _, name := range []string{"Idempotency-Key", "X-Idempotency-Key"} {
		if strings.TrimSpace(h.Get(name)) == "" {
			h.Del(name)
		}
	}
}
