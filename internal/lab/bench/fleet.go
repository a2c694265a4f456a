package main

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/settle/settle/waiter/batch"
)

// pollFleet runs the fleet in virtual time, on resources that are ready at even
// steps from 1 to 5 minutes. Its calls are those that reach the API.
func pollFleet(t *testing.T, lib *library, batched bool) polling {
	readyAt := func(id int) time.Duration { return time.Minute + 4*time.Minute*time.Duration(id)/fleet }
	var calls atomic.Int64
	var seen [fleet]time.Duration

	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		list := func(ctx context.Context, ids []int) (map[int]bool, error) {
			calls.Add(1)
			ready := make(map[int]bool, len(ids))
			for _, id := range ids {
				ready[id] = time.Since(start) >= readyAt(id)
			}
			return ready, ctx.Err()
		}
		get := func(ctx context.Context, id int) (bool, error) {
			ready, err := list(ctx, []int{id})
			return ready[id], err
		}
		if batched {
			get = batch.New(time.Second, 100, list).Get
		}

		together(fleet, func(id int) {
			ready := func() bool {
				ready, err := get(t.Context(), id)
				if err != nil {
					t.Errorf("%s: %v", lib.name, err)
				}
				return ready
			}
			if err := lib.prepare(ownSchedule, ready)(t.Context()); err != nil {
				t.Errorf("%s: %v", lib.name, err)
			}
			seen[id] = time.Since(start)
		})
	})

	var p polling
	for id := range fleet {
		p.add(fleet, 0, readyAt(id), seen[id])
	}
	p.calls = float64(calls.Load()) / fleet
	return p
}
