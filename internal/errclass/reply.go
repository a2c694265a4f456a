package errclass

import (
	"compress/flate"
	"compress/gzip"
	"encoding/json"
	"encoding/xml"
	"net/http"
)

// A Reply is what a client's error tells of the server's reply.
type Reply struct {
	Answer                       // NoAnswer if it has no status
	Request        *http.Request // may be nil
	ThrottlingCode bool
	Undecodable    bool // there is no status, and the error came from reading a body
}

// ReplyIn reads err and the errors beneath it as one, since clients spread the
// status, the code and the cause over several. It stops at a mark, at a joined
// error and at the given cause of the context's end, which may be nil.
func ReplyIn(err, cause error) Reply {
	var r Reply
	var s shape
	Walk(err, func(err error) bool {
		switch err.(type) { //nolint:errorlint // this error alone
		case *Marked, *json.MarshalerError: // the second is about a request
			return false
		}
		if Same(err, cause) {
			return false
		}
		if s.status == 0 {
			s = shapeOf(err)
		}
		r.ThrottlingCode = r.ThrottlingCode || hasThrottlingCode(err)
		parts := Parts(err)
		r.Undecodable = r.Undecodable || isDecodingError(err, len(parts) == 0)
		return len(parts) == 1
	})
	if s.status != 0 {
		r.Answer, r.Request, r.Undecodable = NewAnswer(s.status, s.header, r.ThrottlingCode), s.request, false
	}
	return r
}

// MayHideSuccess reports whether a change that failed with this reply may have been applied.
func (r Reply) MayHideSuccess() bool { return r.Kind == Fault || r.Status/100 == 2 || r.Undecodable }

// decodingTexts begin the errors of net/http's chunked reader, and those of package
// xml that have no type.
var decodingTexts = []string{
	"chunked encoding contains too much non-data",
	"chunked line ends with bare LF",
	"empty hex number for chunk length",
	"header line too long",
	"http chunk length too large",
	"invalid CR in chunked line",
	"invalid byte in chunk length",
	"malformed chunked encoding",
	"xml: encoding ",
	"xml: unsupported version",
}

func isDecodingError(err error, leaf bool) bool {
	switch err.(type) { //nolint:errorlint // this error alone
	case *json.SyntaxError, *json.UnmarshalTypeError, *xml.SyntaxError, xml.UnmarshalError, flate.CorruptInputError:
		return true
	}
	return Same(err, gzip.ErrHeader) || Same(err, gzip.ErrChecksum) || leaf && beginsWithAny(err.Error(), decodingTexts)
}
