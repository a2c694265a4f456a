package errclass

// Status returns the HTTP status that err reports, or 0.
func Status(err error) int {
	switch e := err.(type) { //nolint:errorlint // this error alone
	case interface{ HTTPStatusCode() int }:
		return e.HTTPStatusCode()
	case interface{ StatusCode() int }: // version 1 of the AWS SDK
		return e.StatusCode()
	}
	return 0
}

// IsRefusal reports whether status means that the server did not act on the
// request, and may later.
func IsRefusal(status int) bool { return status == 408 || status == 425 || status == 429 }

// IsFault reports whether status means a passing failure, before or after the
// server acted on the request.
func IsFault(status int) bool {
	return status == 500 || status == 502 || status == 503 || status == 504
}
