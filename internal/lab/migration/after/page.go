package after

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/settle/settle/internal/lab/migration/cloud"
	"github.com/settle/settle/retry"
	"github.com/settle/settle/waiter"
	"github.com/settle/settle/waiter/httpretry"
)

func newClient(url string) *cloud.Client {
	guard := &httpretry.Guard{Base: http.DefaultTransport, Remember: 10 * time.Minute}
	return cloud.New(url, &http.Client{Transport: guard})
}

func policy(timeout time.Duration) waiter.Policy {
	return waiter.Policy{Timeout: timeout, Mark: func(err error) error {
		if missing := new(retry.NotFoundError); errors.As(err, &missing) {
			return waiter.NotFound(err)
		}
		return httpretry.Mark(err) // by the HTTP status: 404, throttling, faults
	}}
}

func create(ctx context.Context, c *cloud.Client, name string) (*cloud.Server, error) {
	tag := waiter.NewToken() // unique, so that Find adopts nobody else's server
	return waiter.Once(ctx, policy(2*time.Minute), waiter.Op[*cloud.Server]{
		Call:      func(ctx context.Context) (*cloud.Server, error) { return c.Create(ctx, name, tag) },
		Find:      func(ctx context.Context) (*cloud.Server, error) { return c.GetByTag(ctx, tag) },
		LetFinish: true, // an interrupt waits for the reply, which holds the ID
	})
}

func resourceServerCreate(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
	c := meta.(*cloud.Client) // under CreateContext, ctx has the deadline already
	server, err := create(ctx, c, d.Get("name").(string))
	if server != nil {
		d.SetId(server.ID)
	}
	if err == nil {
		err = waitFor(ctx, c, server.ID, waiter.Goal[string]{Target: []string{"active"}})
	}
	return diag.FromErr(err)
}

func (r *Server) create(ctx context.Context, plan serverModel, resp *resource.CreateResponse) error {
	ctx, cancel := context.WithTimeout(ctx, createTimeout) // the framework sets no deadline
	defer cancel()
	server, err := create(ctx, r.Client, plan.Name.ValueString())
	if server != nil {
		plan.ID = types.StringValue(server.ID)
		resp.Diagnostics.Append(resp.State.Set(ctx, plan)...)
	}
	if err != nil {
		return err
	}
	return waitFor(ctx, r.Client, server.ID, waiter.Goal[string]{Target: []string{"active"}})
}

func waitFor(ctx context.Context, c *cloud.Client, id string, goal waiter.Goal[string]) error {
	_, err := waiter.Until(ctx, policy(0), goal, func(ctx context.Context) (any, string, error) {
		server, state, err := statusServer(ctx, c, id)() // build it here, so that the Guard sees this ctx
		if server == nil && err == nil {
			err = waiter.ErrNotFound // to Until, a nil result means nothing
		}
		return server, state, err
	})
	return err
}

// RetryWhenNotFound repeats a read until it finds its resource.
func RetryWhenNotFound[T any](ctx context.Context, timeout time.Duration, f func(context.Context) (T, error)) (T, error) {
	return waiter.Get(ctx, policy(timeout), f)
}

// RetryUntilNotFound repeats a read until its resource is gone.
func RetryUntilNotFound[T any](ctx context.Context, timeout time.Duration, f func(context.Context) (T, error)) (T, error) {
	exists := func(ctx context.Context) (T, string, error) { v, err := f(ctx); return v, "exists", err }
	return waiter.Until(ctx, policy(timeout), waiter.Goal[string]{Gone: true}, exists)
}

// WaitUntil polls until f returns true.
func WaitUntil(ctx context.Context, timeout time.Duration, f func(context.Context) (bool, error)) (bool, error) {
	state := func(ctx context.Context) (bool, string, error) { v, err := f(ctx); return v, fmt.Sprint(v), err }
	return waiter.Until(ctx, policy(timeout), waiter.Goal[string]{Target: []string{"true"}}, state)
}
