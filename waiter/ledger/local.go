package ledger

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sync"
	"time"
)

// A localStore keeps its records in memory. If it has a directory, each change is
// made there first. The zero value is empty, and has none.
type localStore struct {
	dir *directory

	mu        sync.Mutex
	slots     map[string]*slot
	unsettled map[string]*slot // those that have not succeeded
}

// A slot holds one record. Its fields are under the store's mutex.
type slot struct {
	record
	freeSince time.Time     // when its last holder released it, or the directory was opened
	deleting  chan struct{} // set while its file is being removed, and then closed
}

func newDirectoryStore(dir *directory, records []record) *localStore {
	s, opened := &localStore{dir: dir}, time.Now()
	for _, r := range records {
		if r.state == succeeded && r.Succeeded.IsZero() {
			r.Succeeded = opened.UTC()
		}
		s.put(&slot{record: r, freeSince: opened})
	}
	return s
}

func (s *localStore) take(ctx context.Context, key string) (record, claim, error) {
	sl := s.lock(key)
	if sl == nil {
		sl = &slot{record: newRecord(key)}
		s.put(sl)
	}
	if sl.Running || sl.state == succeeded {
		defer s.mu.Unlock()
		return sl.record, nil, nil
	}
	sl.Running = true
	r, freeSince, c := sl.record, sl.freeSince, localClaim{s, sl}
	s.mu.Unlock()

	if r.state == unsettled && r.ended.IsZero() {
		r.ended = freeSince
		_ = c.save(ctx, r) // If this fails, the next holder counts from a later time, which is safe.
	}
	return r, c, nil
}

func (s *localStore) load(_ context.Context, key string) (record, error) {
	sl := s.lock(key)
	defer s.mu.Unlock()
	if sl == nil {
		return record{}, nil
	}
	return sl.record, nil
}

func (s *localStore) delete(_ context.Context, key string) error {
	_, err := s.deleteIf(key, func(record) bool { return true })
	return err
}

func (s *localStore) prune(ctx context.Context, age time.Duration) (int, error) {
	cutoff, count := time.Now().Add(-age), 0
	old := func(r record) bool { return r.state == succeeded && !r.Succeeded.After(cutoff) }
	for _, r := range s.snapshot(allRecords) {
		if err := ctx.Err(); err != nil {
			return count, err
		}
		deleted, err := s.deleteIf(r.Key, old)
		if err != nil {
			return count, err
		}
		if deleted {
			count++
		}
	}
	return count, nil
}

func (s *localStore) deleteIf(key string, wanted func(record) bool) (deleted bool, err error) {
	sl := s.lock(key)
	switch {
	case sl == nil || !wanted(sl.record):
		s.mu.Unlock()
		return false, nil
	case sl.Running:
		s.mu.Unlock()
		return false, errRunning
	}
	sl.deleting = make(chan struct{})
	s.mu.Unlock()

	err = localClaim{s, sl}.delete(context.Background())

	s.mu.Lock()
	defer s.mu.Unlock()
	close(sl.deleting)
	sl.deleting = nil
	return err == nil, err
}

func (s *localStore) list(_ context.Context, which selection) iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		records := s.snapshot(which)
		slices.SortFunc(records, func(a, b record) int {
			return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.Key, b.Key))
		})
		for _, r := range records {
			if !yield(r, nil) {
				return
			}
		}
	}
}

func (s *localStore) snapshot(which selection) []record {
	s.mu.Lock()
	defer s.mu.Unlock()
	slots := s.slots
	if which == unsettledRecords {
		slots = s.unsettled
	}
	records := make([]record, 0, len(slots))
	for _, sl := range slots {
		records = append(records, sl.record)
	}
	return records
}

func (s *localStore) close() error {
	if s.dir == nil {
		return nil
	}
	return s.dir.unlock()
}

// lock waits until key is not being deleted, and returns its slot, if it has one,
// with s.mu held.
func (s *localStore) lock(key string) *slot {
	for {
		s.mu.Lock()
		sl := s.slots[key]
		if sl == nil || sl.deleting == nil {
			return sl
		}
		deleting := sl.deleting
		s.mu.Unlock()
		<-deleting
	}
}

// put adds sl, or files it under its new state. It needs s.mu.
func (s *localStore) put(sl *slot) {
	if s.slots == nil {
		s.slots, s.unsettled = make(map[string]*slot), make(map[string]*slot)
	}
	s.slots[sl.Key], s.unsettled[sl.Key] = sl, sl
	if sl.state == succeeded {
		delete(s.unsettled, sl.Key)
	}
}

// drop removes sl, unless another has replaced it. It needs s.mu.
func (s *localStore) drop(sl *slot) {
	if s.slots[sl.Key] == sl {
		delete(s.slots, sl.Key)
		delete(s.unsettled, sl.Key)
	}
}

type localClaim struct {
	store *localStore
	slot  *slot
}

func (c localClaim) save(_ context.Context, r record) error {
	if c.store.dir != nil {
		if err := c.store.dir.write(r); err != nil {
			return err
		}
	}
	c.store.mu.Lock()
	defer c.store.mu.Unlock()
	r.Running = r.state != succeeded
	c.slot.record = r
	c.store.put(c.slot)
	return nil
}

func (c localClaim) delete(context.Context) error {
	if c.store.dir != nil {
		if err := c.store.dir.remove(c.slot.Key); err != nil {
			return err
		}
	}
	c.store.mu.Lock()
	defer c.store.mu.Unlock()
	c.store.drop(c.slot)
	return nil
}

func (c localClaim) release(context.Context) {
	c.store.mu.Lock()
	defer c.store.mu.Unlock()
	c.slot.Running, c.slot.freeSince = false, time.Now()
	if c.slot.state == blank {
		c.store.drop(c.slot)
	}
}

// A claim inside one process cannot be lost.
func (localClaim) lost() context.Context { return context.Background() }
