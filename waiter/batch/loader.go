package batch

import (
	"context"
	"log"
	"maps"
	"reflect"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/settle/settle/internal/supervise"
	"github.com/settle/settle/internal/waiterr"
	"github.com/settle/settle/waiter"
)

// A Loader answers single look-ups from shared list calls. It is safe for
// concurrent use. An idle Loader holds no goroutine, so there is nothing to close.
type Loader[K comparable, V any] struct {
	every   time.Duration
	maxKeys int
	list    func(context.Context, []K) (map[K]V, error)

	mu        sync.Mutex
	open      *batch[K, V]  // the one that is collecting keys, if any
	abandoned int           // list calls that run on although their callers have left
	room      chan struct{} // while there are too many of those; closed when that is over
}

// maxAbandoned is how many abandoned list calls keep a new one from starting.
const maxAbandoned = 16

// A batch is one list call and the callers that wait for it.
type batch[K comparable, V any] struct {
	cancel context.CancelFunc
	full   chan struct{}
	done   chan struct{} // closed under the Loader's mutex

	callers map[K]int // how many wait for each key; guarded by the Loader's mutex
	started bool      // list has been called; likewise

	// Set before done is closed.
	values   map[K]V
	err      error
	panicked *waiter.PanicError
}

// New returns a Loader that calls list once the first key has waited for every,
// or as soon as there are maxKeys different keys. Both must be positive and list
// must not be nil, or [Loader.Get] gives [waiter.ErrInvalid].
//
// list gets each key once, in no order. It must return all of them that exist,
// from every page, because a key that it leaves out counts as not found. Calls
// to list can overlap: a slow one does not hold up the next.
//
// list works for many callers, so its context has the values and the deadline
// of none. It is cancelled when all of them have left. If list ignores that, its
// calls could pile up, so none starts while 16 that were cancelled are still running.
func New[K comparable, V any](every time.Duration, maxKeys int, list func(context.Context, []K) (map[K]V, error)) *Loader[K, V] {
	return &Loader[K, V]{every: every, maxKeys: maxKeys, list: list}
}

// Get returns key's value from a list call that starts after Get does, or
// [waiter.ErrNotFound] if list left it out. Callers of one key in one batch share
// the value. Get blocks until list returns, or until ctx ends; it then returns
// ctx.Err() at once, and does not wait for list.
//
// If list fails, all its callers get its error, wrapped, with its marks. That error
// does not say which key is missing, so it matches neither ErrNotFound nor a
// NotFoundError, and a wait tries it again if it would have. For the same reason,
// never read an API's own "not found" in it as the key's absence.
//
// If list panics, each of its callers panics with a [*waiter.PanicError]. If all
// have left, the panic is logged.
func (l *Loader[K, V]) Get(ctx context.Context, key K) (V, error) {
	var zero V
	if err := l.check(key); err != nil {
		return zero, err
	}
	if err := ctx.Err(); err != nil {
		return zero, err
	}

	b := l.join(key)
	select {
	case <-b.done:
	case <-ctx.Done():
		if l.leave(b, key) {
			return zero, ctx.Err()
		}
	}

	if b.panicked != nil {
		panic(b.panicked)
	}
	if b.err != nil {
		return zero, b.err
	}
	value, ok := b.values[key]
	if !ok {
		return zero, waiter.ErrNotFound
	}
	return value, nil
}

func (l *Loader[K, V]) check(key K) error {
	switch {
	case l == nil || l.list == nil:
		return waiterr.Invalid("the batch.Loader has no list function; pass one to batch.New")
	case l.every <= 0:
		return waiterr.Invalid("batch.New's every is not positive")
	case l.maxKeys <= 0:
		return waiterr.Invalid("batch.New's maxKeys is not positive")
	case !reflect.ValueOf(&key).Elem().Comparable() || key != key: //nolint:gocritic // true of a NaN
		return waiterr.Invalid("the key is not comparable or not equal to itself, so no map can hold its value")
	}
	return nil
}

// join adds a caller to the open batch, which it starts if there is none.
func (l *Loader[K, V]) join(key K) *batch[K, V] {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open == nil {
		ctx, cancel := context.WithCancel(context.Background())
		l.open = &batch[K, V]{cancel: cancel, full: make(chan struct{}), done: make(chan struct{}), callers: map[K]int{}}
		go l.run(ctx, l.open)
	}
	b := l.open
	b.callers[key]++
	if len(b.callers) == l.maxKeys {
		l.open = nil
		close(b.full)
	}
	return b
}

// leave takes a caller out of b. It reports false if b has its answer already,
// which the caller must then take: it may be a panic that nobody else will see.
func (l *Loader[K, V]) leave(b *batch[K, V], key K) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	select {
	case <-b.done:
		return false
	default:
	}
	if b.callers[key]--; b.callers[key] == 0 {
		delete(b.callers, key)
	}
	if len(b.callers) == 0 {
		b.cancel()
		if l.open == b {
			l.open = nil
		}
		if b.started {
			l.addAbandoned(+1)
		}
	}
	return true
}

// addAbandoned needs the mutex.
func (l *Loader[K, V]) addAbandoned(n int) {
	switch l.abandoned += n; {
	case l.abandoned >= maxAbandoned && l.room == nil:
		l.room = make(chan struct{})
	case l.abandoned < maxAbandoned && l.room != nil:
		close(l.room)
		l.room = nil
	}
}

// run is b's goroutine.
func (l *Loader[K, V]) run(ctx context.Context, b *batch[K, V]) {
	timer := time.NewTimer(supervise.Capped(l.every))
	select {
	case <-timer.C:
	case <-b.full:
	case <-ctx.Done():
	}
	timer.Stop()

	keys, room := l.seal(b)
	for room != nil && supervise.WaitDone(ctx, room) {
		keys, room = l.seal(b)
	}
	if len(keys) == 0 {
		return
	}
	defer l.finish(b)
	b.err = supervise.ErrGoexit // unless list returns
	if b.values, b.err = l.list(ctx, keys); b.err != nil {
		b.err = &inconclusive{b.err}
	}
}

// seal closes b to new callers, and returns the keys that are still wanted. If
// too many calls are abandoned, it returns a channel to wait on instead.
func (l *Loader[K, V]) seal(b *batch[K, V]) ([]K, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.room != nil {
		return nil, l.room
	}
	b.started = true
	if l.open == b {
		l.open = nil
	}
	return slices.Collect(maps.Keys(b.callers)), nil
}

// finish runs however list ends: by return, panic or Goexit.
func (l *Loader[K, V]) finish(b *batch[K, V]) {
	if v := recover(); v != nil {
		b.panicked = supervise.PanicAs[waiter.PanicError](&supervise.Panic{Value: v, Stack: debug.Stack()})
	}
	b.cancel()

	l.mu.Lock()
	close(b.done)
	unseen := len(b.callers) == 0
	if unseen {
		l.addAbandoned(-1)
	}
	l.mu.Unlock()
	if b.panicked != nil && unseen {
		log.Printf("[ERROR] a batch's list call panicked after its callers had left: %v\n%s", b.panicked.Value, b.panicked.Stack)
	}
}
