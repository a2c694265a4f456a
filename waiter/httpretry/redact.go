package httpretry

import (
	"errors"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/settle/settle/internal/errclass"
)

// secrets match the parts of an error's text that may hold one, each after a
// group that stays. The text is all there is to go by: net/http, Base and the
// caller each put URLs in their errors, a redirect's among them.
var secrets = []*regexp.Regexp{
	regexp.MustCompile(`("[^\s"?]*)\?(?:\\.|[^"\\])*`), // the query of a quoted URL
	regexp.MustCompile(`(/[^\s"?]*)\?[^\s"]+`),         // the query of a bare one
	regexp.MustCompile(`(://)[^\s"/]*@`),               // a user and password
	regexp.MustCompile(`(malformed MIME header).*`),    // a line of a response's header
}

// redact returns err without secrets in its text.
func redact(err error) error {
	if err == nil {
		return nil
	}
	text := err.Error()
	var failed *url.Error
	if errors.As(err, &failed) {
		if u, err := url.Parse(failed.URL); err != nil || failed.Op == "parse" {
			text = strings.ReplaceAll(text, failed.Error(), "the URL is malformed") // the reason quotes it
		} else {
			text = strings.ReplaceAll(text, strconv.Quote(failed.URL), strconv.Quote(errclass.Address(u)))
		}
	}
	for _, secret := range secrets {
		text = secret.ReplaceAllString(text, "$1")
	}
	if text == err.Error() {
		return err
	}
	return &reworded{text, err}
}

// A reworded is err with another text.
type reworded struct {
	text string
	err  error
}

func (e *reworded) Error() string { return e.text }
func (e *reworded) Unwrap() error { return e.err }
