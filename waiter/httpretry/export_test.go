package httpretry

// RetryAfter is the parser of a response's hints, for the table and the fuzz test.
var RetryAfter = retryAfter
