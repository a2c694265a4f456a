package ledger

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// An operation is all that a ledger knows about one key.
type operation struct {
	ledger *Ledger
	key    string
	turn   chan struct{} // full while a caller has the turn; the others queue to send

	mu      sync.Mutex // held across writes to the disk, but never across a callback
	record  record     // its State is the one on disk, unless erasing is set
	erasing bool       // a removal of the file failed, perhaps halfway
	result  *result    // set once the operation is known to have succeeded
	since   time.Time  // when a Call last ended, or else when the ledger was opened
	dropped bool       // no longer in the ledger, though its callers may still read it

	callers int                   // with the turn or queued for it; a call left running is one
	busy    *task                 // ends when the last of them leaves
	collect func(context.Context) // waits for the call left running, if any, and ends its turn
}

func newOperation(l *Ledger, r record) *operation {
	o := &operation{ledger: l, key: r.Key, turn: make(chan struct{}, 1), record: r, since: time.Now()}
	if r.State == succeeded {
		o.result = &result{json: r.Result}
	}
	return o
}

// join adds a caller to the key's operation. It must leave, with the turn or without.
func (l *Ledger) join(key string) *operation {
	o := l.lock(key)
	defer o.mu.Unlock()
	if o.callers++; o.callers == 1 {
		o.busy = newTask()
		l.addBusy(+1)
	}
	return o
}

func (o *operation) entry() (Entry, bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	r, running := o.record, o.callers > 0 && o.result == nil
	e := Entry{Key: o.key, Token: r.Token, Started: r.Started, Running: running, LastErr: r.LastErr}
	return e, !o.dropped && (running || r.State == unsettled)
}

func (o *operation) running() *task {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.busy
}

// catchUp records the outcome of a call left running, if it has ended. A goroutine
// is about to do the same, but whoever saw it end through waiter.Await must not
// find the ledger behind.
func (o *operation) catchUp() {
	o.mu.Lock()
	collect := o.collect
	o.mu.Unlock()
	if collect != nil {
		now, cancel := context.WithCancel(context.Background())
		cancel()
		collect(now)
	}
}

// The methods below need o.mu.

// leave takes a caller away.
func (o *operation) leave() {
	if o.callers--; o.callers == 0 {
		o.dropIfUnused()
		o.ledger.addBusy(-1)
		close(o.busy.done)
		o.busy = nil
	}
}

// pass gives up the turn, and leaves.
func (o *operation) pass() {
	o.collect = nil
	<-o.turn
	o.leave()
}

func (o *operation) dropIfUnused() {
	if o.callers == 0 && o.record.State == blank {
		o.drop()
	}
}

func (o *operation) drop() {
	if !o.dropped {
		o.dropped = true
		o.ledger.remove(o.key)
	}
}

func (o *operation) forget() error {
	defer o.dropIfUnused()
	if err := o.ledger.checkOpen(); err != nil {
		return err
	}
	if o.callers > 0 && o.result == nil {
		return errors.New("it is still running")
	}
	if err := o.erase(); err != nil {
		return err
	}
	o.drop()
	return nil
}

// erase removes the operation's file, if it has one.
func (o *operation) erase() error {
	if o.record.State == blank {
		return nil
	}
	err := o.ledger.store(record{Key: o.key})
	o.erasing = err != nil
	return err
}

// intend puts the operation on record, unless it is already.
func (o *operation) intend() error {
	if o.record.State != blank && !o.erasing {
		return o.ledger.checkOpen()
	}
	r := o.record
	r.State = unsettled
	if err := o.ledger.store(r); err != nil {
		_ = o.ledger.store(o.record) // the file may be there, though not synced
		return err
	}
	o.record, o.erasing = r, false
	return nil
}

// succeed records res as the operation's result.
func (o *operation) succeed(res *result) {
	o.result = res
	r := o.record
	r.State, r.LastErr, r.Result = succeeded, "", res.json
	err := res.unfit
	if err == nil {
		err = o.ledger.store(r)
	}
	if err != nil {
		o.record.LastErr = errorText(fmt.Errorf("it succeeded, but its result could not be stored: %w", err))
		o.doubt()
		return
	}
	o.record = r
}

// fail records that nothing took effect. The next caller starts a new operation,
// since a server may answer a token that it has seen with the same refusal.
func (o *operation) fail() {
	if err := o.erase(); err != nil {
		o.record.LastErr = errorText(fmt.Errorf("it had no effect, but that could not be stored: %w", err))
		o.doubt()
		return
	}
	o.record = newRecord(o.key)
}

// doubt adds the last error to the intent, which says all that matters without it.
func (o *operation) doubt() {
	if o.record.State == unsettled && o.record.LastErr != "" {
		_ = o.ledger.store(o.record)
	}
}
