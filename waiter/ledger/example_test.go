package ledger_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"sync"
	"time"

	"github.com/settle/settle/waiter"
	"github.com/settle/settle/waiter/ledger"
)

// A command creates a server, and loses the reply. Run again, it finds that server
// by the token in its tag, and does not create a second.
func Example() {
	dir, err := os.MkdirTemp("", "ledger")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	api := &serverAPI{}
	p := waiter.Policy{MaxAttempts: 3, Backoff: waiter.Constant(time.Millisecond)}

	run := func(ctx context.Context) error {
		l, err := ledger.Open(dir)
		if err != nil {
			return err
		}
		defer l.Close()
		for _, e := range l.Unsettled() {
			fmt.Printf("resuming %q after: %s\n", e.Key, e.LastErr)
		}

		id, err := ledger.Once(ctx, l, "create server web", p, waiter.Op[string]{
			Call:        func(ctx context.Context) (string, error) { return api.Create(ctx, ledger.Token(ctx)) },
			Find:        func(ctx context.Context) (string, error) { return api.FindByTag(ctx, ledger.Token(ctx)) },
			ResendAfter: 5 * time.Minute,
		})
		if err != nil {
			return err
		}
		fmt.Println("created", id)
		return nil
	}

	api.offline = true // from just after the request has arrived
	fmt.Println("outcome unknown:", errors.Is(run(context.Background()), waiter.ErrOutcomeUnknown))
	api.offline = false
	fmt.Println("error:", run(context.Background()))
	fmt.Println("servers:", len(api.tags))
	// Output:
	// outcome unknown: true
	// resuming "create server web" after: unexpected EOF
	// created server-1
	// error: <nil>
	// servers: 1
}

// Goroutines that ask for the same operation share one call and its result.
func ExampleOnce() {
	ctx, l, api := context.Background(), ledger.New(), &serverAPI{}

	var wg sync.WaitGroup
	for range 3 {
		wg.Add(1)
		go func() {
			defer wg.Done()
			fmt.Println(ledger.Once(ctx, l, "create server web", waiter.Policy{Timeout: time.Minute}, waiter.Op[string]{
				Call: func(ctx context.Context) (string, error) { return api.Create(ctx, "web") },
			}))
		}()
	}
	wg.Wait()
	// Output:
	// server-1 <nil>
	// server-1 <nil>
	// server-1 <nil>
}

// Where the server remembers tokens, a call in doubt is simply sent again.
func ExampleToken() {
	charges := make(map[string]int) // the server's, by token
	requests := 0
	charge := func(token string, cents int) error {
		charges[token] = cents
		if requests++; requests == 1 {
			return io.ErrUnexpectedEOF
		}
		return nil
	}

	p := waiter.Policy{Timeout: time.Minute, Backoff: waiter.Constant(time.Millisecond)}
	_, err := ledger.Once(context.Background(), ledger.New(), "charge order 1042", p, waiter.Op[struct{}]{
		Call:       func(ctx context.Context) (struct{}, error) { return struct{}{}, charge(ledger.Token(ctx), 499) },
		Idempotent: true,
	})
	fmt.Println(requests, "requests,", len(charges), "charge, error:", err)
	// Output: 2 requests, 1 charge, error: <nil>
}

// With neither Idempotent nor Find, a doubt stays until someone has checked.
func ExampleLedger_Forget() {
	ctx, l := context.Background(), ledger.New()
	sent := 0
	send := waiter.Op[int]{Call: func(context.Context) (int, error) {
		if sent++; sent == 1 {
			return 0, io.ErrUnexpectedEOF
		}
		return sent, nil
	}}

	for range 2 {
		_, err := ledger.Once(ctx, l, "send invoice 7", waiter.Policy{}, send)
		fmt.Println("sent:", sent, "unknown:", errors.Is(err, waiter.ErrOutcomeUnknown))
	}

	// The customer says that it never arrived.
	if err := l.Forget("send invoice 7"); err != nil {
		log.Fatal(err)
	}
	_, err := ledger.Once(ctx, l, "send invoice 7", waiter.Policy{}, send)
	fmt.Println("sent:", sent, "error:", err)
	// Output:
	// sent: 1 unknown: true
	// sent: 1 unknown: true
	// sent: 2 error: <nil>
}

// An operator lists the doubts and looks into each. What took effect is resolved,
// and what did not is forgotten, so that the program sends it again.
func ExampleResolve() {
	ctx, l := context.Background(), ledger.New()
	for _, key := range []string{"create server db", "create server web"} {
		_, _ = ledger.Once(ctx, l, key, waiter.Policy{}, waiter.Op[string]{
			Call: func(context.Context) (string, error) { return "", io.ErrUnexpectedEOF },
		})
	}
	seenInConsole := map[string]string{"create server db": "server-1"}

	for _, e := range l.Unsettled() {
		if e.Running {
			continue
		}
		fmt.Printf("%q is in doubt: %s\n", e.Key, e.LastErr)
		var err error
		if id, ok := seenInConsole[e.Key]; ok {
			err = ledger.Resolve(ctx, l, e.Key, id)
		} else {
			err = l.Forget(e.Key)
		}
		if err != nil {
			log.Fatal(err)
		}
	}

	for e, err := range l.Entries(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%q succeeded: %v\n", e.Key, !e.Succeeded.IsZero())
	}
	// Output:
	// "create server db" is in doubt: unexpected EOF
	// "create server web" is in doubt: unexpected EOF
	// "create server db" succeeded: true
}

// Replicas of a controller share a table. The program imports a driver, such as
// github.com/jackc/pgx/v5/stdlib.
func ExampleOpenPostgres() {
	ctx, api := context.Background(), &serverAPI{}
	db, err := sql.Open("pgx", os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	l, err := ledger.OpenPostgres(ctx, db, ledger.Postgres{})
	if err != nil {
		log.Fatal(err)
	}
	defer l.Close()

	fmt.Println(ledger.Once(ctx, l, "create server web", waiter.Policy{Timeout: time.Minute}, waiter.Op[string]{
		Call:        func(ctx context.Context) (string, error) { return api.Create(ctx, ledger.Token(ctx)) },
		Find:        func(ctx context.Context) (string, error) { return api.FindByTag(ctx, ledger.Token(ctx)) },
		ResendAfter: 10 * time.Minute, // longer than a request can be delayed, or a replica paused
	}))
}

// A second run of a command waits for the first to close the directory.
func ExampleOpen() {
	dir, err := os.MkdirTemp("", "ledger")
	if err != nil {
		log.Fatal(err)
	}
	first, err := ledger.Open(dir)
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	time.AfterFunc(10*time.Millisecond, func() { first.Close() })

	p := waiter.Policy{Timeout: time.Minute}
	second, err := waiter.Get(context.Background(), p, func(context.Context) (*ledger.Ledger, error) { return ledger.Open(dir) })
	if err == nil {
		err = second.Close()
	}
	fmt.Println("error:", err)
	// Output: error: <nil>
}

// A program that runs for long drops, now and then, the successes that no one will
// ask for again.
func ExampleLedger_Prune() {
	ctx, l := context.Background(), ledger.New()
	_, _ = ledger.Once(ctx, l, "create server web", waiter.Policy{}, waiter.Op[string]{
		Call: func(context.Context) (string, error) { return "server-1", nil },
	})
	fmt.Println(l.Prune(ctx, 30*24*time.Hour))
	fmt.Println(l.Prune(ctx, 0))
	// Output:
	// 0 <nil>
	// 1 <nil>
}

// Before it exits, a program gives the calls that are still running time to end.
func ExampleLedger_Drain() {
	l := ledger.New()
	defer l.Close()

	ctx, interrupt := context.WithCancel(context.Background())
	defer interrupt()
	reply := make(chan string)
	_, _ = ledger.Once(ctx, l, "create server web", waiter.Policy{Grace: time.Millisecond}, waiter.Op[string]{
		Call: func(context.Context) (string, error) {
			interrupt()
			return <-reply, nil // a client that ignores its context
		},
	})
	fmt.Println("running:", l.Unsettled()[0].Running)
	go func() { reply <- "server-1" }()

	shutdown, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if err := l.Drain(shutdown); err != nil {
		fmt.Println(err)
	}
	fmt.Println("unsettled:", len(l.Unsettled()))
	// Output:
	// running: true
	// unsettled: 0
}

// serverAPI stands in for a cloud's client.
type serverAPI struct {
	tags    []string
	offline bool
}

func (a *serverAPI) Create(ctx context.Context, tag string) (string, error) {
	a.tags = append(a.tags, tag)
	return a.FindByTag(ctx, tag)
}

func (a *serverAPI) FindByTag(_ context.Context, tag string) (string, error) {
	if a.offline {
		return "", io.ErrUnexpectedEOF
	}
	for i, t := range a.tags {
		if t == tag {
			return fmt.Sprint("server-", i+1), nil
		}
	}
	return "", waiter.ErrNotFound
}
