// Package neterr holds the tests on a client's error that waiter and httpretry
// share. Each looks at one error alone, without what it wraps.
package neterr

import (
	"net"
	"slices"
	"strings"
)

// IsFailedDial reports whether err means that there was no connection to send on.
func IsFailedDial(err error) bool {
	switch e := err.(type) { //nolint:errorlint // this error alone
	case *net.DNSError:
		return true
	case *net.OpError:
		return e.Op == "dial" || e.Op == "proxyconnect"
	}
	return false
}

// BeginsWithAny reports whether err's text has one of the prefixes. It is for
// errors that have no type to test for.
func BeginsWithAny(err error, prefixes []string) bool {
	text := err.Error()
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
