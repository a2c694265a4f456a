package main

import (
	"net/http"
	"time"

	"github.com/settle/settle/waiter/httpretry"
)

// guardedClient returns a client that does not resend a create in doubt. Package
// retry gives its callbacks no context, so the Guard has to remember requests.
func guardedClient() *http.Client {
	return &http.Client{Transport: &httpretry.Guard{
		Remember: time.Hour,
		Idempotent: func(req *http.Request) bool {
			switch httpretry.RPCName(req) {
			case "ScheduleKeyDeletion", "DeleteRole": // KMS and IAM delete by POST
				return true
			}
			return req.Method == http.MethodPut || req.Method == http.MethodDelete
		},
	}}
}
