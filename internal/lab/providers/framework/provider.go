package main

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
)

type labProvider struct{}

type providerModel struct {
	Endpoint    string `tfsdk:"endpoint"`
	RetryFor    string `tfsdk:"retry_for"`
	ResendAfter string `tfsdk:"resend_after"`
}

func (*labProvider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = "lab"
}

func (*labProvider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema.Attributes = map[string]schema.Attribute{
		"endpoint": schema.StringAttribute{
			Required:    true,
			Description: "The URL of the AWS emulator.",
		},
		"retry_for": schema.StringAttribute{
			Required:    true,
			Description: "How long to keep trying one create.",
		},
		"resend_after": schema.StringAttribute{
			Required:    true,
			Description: "The longest that a new key can stay unseen. Too short a time makes duplicates; 0s never resends.",
		},
	}
}

func (*labProvider) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	var config providerModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); resp.Diagnostics.HasError() {
		return
	}
	duration := func(attribute, value string) time.Duration {
		d, err := time.ParseDuration(value)
		if err != nil {
			resp.Diagnostics.AddAttributeError(path.Root(attribute), "Invalid duration", err.Error())
		}
		return d
	}
	resp.ResourceData = newCloud(config.Endpoint,
		duration("retry_for", config.RetryFor), duration("resend_after", config.ResendAfter))
}

func (*labProvider) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{
		func() resource.Resource { return &keyResource{} },
		func() resource.Resource { return &bucketResource{} },
	}
}

func (*labProvider) DataSources(context.Context) []func() datasource.DataSource { return nil }
