package httpretry

import "github.com/settle/settle/internal/errclass"

// RetryAfter is the parser of a response's hints, for the table and the fuzz test.
var RetryAfter = errclass.RetryAfter
