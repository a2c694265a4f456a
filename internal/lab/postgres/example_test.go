//go:build e2e && unix

package postgres_test

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"log"
	"slices"
	"sync"
	"time"

	"github.com/settle/settle/waiter"
	"github.com/settle/settle/waiter/ledger"
)

// Three replicas of a controller reconcile the same object, and the reply to the
// create is lost. There is one server, and each replica learns its ID.
func Example_controller() {
	api := &serverAPI{}
	var wg sync.WaitGroup
	for range 3 {
		wg.Go(func() {
			db, err := sql.Open("pgx", dsn(shared.dir))
			if err != nil {
				log.Fatal(err)
			}
			defer db.Close()
			fmt.Println(reconcile(context.Background(), db, api, "7d41c9"))
		})
	}
	wg.Wait()
	fmt.Println("servers:", len(api.tags))
	// Output:
	// server-1 <nil>
	// server-1 <nil>
	// server-1 <nil>
	// servers: 1
}

func reconcile(ctx context.Context, db *sql.DB, api *serverAPI, uid string) (string, error) {
	l, err := ledger.OpenPostgres(ctx, db, ledger.Postgres{Table: "operations"}) // once, at start-up
	if err != nil {
		return "", err
	}
	defer l.Close()

	// In each reconcile. After an error, requeue: any replica carries on from there.
	return ledger.Once(ctx, l, "create server for "+uid, waiter.Policy{Timeout: time.Minute}, waiter.Op[string]{
		Call:        func(ctx context.Context) (string, error) { return api.Create(ctx, ledger.Token(ctx)) },
		Find:        func(ctx context.Context) (string, error) { return api.FindByTag(ctx, ledger.Token(ctx)) },
		ResendAfter: 10 * time.Minute, // longer than a request can be delayed, or a replica paused
	})
}

// serverAPI stands in for a cloud's client. It loses the reply to every create.
type serverAPI struct {
	mu   sync.Mutex
	tags []string
}

func (a *serverAPI) Create(_ context.Context, tag string) (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.tags = append(a.tags, tag)
	return "", io.ErrUnexpectedEOF
}

func (a *serverAPI) FindByTag(_ context.Context, tag string) (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if i := slices.Index(a.tags, tag); i >= 0 {
		return fmt.Sprint("server-", i+1), nil
	}
	return "", waiter.ErrNotFound
}
