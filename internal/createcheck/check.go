// Package createcheck runs a create behind a fault, and judges what came of it.
//
// It is waitertest.CheckCreate without the [testing.T], so that the lab can also
// measure the set-ups that fail.
package createcheck

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
)

// A Check is one create and its API.
type Check struct {
	api    http.Handler
	create func(ctx context.Context, url string) error

	clean  []*request // what the create sends when nothing goes wrong
	target *request   // the one of those that creates
}

// New runs create with no fault, to learn which of its requests creates. It fails
// if that run does, or if it changes nothing.
func New(api http.Handler, create func(ctx context.Context, url string) error) (*Check, error) {
	if api == nil || create == nil {
		return nil, errors.New("neither api nor create may be nil")
	}
	c := &Check{api: api, create: create}
	r, err := c.run(Fault{})
	switch {
	case err != nil:
		return nil, err
	case len(r.requests) == 0:
		return nil, fmt.Errorf("create sent no request to the url that it was given; make that the client's endpoint\n%s", r)
	case r.err != nil:
		return nil, fmt.Errorf("create fails even with no fault; api must answer as the real one does\n%s", r)
	}
	if c.clean, c.target = r.requests, createAmong(r.requests); c.target == nil {
		return nil, fmt.Errorf("api accepted no request that changes something, so there is no create to check\n%s", r)
	}
	return c, nil
}

// Target names the request that is taken for the create.
func (c *Check) Target() string { return c.target.String() }

// Faults returns the faults that this create can meet.
func (c *Check) Faults() []Fault {
	faults := slices.Concat(AfterCreate, refusals)
	if c.target != c.clean[len(c.clean)-1] {
		faults = append(faults, throttledFollowUp)
	}
	return faults
}

// Run runs the create once more, behind f. Its error means that there is no verdict,
// and that further runs would have none either.
func (c *Check) Run(f Fault) (Result, error) {
	r, err := c.run(f)
	if err != nil {
		return Result{}, err
	}
	if r.struck == nil {
		return Result{}, fmt.Errorf("this run never got as far as the fault, although the first run's %s was accepted; "+
			"api keeps its state between runs, so give each run's resource a new name, as from waiter.NewToken\n%s", c.target, r)
	}
	return c.judge(r), nil
}
