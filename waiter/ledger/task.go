package ledger

import (
	"context"

	"github.com/settle/settle/internal/supervise"
)

// A task is something that can be waited for, by [waiter.Await] among others.
type task struct {
	done chan struct{}
	err  error // may be read once done is closed
}

func newTask() *task { return &task{done: make(chan struct{})} }

// Wait blocks until the task or ctx has ended. It reports whether the task has,
// and its error.
func (t *task) Wait(ctx context.Context) (bool, error) {
	if !supervise.WaitDone(ctx, t.done) {
		return false, nil
	}
	return true, t.err
}

func (t *task) ended() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}
