package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"
)

var errClosed = errors.New("the ledger is closed")

// A Ledger is a set of operations, each under its key. It is safe to share
// between goroutines, and operations with different keys run side by side.
type Ledger struct {
	dir *directory // nil for a ledger in memory

	// Locks are taken in this order: an operation's, writes, mu.
	writes sync.RWMutex // shared by each write to dir, so that Close can wait for them
	mu     sync.Mutex
	ops    map[string]*operation
	busy   int  // how many operations have callers
	closed bool // set under both locks
}

// An Entry describes an operation that is running or in doubt.
type Entry struct {
	Key, Token string
	Started    time.Time // when its first Once began, in UTC
	Running    bool      // a Once is at work on it, or has left a call running
	LastErr    string    // Call's last error, or why the outcome could not be stored; may be empty
}

// New returns a ledger in memory. It guards against duplicates between
// goroutines, and ends with the process.
func New() *Ledger { return new(Ledger) }

// Open returns the ledger in dir, which it creates if need be. Operations that
// were running when their process ended are now in doubt.
//
// It fails at once if another Ledger has dir open, in this process or another. If
// a file is damaged or from a newer release, it names the file and changes no entry.
func Open(dir string) (*Ledger, error) {
	d, records, err := openDirectory(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot open the ledger in %s: %w", cmp.Or(dir, `""`), err)
	}
	l := &Ledger{dir: d, ops: make(map[string]*operation, len(records))}
	for _, r := range records {
		l.ops[r.Key] = newOperation(l, r)
	}
	return l, nil
}

// Unsettled returns every operation that is running or in doubt, oldest first.
// To settle one, call [Once] with its key; to drop it, [Ledger.Forget].
func (l *Ledger) Unsettled() []Entry {
	var entries []Entry
	for _, o := range l.all() {
		o.catchUp()
		if e, ok := o.entry(); ok {
			entries = append(entries, e)
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.Key, b.Key))
	})
	return entries
}

// Forget drops the key's result or its doubt, so that the next [Once] is a new
// operation with a new token. Callers that were already waiting for a result
// still get it. An unknown key is no error, but a running one is refused.
func (l *Ledger) Forget(key string) error {
	l.catchUp(key)
	o := l.lock(key)
	defer o.mu.Unlock()
	if err := o.forget(); err != nil {
		return fmt.Errorf("cannot forget %s: %w", quoted(key), err)
	}
	return nil
}

// Drain blocks until the operations that are running now have ended and their
// outcomes are recorded. That covers each [Once] under way, each that queues behind
// one meanwhile, and each call that one left running. Some may end in doubt: see
// [Ledger.Unsettled].
//
// If ctx ends first, the error matches ctx's.
func (l *Ledger) Drain(ctx context.Context) error {
	running := make(map[string]*task)
	for _, o := range l.all() {
		o.catchUp()
		if t := o.running(); t != nil {
			running[o.key] = t
		}
	}
	for _, key := range slices.Sorted(maps.Keys(running)) {
		if ended, _ := running[key].Wait(ctx); !ended {
			return fmt.Errorf("gave up waiting for %s, which is still running: %w", quoted(key), ctx.Err())
		}
	}
	return nil
}

// Close ends the use of the ledger: nothing more is written, and no further Call
// or Find is let through. [Once] can then only report what was already known.
// A second Close does nothing.
//
// Close does not wait for running operations; call [Ledger.Drain] first. They stay
// in doubt on disk, and the directory stays locked until they or the process end,
// so that no one sends a call again while it is still in flight.
func (l *Ledger) Close() error {
	for _, o := range l.all() {
		o.catchUp()
	}
	l.writes.Lock()
	defer l.writes.Unlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	return l.unlockIfDone()
}

func (l *Ledger) all() []*operation {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Values(l.ops))
}

func (l *Ledger) catchUp(key string) {
	l.mu.Lock()
	o := l.ops[key]
	l.mu.Unlock()
	if o != nil {
		o.catchUp()
	}
}

// lock returns the key's operation, which may be new, with its mutex held.
func (l *Ledger) lock(key string) *operation {
	for {
		l.mu.Lock()
		o := l.ops[key]
		if o == nil {
			if l.ops == nil {
				l.ops = make(map[string]*operation)
			}
			o = newOperation(l, newRecord(key))
			l.ops[key] = o
		}
		l.mu.Unlock()

		o.mu.Lock()
		if !o.dropped {
			return o
		}
		o.mu.Unlock()
	}
}

func (l *Ledger) remove(key string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.ops, key)
}

func (l *Ledger) addBusy(n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.busy += n
	_ = l.unlockIfDone() // Close has returned, so there is no one to tell
}

func (l *Ledger) unlockIfDone() error {
	if !l.closed || l.busy > 0 || l.dir == nil {
		return nil
	}
	return l.dir.unlock()
}

func (l *Ledger) checkOpen() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return errClosed
	}
	return nil
}

// store makes the disk say r. A blank record has no file.
func (l *Ledger) store(r record) error {
	l.writes.RLock()
	defer l.writes.RUnlock()
	switch {
	case l.closed:
		return errClosed
	case l.dir == nil:
		return nil
	case r.State == blank:
		return l.dir.remove(r.Key)
	}
	return l.dir.write(r)
}
