package supervise

import (
	"context"
	"errors"
	"time"
)

// A Callback is what a [Runner] calls. It is an interface, so that a wait need
// not allocate a closure to adapt its user's function.
type Callback[T any] interface {
	Call(context.Context) (T, error)
}

// Func is a function as a [Callback].
type Func[T any] func(context.Context) (T, error)

// Call calls f.
func (f Func[T]) Call(ctx context.Context) (T, error) { return f(ctx) }

// A Grace is the time that a call has to return, from the end of its context.
type Grace struct {
	Lasts   time.Duration
	OrFrom  <-chan struct{} // if set, closing it begins the grace too
	OnBegin func()          // if set, called by Run
}

// DefaultGrace is how long a grace lasts unless the user says otherwise.
const DefaultGrace = 30 * time.Second

// A Result is how a callback ended.
type Result[T any] struct {
	Value       T
	Err         error
	Panic       *Panic        // if set, Value and Err mean nothing
	Returned    time.Duration // on the wait's clock
	Overtime    time.Duration // how much of its grace it had used
	Interrupted bool          // its context had ended by then
	Cause       error         // with this cause, if that was known yet
}

// ErrGoexit is the error of a callback that called [runtime.Goexit].
var ErrGoexit = errors.New("the callback ended its goroutine without returning")

// A Panic is a recovered panic.
type Panic struct {
	Value any
	Stack []byte
}

// PanicAs returns p as an *E, which is waiter.PanicError. If p's value is one
// already, from an inner wait, it is returned as it is, with the first stack.
func PanicAs[E ~struct {
	Value any
	Stack []byte
}](p *Panic) *E {
	if inner, ok := p.Value.(*E); ok {
		return inner
	}
	e := E(*p)
	return &e
}
