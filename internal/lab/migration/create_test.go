package migration_test

import (
	"context"
	"io"
	"log"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	fwschema "github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"go.uber.org/goleak"

	"github.com/settle/settle/internal/fakecloud"
	"github.com/settle/settle/internal/lab/migration/after"
	"github.com/settle/settle/internal/lab/migration/before"
	"github.com/settle/settle/waiter/waitertest"
)

func TestMain(m *testing.M) {
	log.SetOutput(io.Discard)
	goleak.VerifyTestMain(m)
}

// An outcome is what a create leaves behind.
type outcome struct {
	Servers                 int
	Saved, Failed, Doubtful bool
}

func TestCreate(t *testing.T) {
	waitertest.CapSleeps(t, time.Millisecond)
	for _, tt := range []struct {
		name          string
		fault         func(c *fakecloud.Cloud, interrupt func())
		before, after outcome
	}{{
		name:   "throttled",
		fault:  func(c *fakecloud.Cloud, _ func()) { c.Throttle(2, 0) },
		before: outcome{Servers: 1, Saved: true},
		after:  outcome{Servers: 1, Saved: true},
	}, {
		name:   "not visible at first",
		fault:  func(c *fakecloud.Cloud, _ func()) { c.Flap(1) },
		before: outcome{Servers: 1, Saved: true},
		after:  outcome{Servers: 1, Saved: true},
	}, {
		name:   "the reply is lost",
		fault:  func(c *fakecloud.Cloud, _ func()) { c.LoseReply() },
		before: outcome{Servers: 1, Failed: true},
		after:  outcome{Servers: 1, Failed: true, Doubtful: true},
	}, {
		name: "interrupted before the reply",
		fault: func(c *fakecloud.Cloud, interrupt func()) {
			applied, release := c.HoldReply()
			go func() {
				<-applied
				interrupt()
				release()
			}()
		},
		before: outcome{Servers: 1, Failed: true},
		after:  outcome{Servers: 1, Failed: true, Saved: true},
	}} {
		for name, version := range map[string]struct {
			create create
			want   outcome
		}{
			"SDKv2 before":     {sdkv2(before.CreateContext), tt.before},
			"SDKv2 after":      {sdkv2(after.CreateContext), tt.after},
			"framework before": {framework(func(c *fakecloud.Client) creator { return &before.Server{Client: c} }), tt.before},
			"framework after":  {framework(func(c *fakecloud.Client) creator { return &after.Server{Client: c} }), tt.after},
		} {
			t.Run(tt.name+"/"+name, func(t *testing.T) {
				cloud := fakecloud.Start(fakecloud.Lifecycle{})
				defer cloud.Close()
				ctx, interrupt := context.WithCancel(t.Context())
				defer interrupt()
				tt.fault(cloud, interrupt)

				id, failure := version.create(ctx, t, cloud.Client())
				got := outcome{Servers: cloud.Created(), Saved: id != "", Failed: failure != ""}
				// Whether a cancelled request or its reply comes first is up to the scheduler.
				got.Doubtful = ctx.Err() == nil && strings.HasPrefix(failure, "outcome unknown")
				if d := cmp.Diff(version.want, got); d != "" {
					t.Errorf("with error %q (-want +got):\n%s", failure, d)
				}
			})
		}
	}
}

// A create runs a resource's create, and returns the ID in its state and its error.
type create func(context.Context, *testing.T, *fakecloud.Client) (id, failure string)

func sdkv2(f schema.CreateContextFunc) create {
	return func(ctx context.Context, t *testing.T, c *fakecloud.Client) (id, failure string) {
		fields := map[string]*schema.Schema{"name": {Type: schema.TypeString, Required: true}}
		d := schema.TestResourceDataRaw(t, fields, map[string]any{"name": "web"})
		for _, problem := range f(ctx, d, c) {
			failure += problem.Summary
		}
		return d.Id(), failure
	}
}

type creator interface {
	Create(context.Context, resource.CreateRequest, *resource.CreateResponse)
}

func framework(newResource func(*fakecloud.Client) creator) create {
	return func(ctx context.Context, t *testing.T, c *fakecloud.Client) (id, failure string) {
		fields := fwschema.Schema{Attributes: map[string]fwschema.Attribute{
			"id":   fwschema.StringAttribute{Computed: true},
			"name": fwschema.StringAttribute{Required: true},
		}}
		req := resource.CreateRequest{Plan: tfsdk.Plan{Schema: fields}}
		resp := resource.CreateResponse{State: tfsdk.State{Schema: fields}}
		problems := req.Plan.Set(ctx, struct {
			ID   types.String `tfsdk:"id"`
			Name string       `tfsdk:"name"`
		}{types.StringUnknown(), "web"})

		newResource(c).Create(ctx, req, &resp)
		if !resp.State.Raw.IsNull() {
			problems.Append(resp.State.GetAttribute(t.Context(), path.Root("id"), &id)...)
		}
		if problems.HasError() {
			t.Fatal(problems)
		}
		for _, problem := range resp.Diagnostics {
			failure += problem.Detail()
		}
		return id, failure
	}
}
