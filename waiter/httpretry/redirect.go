package httpretry

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/settle/settle/internal/errclass"
)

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

// lostRedirect returns the redirect, among those that led to resp and resp itself,
// that asked for a change to be sent elsewhere where it then was not. It returns nil
// if there is none.
func lostRedirect(resp *http.Response) *http.Response {
	var followedBy *http.Request
	for ; resp != nil && resp.Request != nil; followedBy, resp = resp.Request, resp.Request.Response {
		req := resp.Request
		if isSafe(req.Method) || followedBy != nil && followedBy.Method == req.Method {
			continue
		}
		switch resp.StatusCode {
		case http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
			return resp
		case http.StatusFound: // it may also point to the result
			if to, err := resp.Location(); err == nil && req.URL != nil && respells(to, req.URL) {
				return resp
			}
		}
	}
	return nil
}

// respells reports whether to is the same resource as from, with another scheme or
// host or a slash more or less.
func respells(to, from *url.URL) bool {
	return errclass.Address(to) != errclass.Address(from) && strings.TrimSuffix(to.Path, "/") == strings.TrimSuffix(from.Path, "/")
}
