package after

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	cloud "github.com/settle/settle/internal/fakecloud"
	"github.com/settle/settle/waiter"
)

func waitActive(ctx context.Context, c *cloud.Client, id string) error {
	goal := waiter.Goal[cloud.State]{Pending: []cloud.State{"creating"}, Target: []cloud.State{"active"}}
	_, err := waiter.Until(ctx, waiter.Policy{}, goal, func(ctx context.Context) (cloud.Server, cloud.State, error) {
		server, err := c.Get(ctx, id)
		if notFound(err) {
			err = waiter.NotFound(err)
		}
		return server, server.State, err
	})
	return err
}

func create(ctx context.Context, c *cloud.Client, name string) (cloud.Server, error) {
	policy := waiter.Policy{Timeout: 2 * time.Minute, RetryIf: throttled}
	return waiter.Once(ctx, policy, waiter.Op[cloud.Server]{
		Call:      func(ctx context.Context) (cloud.Server, error) { return c.Create(ctx, name) },
		LetFinish: true, // an interrupt waits for the reply, which holds the ID
	})
}

func resourceServerCreate(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
	c := meta.(*cloud.Client) // under CreateContext, ctx has the deadline already
	server, err := create(ctx, c, d.Get("name").(string))
	d.SetId(server.ID) // "" saves nothing
	if err == nil {
		err = waitActive(ctx, c, server.ID)
	}
	return diag.FromErr(err)
}

// Create makes the server.
func (r *Server) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan serverModel
	if resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...); resp.Diagnostics.HasError() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, createTimeout) // the framework sets no deadline
	defer cancel()
	server, err := create(ctx, r.Client, plan.Name.ValueString())
	if server.ID != "" {
		plan.ID = types.StringValue(server.ID)
		resp.Diagnostics.Append(resp.State.Set(ctx, plan)...)
	}
	if err == nil {
		err = waitActive(ctx, r.Client, server.ID)
	}
	if err != nil {
		resp.Diagnostics.AddError("Creating server", err.Error())
	}
}
