package ledger

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/settle/settle/waiter"
)

// A store keeps a ledger's records, and lets one holder at a time change each.
// It knows none of the rules. Its methods may be called at the same time. The
// contexts are for a store across a network: a local one finishes what it is asked.
type store interface {
	// take returns key's record, which is a new blank one if there was none. It
	// also returns a claim on it, unless it has succeeded or has a holder. A doubt
	// that lacks an Ended is given the time since which it has had no holder.
	take(ctx context.Context, key string) (record, claim, error)

	// load returns key's record, or the zero record.
	load(ctx context.Context, key string) (record, error)

	// delete drops key's record, or returns errRunning if it has a holder.
	delete(ctx context.Context, key string) error

	// list yields the chosen records, oldest first, perhaps without their results.
	list(ctx context.Context, which selection) iter.Seq2[record, error]

	// prune drops the successes of at least the given age, and counts them.
	prune(ctx context.Context, age time.Duration) (int, error)

	// close is called when the ledger is closed and has no callers. It may be called again.
	close() error
}

// A claim is the right to change one record. It has one user at a time, who must
// release it, and who makes no further change after a success or a deletion.
type claim interface {
	save(ctx context.Context, r record) error
	delete(ctx context.Context) error
	release(ctx context.Context)

	// lost returns a context that ends, with the reason as its cause, before
	// anyone else can take the record from this claim.
	lost() context.Context
}

var (
	errRunning   = fmt.Errorf("it is still running, so its key is %w", ErrInUse)
	errTakenOver = errors.New("its lease is gone, and another machine may have taken over")
)

type selection uint8

const (
	allRecords selection = iota
	unsettledRecords
)

// A record is what a store knows about one key. It is Running while it has a holder.
type record struct {
	Entry
	state  state
	ended  time.Time // when the last Call did; zero if one may be in flight
	result *result   // of a success
}

type state string

const (
	blank     state = "" // nothing has been sent, so the record ends with its holder
	unsettled state = "unsettled"
	succeeded state = "succeeded"
)

func newRecord(key string) record {
	return record{Entry: Entry{Key: key, Token: waiter.NewToken(), Started: time.Now().UTC()}}
}

// succeededWith returns r as a success.
func (r record) succeededWith(res *result) record {
	e := Entry{Key: r.Key, Token: r.Token, Started: r.Started, Succeeded: time.Now().UTC()}
	return record{Entry: e, state: succeeded, result: res}
}
