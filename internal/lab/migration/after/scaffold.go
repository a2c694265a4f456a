// Package after is a resource as step 3 of MIGRATION.md leaves it.
// This file holds what the page leaves out.
package after

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/settle/settle/internal/lab/migration/cloud"
	"github.com/settle/settle/retry"
)

const createTimeout = 20 * time.Minute

// These are the page's functions, for the tests.
var (
	NewClient     = newClient
	Policy        = policy
	Create        = create
	CreateContext = resourceServerCreate
	WaitFor       = waitFor
)

// Server is the resource for the plugin framework.
type Server struct{ Client *cloud.Client }

type serverModel struct {
	ID   types.String `tfsdk:"id"`
	Name types.String `tfsdk:"name"`
}

// Create is the framework's entry point.
func (r *Server) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan serverModel
	if resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...); resp.Diagnostics.HasError() {
		return
	}
	if err := r.create(ctx, plan, resp); err != nil {
		resp.Diagnostics.AddError("Creating server", err.Error())
	}
}

// statusServer is a refresh function that the provider still shares with its StateChangeConfs.
func statusServer(ctx context.Context, c *cloud.Client, id string) retry.StateRefreshFunc {
	return func() (any, string, error) {
		server, err := c.Get(ctx, id)
		switch {
		case cloud.IsNotFound(err):
			return nil, "", nil
		case err != nil:
			return nil, "", err
		}
		return server, server.State, nil
	}
}
