package retry_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/settle/settle/retry"
)

func ExampleStateChangeConf_WaitForStateContext() {
	states := []string{"creating", "active"}
	conf := &retry.StateChangeConf{
		Pending: []string{"creating"},
		Target:  []string{"active"},
		Timeout: 10 * time.Minute,
		Refresh: func() (result any, state string, err error) {
			state, states = states[0], states[1:]
			return "server-1", state, nil
		},
	}
	fmt.Println(conf.WaitForStateContext(context.Background()))
	// Output: server-1 <nil>
}

func ExampleRetryContext() {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	createKey := func(ctx context.Context) error {
		cancel() // the user presses Ctrl-C while the request is on its way
		return ctx.Err()
	}

	err := retry.RetryContext(ctx, time.Minute, func() *retry.RetryError {
		if err := createKey(ctx); err != nil {
			return retry.NonRetryableError(err)
		}
		return nil
	})
	if errors.Is(err, retry.ErrOutcomeUnknown) {
		fmt.Println("the key may exist, so do not create it again")
	}
	// Output: the key may exist, so do not create it again
}

func ExamplePrefixedUniqueId() {
	name := retry.PrefixedUniqueId("web-")
	fmt.Println(name[:len(name)-retry.UniqueIDSuffixLength])
	// Output: web-
}
