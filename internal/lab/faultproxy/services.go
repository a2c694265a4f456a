package faultproxy

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// A service holds the words in which one AWS service reports errors.
type service struct {
	contentType, format            string // format takes a code and a message
	internal, throttled, missing   string // error codes
	throttledStatus, missingStatus int
}

var (
	kms = &service{
		contentType: "application/x-amz-json-1.1",
		format:      `{"__type":%q,"message":%q}`,
		internal:    "KMSInternalException",
		throttled:   "ThrottlingException", throttledStatus: http.StatusBadRequest,
		missing: "NotFoundException", missingStatus: http.StatusBadRequest,
	}
	iam = &service{
		contentType: "text/xml",
		format:      `<ErrorResponse><Error><Code>%s</Code><Message>%s</Message></Error></ErrorResponse>`,
		internal:    "ServiceFailure",
		throttled:   "Throttling", throttledStatus: http.StatusBadRequest,
		missing: "NoSuchEntity", missingStatus: http.StatusNotFound,
	}
	s3 = &service{
		contentType: "application/xml",
		format:      `<Error><Code>%s</Code><Message>%s</Message></Error>`,
		internal:    "InternalError",
		throttled:   "SlowDown", throttledStatus: http.StatusServiceUnavailable,
		missing: "NoSuchBucket", missingStatus: http.StatusNotFound,
	}
)

// bucketOps names the S3 operations that the lab makes, by their method.
var bucketOps = map[string]string{
	http.MethodPut:    "CreateBucket",
	http.MethodGet:    "GetBucketLocation",
	http.MethodDelete: "DeleteBucket",
}

// identify tells what a request asks of which service.
func identify(r *http.Request, body []byte) (svc *service, op, subject string) {
	if op, ok := strings.CutPrefix(r.Header.Get("X-Amz-Target"), "TrentService."); ok {
		var params struct{ KeyID string }
		_ = json.Unmarshal(body, &params) // a bad body is the emulator's to refuse
		return kms, op, params.KeyID
	}
	if form, err := url.ParseQuery(string(body)); err == nil && form.Has("Action") {
		return iam, form.Get("Action"), form.Get("RoleName")
	}
	bucket := strings.Trim(r.URL.Path, "/")
	if bucket == "" {
		return s3, "ListBuckets", ""
	}
	return s3, bucketOps[r.Method], bucket
}

func (r *Request) errorReply(status int, code, message string) *Reply {
	return &Reply{
		Status: status,
		Header: http.Header{"Content-Type": {r.service.contentType}},
		Body:   fmt.Appendf(nil, r.service.format, code, message),
	}
}
