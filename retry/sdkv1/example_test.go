package sdkv1_test

import (
	"fmt"
	"time"

	resource "github.com/settle/settle/retry/sdkv1"
)

func ExampleRetry() {
	attachVolume := func() error { return nil }

	err := resource.Retry(time.Minute, func() *resource.RetryError {
		return resource.NonRetryableError(attachVolume()) // nil is a success, as in SDK v1
	})
	fmt.Println(err)
	// Output: <nil>
}
