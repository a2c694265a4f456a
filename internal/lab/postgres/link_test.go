//go:build e2e && unix

package postgres_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

const socketName = ".s.PGSQL.5432"

// A link is a machine's network to the shared server. While it is cut, nothing
// passes and nothing fails, as when packets are dropped.
type link struct {
	dsn  string
	gate sync.RWMutex
	mend func()
}

func newLink(t *testing.T) *link {
	t.Helper()
	dir, err := os.MkdirTemp(shared.dir, "link")
	must(t, err)
	listener, err := net.Listen("unix", filepath.Join(dir, socketName))
	must(t, err)
	k := &link{dsn: dsn(dir)}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("unix", filepath.Join(shared.dir, socketName))
			if err != nil {
				client.Close()
				continue
			}
			go k.forward(client, server)
			go k.forward(server, client)
		}
	}()
	return k
}

func (k *link) cut(t *testing.T) {
	k.gate.Lock()
	k.mend = sync.OnceFunc(k.gate.Unlock)
	t.Cleanup(k.mend)
}

func (k *link) forward(from, to net.Conn) {
	defer to.Close()
	_, _ = io.Copy(writerFunc(func(p []byte) (int, error) {
		k.gate.RLock()
		defer k.gate.RUnlock()
		return to.Write(p)
	}), from)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// A statement is one that a ledger has sent.
type statement struct {
	text string
	args []any
}

// tapped returns a pool that calls after with each statement that the server has
// carried out. An error from after replaces the reply.
func tapped(t *testing.T, after func(statement) error) *sql.DB {
	t.Helper()
	config, err := pgx.ParseConfig(dsn(shared.dir))
	must(t, err)
	db := sql.OpenDB(tapConnector{stdlib.GetConnector(*config), after})
	t.Cleanup(func() { db.Close() })
	return db
}

type tapConnector struct {
	driver.Connector
	after func(statement) error
}

func (c tapConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return tapConn{conn.(*stdlib.Conn), c.after}, nil
}

type tapConn struct {
	*stdlib.Conn
	after func(statement) error
}

func (c tapConn) report(text string, args []driver.NamedValue) error {
	s := statement{text: text}
	for _, arg := range args {
		s.args = append(s.args, arg.Value)
	}
	return c.after(s)
}

func (c tapConn) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Result, error) {
	res, err := c.Conn.ExecContext(ctx, text, args)
	if err != nil {
		return nil, err
	}
	return res, c.report(text, args)
}

func (c tapConn) QueryContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Rows, error) {
	rows, err := c.Conn.QueryContext(ctx, text, args)
	if err != nil {
		return nil, err
	}
	if err := c.report(text, args); err != nil {
		rows.Close()
		return nil, err
	}
	return rows, nil
}
