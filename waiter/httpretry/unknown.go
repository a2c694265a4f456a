package httpretry

import (
	"fmt"
	"net/http"

	"github.com/settle/settle/internal/errclass"
	"github.com/settle/settle/internal/errdetail"
	"github.com/settle/settle/internal/waiterr"
	"github.com/settle/settle/waiter"
)

// An unknownError is a Guard's unknown outcome. It has the methods by which the
// retryers of the AWS and Azure SDKs know not to try again.
type unknownError struct{ reworded }

func (*unknownError) RetryableError() bool { return false }
func (*unknownError) NonRetriable()        {}

// unknown returns a Guard's error for w. The cause may be nil.
func (w *watched) unknown(what, doubt string, cause error) error {
	text := fmt.Sprintf("%v: %s%s (%s)", waiter.ErrOutcomeUnknown, what, w.advice, errdetail.OneLine(doubt))
	return &unknownError{reworded{text, waiterr.Report{LastErr: cause}.Unknown()}}
}

// describe names req without its secrets.
func describe(req *http.Request) string {
	text := req.Method + " " + errclass.Address(req.URL)
	if name := RPCName(req); name != "" {
		text += " " + name
	}
	return text
}
