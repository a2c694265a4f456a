//go:build go1.25

package retry_test

import (
	"regexp"
	"testing"
	"testing/synctest"
	"time"

	"github.com/settle/settle/retry"
)

func TestUniqueIdsHoldTheTimeAndSortByAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Hour + 2*time.Minute + 3*s + 45*ms) // after midnight on 1 January 2000
		format := regexp.MustCompile(`^terraform-200001010102030450[0-9a-f]{8}$`)
		var last string
		for range 100 {
			id := retry.UniqueId()
			if !format.MatchString(id) || id <= last || len(id) != len(retry.UniqueIdPrefix)+retry.UniqueIDSuffixLength {
				t.Fatalf("%s follows %s", id, last)
			}
			last = id
		}
	})
}
