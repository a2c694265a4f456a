// Package errclass says what a client's error shows: what an HTTP status means,
// and whether a request was never sent or lost its reply. It is the one place for
// such lists. Unless a function says otherwise, it looks at one error alone,
// without what that wraps.
package errclass

import (
	"reflect"

	"github.com/settle/settle/internal/errdetail"
)

// MaxParts is the most errors that are read in one tree, so that a cycle ends.
const MaxParts = 10_000

// Parts returns the errors that err wraps. Some may be nil.
func Parts(err error) []error {
	switch e := err.(type) { //nolint:errorlint // one step of a walk
	case interface{ WrappedErrors() []error }: // go-multierror, whose Unwrap hides the marks
		return e.WrappedErrors()
	case interface{ Unwrap() []error }:
		return e.Unwrap()
	case interface{ Unwrap() error }:
		return []error{e.Unwrap()}
	case interface{ OrigErrs() []error }: // version 1 of the AWS SDK, whose OrigErr never ends for a batch
		return e.OrigErrs()
	}
	return nil
}

// Walk calls visit for err, and for its parts if visit returns true, and so on
// down. Unlike [errors.Is], it survives any error: it returns false if it stopped
// at a nil pointer, a method that panics or [MaxParts].
func Walk(err error, visit func(error) bool) (complete bool) {
	defer func() { _ = recover() }()
	left := MaxParts
	var walk func(error) bool
	walk = func(err error) bool {
		if left--; left < 0 || IsNilPointer(err) {
			return false
		}
		if err != nil && visit(err) {
			for _, part := range Parts(err) {
				if !walk(part) {
					return false
				}
			}
		}
		return true
	}
	return walk(err)
}

// MayHold reports whether a part of err passes test, or may do so because err cannot
// be read to its end. It does not look inside a wait's error.
func MayHold(err error, test func(error) bool) bool {
	found := false
	return !Walk(err, func(part error) bool {
		found = found || test(part)
		return !found && !errdetail.IsWaits(part)
	}) || found
}

// IsNilPointer reports whether err is a nil pointer inside an interface. That is
// often a success which a function has returned with the wrong type.
func IsNilPointer(err error) bool {
	v := reflect.ValueOf(err)
	return v.Kind() == reflect.Pointer && v.IsNil()
}

// Is is [errors.Is] for err alone.
func Is(err, target error) bool {
	e, ok := err.(interface{ Is(error) bool })
	return err == target || ok && e.Is(target) //nolint:errorlint // err alone
}

// Same is a == b, except that it goes by type where == would panic.
func Same(a, b error) bool {
	return reflect.TypeOf(a) == reflect.TypeOf(b) && (!reflect.ValueOf(b).Comparable() || a == b) //nolint:errorlint // identity
}
