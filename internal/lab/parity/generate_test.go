package parity_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"time"

	"github.com/settle/settle/retry"
	"github.com/settle/settle/waiter"
)

// Every call starts and ends on a multiple of tick. The timeout falls 1ns to either
// side of one, and the context ends 2ns to either side. So limits come as close to
// calls and to each other as they can without a tie, which the SDK settles by chance.
const tick = 50 * time.Millisecond

// The last of states is never listed in a configuration.
var states = []string{"creating", "updating", "active", "", "odd"}

// callbackErrors includes those that mean something to waiter, and must not to retry.
var callbackErrors = []error{
	errors.New("throttled"),
	errors.New("access denied"),
	fmt.Errorf("reading the reply: %w", io.ErrUnexpectedEOF),
	context.Canceled,
	context.DeadlineExceeded,
	&retry.NotFoundError{Message: "no such bucket"},
	&retry.TimeoutError{LastState: "inner", Timeout: time.Minute},
	waiter.ErrNotFound,
	waiter.RetryAfter(errors.New("slow down"), time.Minute),
	waiter.Ambiguous(errors.New("bad gateway")),
	errors.New(`call failed: Post "https://example.com/teams": EOF`),
	errors.New("job 7: outcome unknown until the audit ends"), // a server's words, not settle's
}

type resource struct{ Call int }

type dice struct{ *rand.Rand }

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

func oneOf[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// upTo returns a positive multiple of tick, as likely in one order of magnitude as another.
func (d dice) upTo(most time.Duration) time.Duration {
	return tick * time.Duration(math.Pow(float64(most/tick), d.Float64()))
}

// generate returns the scenario for a seed.
func generate(seed uint64) scenario {
	d := dice{rand.New(rand.NewPCG(seed, 0))}
	s := scenario{Retry: d.chance(30), Context: oneOf(d, noContext, endless, endless, cancelled, expiring)}
	if s.Retry {
		s.Script = d.script(d.attempt)
	} else {
		s.Conf, s.Script = d.conf(), d.script(d.sighting)
	}

	// A fast poll gets less time, to bound the number of calls.
	horizon := 10 * time.Minute
	if poll := s.Conf.PollInterval; poll > 0 {
		horizon = min(horizon, 100*poll)
	}
	limit := func() time.Duration { return oneOf(d, d.upTo(horizon), horizon+tick-d.upTo(horizon)) }
	s.Conf.Timeout = limit() + oneOf[time.Duration](d, -1, 1)
	if s.Conf.Delay > 0 && d.chance(5) { // without a Delay, these tie with the first call
		s.Conf.Timeout = oneOf(d, 0, -time.Second)
	}
	if s.contextEnds() {
		s.EndsAt = oneOf(d, limit(), limit(), max(s.Conf.Timeout.Round(tick), tick)) + oneOf[time.Duration](d, -2, 2)
	}
	if d.chance(2) { // the first call ends right beside the end of the grace
		s.Script[0].Takes = max(s.limit().Round(tick)+grace-max(s.Conf.Delay, 0), 0)
	}
	return s
}

func (d dice) conf() retry.StateChangeConf {
	const second = time.Second
	return retry.StateChangeConf{
		Target:                    d.states(),
		Pending:                   d.states(),
		Delay:                     oneOf(d, 0, 0, 0, -second, d.upTo(time.Minute), d.upTo(time.Minute)),
		MinTimeout:                oneOf(d, 0, 0, 0, -second, 10*second, d.upTo(10*second), d.upTo(time.Minute)),
		PollInterval:              oneOf(d, 0, 0, 0, 0, 0, 0, -second, d.upTo(time.Minute), d.upTo(5*time.Minute), 180*second-tick, 180*second),
		NotFoundChecks:            oneOf(d, 0, 0, 0, 0, -1, 1, 2, 5, 30),
		ContinuousTargetOccurence: oneOf(d, 0, 0, 0, -1, 1, 2, 2, 3, 5),
	}
}

// states returns a list that may be nil or empty, repeat itself, or overlap another.
func (d dice) states() []string {
	if d.chance(20) {
		return oneOf(d, nil, []string{})
	}
	list := make([]string, 1+d.IntN(3))
	for i := range list {
		list[i] = oneOf(d, states[:len(states)-1]...)
	}
	return list
}

// script returns a few runs of like answers.
func (d dice) script(next func() answer) []answer {
	var script []answer
	slowest := oneOf(d, 0, time.Second, 10*time.Second, 10*time.Second, 2*grace)
	for range 1 + d.IntN(6) {
		a := next()
		for range oneOf(d, 1, 1, 1, 2, 3, 8, 20) {
			if slowest > 0 {
				a.Takes = oneOf(d, 0, d.upTo(slowest), d.upTo(slowest), slowest/2)
			}
			if r, _ := a.Result.(*resource); r != nil {
				a.Result = &resource{Call: len(script)}
			}
			script = append(script, a)
		}
	}
	return script
}

func (d dice) sighting() answer {
	a := answer{
		Result: oneOf[any](d, &resource{}, &resource{}, &resource{}, &resource{}, (*resource)(nil), "", nil, nil),
		State:  oneOf(d, states...),
	}
	if d.chance(8) {
		a.Err = oneOf(d, callbackErrors...)
	}
	return a
}

func (d dice) attempt() answer {
	a := answer{Verdict: oneOf(d, again, again, again, again, again, quit, succeed, succeed), Literal: d.chance(30)}
	if a.Verdict != succeed && d.chance(80) {
		a.Err = oneOf(d, callbackErrors...)
	}
	return a
}
