package batch

import (
	"errors"
	"reflect"
	"strings"

	"github.com/settle/settle/internal/errclass"
	"github.com/settle/settle/waiter"
)

// An inconclusive is list's error in a form that cannot pass for the absence of a
// key. Some APIs fail a whole list call for one missing key, and a wait for any of
// the others to be gone must not succeed on that.
//
// It has no Unwrap, because [errors.Is] would follow that whatever Is says.
type inconclusive struct{ err error }

var _ errclass.Inconclusive = (*inconclusive)(nil)

func (e *inconclusive) Error() string       { return e.err.Error() }
func (e *inconclusive) Inconclusive() error { return e.err }

func (e *inconclusive) Is(target error) bool {
	return target != waiter.ErrNotFound && errors.Is(e.err, target)
}

// As hides the NotFoundError of package retry, and of each plugin SDK.
func (e *inconclusive) As(target any) bool {
	return !strings.HasSuffix(reflect.TypeOf(target).String(), ".NotFoundError") && errors.As(e.err, target)
}
