package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"iter"
	"regexp"
	"strings"
	"time"

	"github.com/settle/settle/internal/waiterr"
	"github.com/settle/settle/waiter"
)

// pageSize is the most rows that one statement lists or prunes.
const pageSize = 500

// Postgres holds the settings of [OpenPostgres]. The zero value works.
type Postgres struct {
	// Table is the table's name, or schema.name, each of the form
	// [a-z_][a-z0-9_]{0,62}. Empty means settle_ledger.
	Table string

	// Lease is how long a holder that has gone silent keeps its key, and the
	// longest that a statement may take. Zero means 30 seconds.
	Lease time.Duration
}

// OpenPostgres returns the ledger in a PostgreSQL table, which any number of
// machines can share. It works with any driver and any size of pool, and
// [Ledger.Close] leaves db open. ctx covers only the opening.
//
// It creates the table if need be. For one that exists, a role needs only SELECT,
// INSERT, UPDATE and DELETE. A table that is not a ledger's, or is from a newer
// release, is refused and left as it is.
func OpenPostgres(ctx context.Context, db *sql.DB, c Postgres) (*Ledger, error) {
	c.Table, c.Lease = cmp.Or(c.Table, "settle_ledger"), cmp.Or(c.Lease, 30*time.Second)
	const name = `[a-z_][a-z0-9_]{0,62}`
	switch {
	case db == nil:
		return nil, waiterr.Invalid("OpenPostgres's db is nil; get one from sql.Open")
	case !regexp.MustCompile(`^` + name + `(\.` + name + `)?$`).MatchString(c.Table):
		return nil, waiterr.Invalid("Postgres.Table is %s; use a name or schema.name, each of the form %s", quoted(c.Table), name)
	case c.Lease < time.Millisecond:
		return nil, waiterr.Invalid("Postgres.Lease is %v, which no statement fits in; use seconds, or zero for the default", c.Lease)
	}
	p := &postgres{db: db, table: `"` + strings.ReplaceAll(c.Table, ".", `"."`) + `"`, lease: c.Lease}
	p.patient, p.quick = statementPolicy(c.Lease), statementPolicy(c.Lease)
	p.quick.MaxAttempts = 4
	if err := p.prepare(ctx); err != nil {
		return nil, fmt.Errorf("cannot open the ledger in the table %s: %w", c.Table, err)
	}
	return &Ledger{scope: manyMachines, opened: p}, nil
}

// postgres is the store in a table.
type postgres struct {
	db    *sql.DB
	table string // quoted
	lease time.Duration

	patient waiter.Policy // for an operation, which should outlast a restart of the server
	quick   waiter.Policy // for the rest, which should only outlast a dead connection
}

func (p *postgres) take(ctx context.Context, key string) (record, claim, error) {
	l := &lease{store: p, key: key, id: idOf(key), holder: waiter.NewToken()}
	rows, sent, err := p.query(ctx, p.patient, takeSQL, l.id, l.holder, p.lease.Microseconds(), []byte(key), waiter.NewToken())
	switch {
	case err != nil:
		// The row may have been taken even so, and would then wait out its lease.
		go p.exec(context.WithoutCancel(ctx), p.quick, releaseSQL, l.id, l.holder) //nolint:errcheck // the lease ends anyway
		return record{}, nil, err
	case len(rows) == 0:
		r, err := p.load(ctx, key)
		return r, nil, err
	}
	l.token, l.revision = rows[0].Token, rows[0].revision
	l.start(ctx, sent)
	return rows[0].local(sent), l, nil
}

func (p *postgres) load(ctx context.Context, key string) (record, error) {
	rows, _, err := p.query(ctx, p.patient, loadSQL, idOf(key))
	if len(rows) == 0 || err != nil {
		return record{}, err
	}
	return rows[0].record, nil
}

// delete names the token that it saw, so that a repeat cannot drop a later operation.
func (p *postgres) delete(ctx context.Context, key string) error {
	r, err := p.load(ctx, key)
	switch {
	case err != nil || r.Token == "":
		return err
	case r.Running:
		return errRunning
	}
	if count, err := p.exec(ctx, p.patient, deleteSQL, idOf(key), r.Token); count > 0 || err != nil {
		return err
	}
	now, err := p.load(ctx, key)
	if err == nil && now.Token == r.Token {
		return errRunning // It was taken in between.
	}
	return err
}

func (p *postgres) list(ctx context.Context, which selection) iter.Seq2[record, error] {
	statement := listAllSQL
	if which == unsettledRecords {
		statement = listUnsettledSQL
	}
	return func(yield func(record, error) bool) {
		last := record{Entry: Entry{Started: time.Unix(0, 0)}}
		var newest time.Time // when the loop began
		for {
			rows, _, err := p.query(ctx, p.quick, statement, last.Started, idOf(last.Key))
			if err != nil {
				yield(record{}, err)
				return
			}
			for _, r := range rows {
				// A loop whose body adds entries must end too.
				last, newest = r.record, cmp.Or(newest, r.readAt)
				if last.Started.After(newest) || !yield(last, nil) {
					return
				}
			}
			if len(rows) < pageSize {
				return
			}
		}
	}
}

func (p *postgres) prune(ctx context.Context, age time.Duration) (int, error) {
	for total := 0; ; {
		count, err := p.exec(ctx, p.quick, pruneSQL, age.Microseconds())
		if err != nil {
			return total, err
		}
		if total += int(count); count < pageSize {
			_, err = p.exec(ctx, p.quick, sweepSQL)
			return total, err
		}
	}
}

func (*postgres) close() error { return nil }
