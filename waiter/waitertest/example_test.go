package waitertest_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/settle/settle/waiter"
	"github.com/settle/settle/waiter/waitertest"
)

func ExampleCapSleeps() {
	t := new(exampleT) // in a test, its *testing.T
	defer t.end()

	waitertest.CapSleeps(t, time.Millisecond)

	slow := waiter.Policy{Delay: time.Hour}
	fmt.Println(waiter.Get(context.Background(), slow, func(context.Context) (string, error) {
		return "ready", nil
	}))
	// Output: ready <nil>
}

// exampleT stands in for the *testing.T that an example lacks.
type exampleT struct {
	testing.TB
	cleanup func()
}

func (*exampleT) Helper()            {}
func (t *exampleT) Cleanup(f func()) { t.cleanup = f }
func (t *exampleT) end()             { t.cleanup() }
