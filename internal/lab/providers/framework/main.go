// Framework is a provider on terraform-plugin-framework that waits and retries
// with package waiter, and does not import SDKv2. It is written to be copied.
//
//   - cloud.go puts a Guard beneath the client, and has the [waiter.Policy] that calls share.
//   - key.go makes a create that is not safe to repeat take effect once.
//   - bucket.go makes one that is, and waits out reads that flap.
//
// Both resources save their ID as soon as they have it, before they wait. If
// the wait then fails or is interrupted, the resource is in the state, marked
// tainted, and the next apply replaces it instead of leaving an orphan.
package main

import (
	"context"
	"log"

	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
)

func main() {
	err := providerserver.Serve(context.Background(),
		func() provider.Provider { return &labProvider{} },
		providerserver.ServeOpts{Address: "example.com/settle/lab"})
	if err != nil {
		log.Fatal(err)
	}
}
