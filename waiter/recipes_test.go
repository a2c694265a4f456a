package waiter_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/settle/settle/waiter"
)

// These examples are the recipes of README.md.

// policy polls a stand-in, so it need not be gentle. Leave Backoff out for a real cloud.
var policy = waiter.Policy{
	Timeout:        10 * time.Minute,
	AttemptTimeout: time.Minute, // so that one hung poll does not use up the wait
	Backoff:        waiter.Constant(time.Millisecond),
}

func serverState(cloud *standIn, id string) func(context.Context) (Server, string, error) {
	return func(ctx context.Context) (Server, string, error) {
		server, err := cloud.GetServer(ctx, id)
		if errors.Is(err, errNoSuchServer) {
			err = waiter.NotFound(err)
		}
		return server, server.State, err
	}
}

func Example_createThenWait() {
	cloud := &standIn{reads: []Server{{}, {State: "creating"}, {State: "error"}}}
	saveID := func(id string) { fmt.Println("saved", id) }

	create := func(ctx context.Context) error {
		id, err := waiter.Do(ctx, policy, func(ctx context.Context) (string, error) {
			return cloud.CreateServer(ctx, "web")
		})
		if id != "" {
			saveID(id) // before the wait, and even beside an error
		}
		if err != nil {
			return err
		}
		active := waiter.Goal[string]{Target: []string{"active"}, Failed: []string{"error"}, NotFoundFor: 2 * time.Minute}
		_, err = waiter.Until(ctx, policy, active, serverState(cloud, id))
		return err
	}

	fmt.Println("failed:", errors.Is(create(context.Background()), waiter.ErrFailedState))
	// Output:
	// saved srv-1
	// failed: true
}

func Example_deleteThenWait() {
	cloud := &standIn{reads: []Server{{State: "deleting"}, {}, {State: "deleting"}, {}, {}}}

	destroy := func(ctx context.Context, id string) error {
		_, err := waiter.Once(ctx, policy, waiter.Op[struct{}]{
			Idempotent: true,
			Call: func(ctx context.Context) (struct{}, error) {
				err := cloud.DeleteServer(ctx, id)
				if errors.Is(err, errNoSuchServer) {
					err = nil // gone already, perhaps by an attempt whose reply was lost
				}
				return struct{}{}, err
			},
		})
		if err != nil {
			return err
		}
		_, err = waiter.Until(ctx, policy, waiter.Goal[string]{Gone: true, Stable: 2}, serverState(cloud, id))
		return err
	}

	fmt.Println(destroy(context.Background(), "srv-1"), len(cloud.reads))
	// Output: <nil> 0
}

func Example_updateWithAStaleState() {
	cloud := &standIn{reads: []Server{{State: "active", Size: "small"}, {State: "resizing"}, {State: "active", Size: "large"}}}

	resize := func(ctx context.Context, id string) (Server, error) {
		if err := cloud.ResizeServer(ctx, id, "large"); err != nil {
			return Server{}, err
		}
		activeAgain := waiter.Goal[string]{Target: []string{"active"}, IgnoreTargetFor: 2 * time.Minute}
		return waiter.Until(ctx, policy, activeAgain, serverState(cloud, id))
	}

	server, err := resize(context.Background(), "srv-1")
	fmt.Println(server.Size, err)
	// Output: large <nil>
}

func Example_propagationDelay() {
	ctx, cloud := context.Background(), &standIn{refusal: errNoSuchRole}

	id, err := waiter.Do(ctx, policy, func(ctx context.Context) (string, error) {
		id, err := cloud.CreateServer(ctx, "web")
		if errors.Is(err, errNoSuchRole) {
			err = waiter.Retryable(err) // the role is new, and this service has not heard of it
		}
		return id, err
	})

	fmt.Println(id, err, len(cloud.servers))
	// Output: srv-1 <nil> 1
}

func Example_idempotentCreate() {
	ctx, cloud := context.Background(), &standIn{lose: true}

	token := waiter.NewToken() // outside Call, so that each attempt sends the same one
	id, err := waiter.Once(ctx, policy, waiter.Op[string]{
		Idempotent: true,
		Call:       func(ctx context.Context) (string, error) { return cloud.CreateServerWithToken(ctx, token) },
	})

	fmt.Println(id, err, len(cloud.servers))
	// Output: srv-1 <nil> 1
}

func Example_findByTag() {
	ctx, cloud := context.Background(), &standIn{lose: true}

	tag := waiter.NewToken() // unique to this create, so that Find adopts nobody else's server
	id, err := waiter.Once(ctx, policy, waiter.Op[string]{
		Call: func(ctx context.Context) (string, error) { return cloud.CreateServer(ctx, tag) },
		Find: func(ctx context.Context) (string, error) {
			found, err := cloud.ListServers(ctx, tag)
			if err != nil {
				return "", err // proves nothing
			}
			if len(found) == 0 {
				return "", waiter.ErrNotFound
			}
			return found[0].ID, nil
		},
		ResendAfter: 5 * time.Minute,
	})

	fmt.Println(id, err, len(cloud.servers))
	// Output: srv-1 <nil> 1
}

func Example_letFinish() {
	ctx, interrupt := context.WithCancel(context.Background())
	defer interrupt()
	cloud := &standIn{}

	id, err := waiter.Once(ctx, policy, waiter.Op[string]{
		LetFinish: true,
		Call: func(ctx context.Context) (string, error) {
			interrupt() // the user presses Ctrl-C
			fmt.Println("the request goes on:", ctx.Err() == nil)
			return cloud.CreateServer(ctx, "web")
		},
	})

	fmt.Println(id, err)
	// Output:
	// the request goes on: true
	// srv-1 <nil>
}

// This is the example in the package comment.
func Example() {
	ctx, id, cloud := context.Background(), "srv-1", &standIn{reads: []Server{{State: "active"}}}

	policy := waiter.Policy{Timeout: 10 * time.Minute, AttemptTimeout: time.Minute}
	goal := waiter.Goal[string]{Target: []string{"active"}, Failed: []string{"error"}}
	server, err := waiter.Until(ctx, policy, goal, func(ctx context.Context) (Server, string, error) {
		server, err := cloud.GetServer(ctx, id)
		if errors.Is(err, errNoSuchServer) {
			err = waiter.NotFound(err)
		}
		return server, server.State, err
	})

	fmt.Println(server.ID, err)
	// Output: srv-1 <nil>
}
