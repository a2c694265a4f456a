//go:build e2e && unix

package postgres_test

import (
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/settle/settle/waiter"
	"github.com/settle/settle/waiter/ledger"
)

// ratio runs f and base in turns, so that both meet the same machine, and reports
// f's time and base's over f's.
func ratio(b *testing.B, unit string, f, base func()) {
	var took [2]time.Duration
	for b.Loop() {
		for i, run := range []func(){f, base} {
			began := time.Now()
			run()
			took[i] += time.Since(began)
		}
	}
	b.ReportMetric(float64(took[0].Nanoseconds())/float64(b.N), "ns/op")
	b.ReportMetric(float64(took[1])/float64(took[0]), unit)
}

func operation(b *testing.B, l *ledger.Ledger) func() {
	return func() {
		_, err := once(l, waiter.NewToken(), op{Call: gives("id", nil)})
		must(b, err)
	}
}

// Operations a second, against the least that any ledger needs: a committed intent
// and a committed result.
func BenchmarkOnceAgainstTwoStatements(b *testing.B) {
	bare := newTable()
	execute(b, "CREATE TABLE "+bare+" (key text PRIMARY KEY, result text)")
	ratio(b, "speed/bare", operation(b, open(b, admin, ledger.Postgres{Table: newTable()})), func() {
		key := waiter.NewToken()
		execute(b, "INSERT INTO "+bare+" VALUES ($1)", key)
		execute(b, "UPDATE "+bare+" SET result = 'id' WHERE key = $1", key)
	})
}

// The speed with 100,000 successes, against that with 10,000. Each table has ten doubts.
func BenchmarkTenTimesTheEntries(b *testing.B) {
	withEntries := func(count int) *ledger.Ledger {
		c := ledger.Postgres{Table: newTable()}
		l := open(b, admin, c)
		fill(b, c.Table, count)
		for i := range 10 {
			_, _ = once(l, fmt.Sprint("doubt ", i), op{Call: gives("", io.EOF)})
		}
		return l
	}
	large, small := withEntries(100_000), withEntries(10_000)
	for name, task := range map[string]func(*testing.B, *ledger.Ledger) func(){
		"Once": operation,
		"Unsettled": func(b *testing.B, l *ledger.Ledger) func() {
			return func() {
				if entries := l.Unsettled(); len(entries) != 10 {
					b.Fatal(entries)
				}
			}
		},
		"the first of Entries": func(b *testing.B, l *ledger.Ledger) func() {
			return func() {
				for _, err := range l.Entries(background) {
					must(b, err)
					break
				}
			}
		},
	} {
		b.Run(name, func(b *testing.B) { ratio(b, "speed/small", task(b, large), task(b, small)) })
	}
}
