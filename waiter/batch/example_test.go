package batch_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/settle/settle/retry"
	"github.com/settle/settle/waiter"
	"github.com/settle/settle/waiter/batch"
)

type Server struct{ ID, State string }

// describeServers stands for an API call that takes many IDs.
func describeServers(_ context.Context, ids []string) (map[string]*Server, error) {
	fmt.Println("describe", slices.Sorted(slices.Values(ids)))
	servers := make(map[string]*Server)
	for _, id := range ids {
		servers[id] = &Server{ID: id, State: "running"}
	}
	return servers, nil
}

// Three waits share one list call.
func Example() {
	// One Loader for each API client, with as many keys as the API takes at once.
	servers := batch.New(5*time.Second, 3, describeServers)

	policy := waiter.Policy{Timeout: 10 * time.Minute}
	goal := waiter.Goal[string]{Target: []string{"running"}}

	group, ctx := errgroup.WithContext(context.Background())
	for _, id := range []string{"web-1", "web-2", "web-3"} {
		group.Go(func() error {
			_, err := waiter.Until(ctx, policy, goal, func(ctx context.Context) (*Server, string, error) {
				server, err := servers.Get(ctx, id)
				if err != nil {
					return nil, "", err
				}
				return server, server.State, nil
			})
			return err
		})
	}
	fmt.Println(group.Wait())
	// Output:
	// describe [web-1 web-2 web-3]
	// <nil>
}

// Package retry's Refresh says "not found" with a nil result.
func ExampleLoader_Get_refresh() {
	ctx := context.Background()
	servers := batch.New(10*time.Millisecond, 100, describeServers)

	conf := &retry.StateChangeConf{
		Target:  []string{"running"},
		Timeout: 10 * time.Minute,
		Refresh: func() (any, string, error) {
			server, err := servers.Get(ctx, "web-1")
			if errors.Is(err, waiter.ErrNotFound) {
				return nil, "", nil
			}
			if err != nil {
				return nil, "", err
			}
			return server, server.State, nil
		},
	}
	fmt.Println(conf.WaitForStateContext(ctx))
	// Output:
	// describe [web-1]
	// &{web-1 running} <nil>
}
