package main

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"

	"github.com/settle/settle/waiter"
)

// baseResource is what both resources have in common. None of it waits.
type baseResource struct{ *cloud }

func (r *baseResource) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.cloud, _ = req.ProviderData.(*cloud) // nil until the provider is configured
}

// Update saves new timeouts. Any other change replaces the resource.
func (*baseResource) Update(_ context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.State.Raw = req.Plan.Raw
}

// notReady reports a failed wait for a resource whose ID is saved. The error
// says what happened; only the provider knows what the user can do about it.
func notReady(what string, err error) diag.Diagnostic {
	advice := "It is saved in the state as tainted, so the next apply will replace it."
	if errors.Is(err, waiter.ErrTimeout) {
		advice += " To allow more time, raise create in the resource's timeouts block."
	}
	return diag.NewErrorDiagnostic(what+" was created, but is not known to be ready", err.Error()+"\n\n"+advice)
}

// schemaWith returns the schema of a resource with a single argument.
func schemaWith(ctx context.Context, argument string) schema.Schema {
	return schema.Schema{
		Attributes: map[string]schema.Attribute{
			"id": schema.StringAttribute{
				Computed:      true,
				PlanModifiers: []planmodifier.String{stringplanmodifier.UseStateForUnknown()},
			},
			argument: schema.StringAttribute{
				Required:      true,
				PlanModifiers: []planmodifier.String{stringplanmodifier.RequiresReplace()},
			},
		},
		Blocks: map[string]schema.Block{"timeouts": timeouts.Block(ctx, timeouts.Opts{Create: true})},
	}
}
