package retry

import (
	"fmt"
	"sync/atomic"
	"time"
)

// UniqueIdPrefix begins the IDs that [UniqueId] returns.
const UniqueIdPrefix = "terraform-"

// UniqueIDSuffixLength is how many characters [PrefixedUniqueId] adds to its prefix.
const UniqueIDSuffixLength = 26

var idsIssued atomic.Uint32

// UniqueId is [PrefixedUniqueId] with [UniqueIdPrefix].
func UniqueId() string {
	return PrefixedUniqueId(UniqueIdPrefix)
}

// PrefixedUniqueId returns prefix, then the UTC time to a ten-thousandth of a
// second in 18 digits, then a count of the process's IDs in 8 hex digits. IDs
// with one prefix therefore sort by age.
func PrefixedUniqueId(prefix string) string {
	now := time.Now().UTC()
	return fmt.Sprintf("%s%s%04d%08x", prefix, now.Format("20060102150405"), now.Nanosecond()/100_000, idsIssued.Add(1))
}
