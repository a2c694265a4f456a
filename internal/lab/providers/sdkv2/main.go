// Sdkv2 is a provider for KMS keys, IAM roles and S3 buckets, written as SDKv2
// providers usually are: the AWS SDK keeps its own retryer, and a create that
// timed out is tried once more. It is a specimen, not an example to copy; for
// that, see the framework provider beside it.
//
// The end-to-end tests build it twice: as it stands, and with the import of
// retry pointed back at the SDK. So it may use only what both packages have.
// Its guard setting puts an httpretry.Guard beneath the AWS SDK's retryer.
package main

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/plugin"

	"github.com/settle/settle/internal/lab/awsclient"
)

func main() {
	plugin.Serve(&plugin.ServeOpts{ProviderFunc: provider})
}

// cloud is what the provider hands to its resources.
type cloud struct {
	*awsclient.Clients
	retryFor time.Duration // how long a failing create is retried
}

func provider() *schema.Provider {
	return &schema.Provider{
		Schema: map[string]*schema.Schema{
			"endpoint":  {Type: schema.TypeString, Required: true},
			"retry_for": {Type: schema.TypeString, Required: true},
			"guard":     {Type: schema.TypeBool, Required: true},
		},
		ConfigureContextFunc: configure,
		ResourcesMap: map[string]*schema.Resource{
			"lab_key":    keyResource(),
			"lab_role":   roleResource(),
			"lab_bucket": bucketResource(),
		},
	}
}

func configure(_ context.Context, d *schema.ResourceData) (any, diag.Diagnostics) {
	retryFor, err := time.ParseDuration(d.Get("retry_for").(string))
	if err != nil {
		return nil, diag.Errorf("retry_for: %s", err)
	}
	var client aws.HTTPClient
	if d.Get("guard").(bool) {
		client = guardedClient()
	}
	return &cloud{Clients: awsclient.NewOver(client, d.Get("endpoint").(string), nil), retryFor: retryFor}, nil
}

// oneString is the schema of a resource with a single argument.
func oneString(name string) map[string]*schema.Schema {
	return map[string]*schema.Schema{name: {Type: schema.TypeString, Required: true, ForceNew: true}}
}

func createTimeout() *schema.ResourceTimeout {
	return &schema.ResourceTimeout{Create: schema.DefaultTimeout(10 * time.Minute)}
}
