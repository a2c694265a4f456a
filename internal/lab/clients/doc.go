// Package clients checks, against the errors that real clients return, which
// failures of a change package waiter holds in doubt.
//
// Each test makes a real request fail on loopback, through net/http,
// aws-sdk-go-v2 or gRPC. The examples are the recipes for what waiter cannot
// recognise by itself.
package clients
