package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	avast "github.com/avast/retry-go/v4"
	cenkalti "github.com/cenkalti/backoff/v5"
	"github.com/failsafe-go/failsafe-go"
	"github.com/failsafe-go/failsafe-go/retrypolicy"
	sdkretry "github.com/hashicorp/terraform-plugin-sdk/v2/helper/retry"
	sethvargo "github.com/sethvargo/go-retry"
	k8s "k8s.io/apimachinery/pkg/util/wait"

	"github.com/settle/settle/retry"
	"github.com/settle/settle/waiter"
	"github.com/settle/settle/waiter/throttle"
)

// A library is one way to poll until something is ready.
type library struct {
	name     string
	schedule string // what ownSchedule means for it

	// prepare builds the callback, and any policy that a program would share. A
	// StateChangeConf or a Goal is a literal in each wait, as providers write it.
	prepare func(every time.Duration, ready func() bool) wait
}

// A wait polls until ready returns true. It can be run again once it has returned.
type wait func(context.Context) error

const (
	ownSchedule time.Duration = 0                // for prepare's every
	timeout                   = 2 * time.Hour    // of every wait; none reaches it
	ceiling                   = 10 * time.Second // the SDK's, lent to the libraries that have none
)

var (
	sdk      = &library{"SDK", "doubling, 0.2s to 10s", prepareSDK}
	dropIn   = &library{"retry", "the SDK's", prepareRetry}
	ourUntil = &library{"waiter", "its default", prepareWaiter(waiter.Policy{})}

	// Those that have no default, or no ceiling, are given a common choice.
	peers = []*library{
		{"cenkalti/backoff", "its default", prepareCenkalti},
		{"avast/retry-go", "its default, up to 10s", prepareAvast},
		{"sethvargo/go-retry", "Fibonacci, 1s to 10s", prepareSethvargo},
		{"k8s wait", "5s", prepareK8s},
		{"failsafe-go", "doubling, 1s to 10s, ±20%", prepareFailsafe},
	}

	// The SDK comes first, as the base of every ratio.
	libraries = slices.Clip(append([]*library{sdk, ourUntil, dropIn}, peers...))

	// All its waits but the first stay in the Limiter's queue.
	queued = &library{name: "queued", prepare: prepareWaiter(waiter.Policy{Limiter: &throttle.Limiter{Max: 0.001}})}
)

func around(typical time.Duration) *library {
	return &library{"waiter", fmt.Sprintf("`Around(%v)`", typical), prepareWaiter(waiter.Policy{Backoff: waiter.Around(typical)})}
}

const creating, active = "creating", "active"

var errNotReady = errors.New("not ready")

func sighting(ready bool) (any, string, error) {
	if ready {
		return true, active, nil
	}
	return true, creating, nil
}

func errUnless(ready bool, err error) error {
	if ready {
		return nil
	}
	return err
}

func prepareSDK(every time.Duration, ready func() bool) wait {
	refresh := func() (any, string, error) { return sighting(ready()) }
	return func(ctx context.Context) error {
		conf := &sdkretry.StateChangeConf{Target: []string{active}, Timeout: timeout, PollInterval: every, Refresh: refresh}
		_, err := conf.WaitForStateContext(ctx)
		return err
	}
}

func prepareRetry(every time.Duration, ready func() bool) wait {
	refresh := func() (any, string, error) { return sighting(ready()) }
	return func(ctx context.Context) error {
		conf := &retry.StateChangeConf{Target: []string{active}, Timeout: timeout, PollInterval: every, Refresh: refresh}
		_, err := conf.WaitForStateContext(ctx)
		return err
	}
}

func prepareWaiter(base waiter.Policy) func(time.Duration, func() bool) wait {
	base.Timeout = timeout
	return func(every time.Duration, ready func() bool) wait {
		policy := base
		if every != ownSchedule {
			policy.Backoff = waiter.Constant(every)
		}
		refresh := func(context.Context) (any, string, error) { return sighting(ready()) }
		return func(ctx context.Context) error {
			_, err := waiter.Until(ctx, policy, waiter.Goal[string]{Target: []string{active}}, refresh)
			return err
		}
	}
}

func prepareCenkalti(every time.Duration, ready func() bool) wait {
	options := []cenkalti.RetryOption{cenkalti.WithMaxElapsedTime(timeout)}
	if every != ownSchedule {
		options = append(options, cenkalti.WithBackOff(cenkalti.NewConstantBackOff(every)))
	}
	operation := func() (any, error) { return true, errUnless(ready(), errNotReady) }
	return func(ctx context.Context) error {
		_, err := cenkalti.Retry(ctx, operation, options...)
		return err
	}
}

func prepareAvast(every time.Duration, ready func() bool) wait {
	delay, delayType := avast.Delay(every), avast.DelayType(avast.FixedDelay)
	attempt := func() error { return errUnless(ready(), errNotReady) }
	return func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, timeout) // it has no timeout of its own
		defer cancel()
		if every == ownSchedule {
			return avast.Do(attempt, avast.Context(ctx), avast.UntilSucceeded(), avast.MaxDelay(ceiling))
		}
		return avast.Do(attempt, avast.Context(ctx), avast.UntilSucceeded(), delay, delayType)
	}
}

func prepareSethvargo(every time.Duration, ready func() bool) wait {
	again := sethvargo.RetryableError(errNotReady)
	attempt := func(context.Context) error { return errUnless(ready(), again) }
	return func(ctx context.Context) error {
		var backoff sethvargo.Backoff // it has state, so each wait needs its own
		if every == ownSchedule {
			backoff = sethvargo.WithCappedDuration(ceiling, sethvargo.NewFibonacci(time.Second))
		} else {
			backoff = sethvargo.NewConstant(every)
		}
		return sethvargo.Do(ctx, sethvargo.WithMaxDuration(timeout, backoff), attempt)
	}
}

func prepareK8s(every time.Duration, ready func() bool) wait {
	if every == ownSchedule {
		every = 5 * time.Second
	}
	condition := k8s.ConditionWithContextFunc(func(context.Context) (bool, error) { return ready(), nil })
	return func(ctx context.Context) error {
		const immediate = true
		return k8s.PollUntilContextTimeout(ctx, every, timeout, immediate, condition)
	}
}

func prepareFailsafe(every time.Duration, ready func() bool) wait {
	builder := retrypolicy.NewBuilder[any]().WithMaxAttempts(-1).WithMaxDuration(timeout)
	if every == ownSchedule {
		builder = builder.WithBackoff(time.Second, ceiling).WithJitterFactor(0.2)
	} else {
		builder = builder.WithDelay(every)
	}
	executor := failsafe.With(builder.Build())
	attempt := func() error { return errUnless(ready(), errNotReady) }
	return func(ctx context.Context) error { return executor.WithContext(ctx).Run(attempt) }
}
