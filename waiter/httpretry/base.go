package httpretry

import "net/http"

// originalDefault keeps a Transport or Guard that is made the default from calling itself.
var originalDefault = http.DefaultTransport

// baseField returns the Base of a Transport or Guard, and nil for anything else.
func baseField(rt http.RoundTripper) http.RoundTripper {
	switch rt := rt.(type) {
	case *Transport:
		return rt.Base
	case *Guard:
		return rt.Base
	}
	return nil
}

// baseOf returns what a Transport or Guard sends its requests through.
func baseOf(self http.RoundTripper) http.RoundTripper {
	if base := baseField(self); base != nil {
		return base
	}
	for rt := http.DefaultTransport; rt != nil; rt = baseField(rt) {
		if rt == self {
			return originalDefault
		}
	}
	return http.DefaultTransport
}

func closeIdleConnections(base http.RoundTripper) {
	if base, ok := base.(interface{ CloseIdleConnections() }); ok {
		base.CloseIdleConnections()
	}
}
