package waiter_test

import (
	"context"
	"errors"
	"io"
	"slices"
)

// This file is the cloud SDK that the recipes pretend to call.

var (
	errNoSuchServer = errors.New("NoSuchServer")
	errNoSuchRole   = errors.New("NoSuchRole")
)

type Server struct{ ID, Tag, State, Size string }

type standIn struct {
	reads   []Server // what GetServer returns in turn; one without a State is absent
	refusal error    // of the first create, which is not applied
	lose    bool     // the reply to the first create that is applied
	servers []Server
}

func (c *standIn) CreateServer(_ context.Context, tag string) (id string, err error) {
	if err, c.refusal = c.refusal, nil; err != nil {
		return "", err
	}
	c.servers = append(c.servers, Server{ID: "srv-1", Tag: tag})
	if c.lose {
		c.lose = false
		return "", io.ErrUnexpectedEOF
	}
	return "srv-1", nil
}

// CreateServerWithToken makes only one server for each token.
func (c *standIn) CreateServerWithToken(ctx context.Context, token string) (id string, err error) {
	if found, _ := c.ListServers(ctx, token); len(found) > 0 {
		return found[0].ID, nil
	}
	return c.CreateServer(ctx, token)
}

func (c *standIn) ListServers(ctx context.Context, tag string) ([]Server, error) {
	return slices.DeleteFunc(slices.Clone(c.servers), func(s Server) bool { return s.Tag != tag }), ctx.Err()
}

func (c *standIn) GetServer(_ context.Context, id string) (Server, error) {
	server := c.reads[0]
	c.reads = c.reads[1:]
	if server.State == "" {
		return Server{}, errNoSuchServer
	}
	server.ID = id
	return server, nil
}

func (*standIn) ResizeServer(ctx context.Context, _, _ string) error { return ctx.Err() }
func (*standIn) DeleteServer(ctx context.Context, _ string) error    { return ctx.Err() }
