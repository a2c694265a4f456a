package before

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	cloud "github.com/settle/settle/internal/fakecloud"
	"github.com/settle/settle/retry"
)

func waitActive(ctx context.Context, c *cloud.Client, id string, timeout time.Duration) error {
	conf := &retry.StateChangeConf{
		Pending: []string{"creating"},
		Target:  []string{"active"},
		Timeout: timeout,
		Refresh: func() (any, string, error) {
			server, err := c.Get(ctx, id)
			if notFound(err) {
				return nil, "", nil
			}
			return server, string(server.State), err
		},
	}
	_, err := conf.WaitForStateContext(ctx)
	return err
}

func create(ctx context.Context, c *cloud.Client, name string) (server cloud.Server, err error) {
	err = retry.RetryContext(ctx, 2*time.Minute, func() *retry.RetryError {
		var err error
		if server, err = c.Create(ctx, name); throttled(err) {
			return retry.RetryableError(err)
		} else if err != nil {
			return retry.NonRetryableError(err)
		}
		return nil
	})
	if timeout := new(retry.TimeoutError); errors.As(err, &timeout) {
		return c.Create(ctx, name) // the final retry
	}
	return server, err
}

func resourceServerCreate(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
	c := meta.(*cloud.Client)
	server, err := create(ctx, c, d.Get("name").(string))
	if err == nil {
		err = waitActive(ctx, c, server.ID, d.Timeout(schema.TimeoutCreate))
	}
	if err != nil {
		return diag.FromErr(err) // Terraform forgets the server
	}
	d.SetId(server.ID)
	return nil
}

// Create makes the server.
func (r *Server) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan serverModel
	if resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...); resp.Diagnostics.HasError() {
		return
	}
	server, err := create(ctx, r.Client, plan.Name.ValueString())
	if err == nil {
		err = waitActive(ctx, r.Client, server.ID, createTimeout)
	}
	if err != nil {
		resp.Diagnostics.AddError("Creating server", err.Error()) // Terraform forgets the server
		return
	}
	plan.ID = types.StringValue(server.ID)
	resp.Diagnostics.Append(resp.State.Set(ctx, plan)...)
}
