// Package after is a resource as step 2 of MIGRATION.md leaves it.
// This file holds what the page leaves out.
package after

import (
	"net/http"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/types"

	cloud "github.com/settle/settle/internal/fakecloud"
)

const createTimeout = 20 * time.Minute

// Server is the resource for the plugin framework.
type Server struct{ Client *cloud.Client }

type serverModel struct {
	ID   types.String `tfsdk:"id"`
	Name types.String `tfsdk:"name"`
}

// CreateContext is the resource's create for SDKv2.
var CreateContext = resourceServerCreate

func throttled(err error) bool { return cloud.HasStatus(err, http.StatusTooManyRequests) }

func notFound(err error) bool { return cloud.HasStatus(err, http.StatusNotFound) }
