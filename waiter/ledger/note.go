package ledger

import "context"

// A note is what this process knows about an operation in doubt, and the store
// has not been told or has refused.
type note struct {
	token   string // The note says nothing about a later operation of the same key.
	lastErr string
	result  *result
}

func (l *Ledger) setNote(key string, n note) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.notes == nil {
		l.notes = make(map[string]note)
	}
	l.notes[key] = n
}

func (l *Ledger) dropNote(key string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.notes, key)
}

// annotate adds its note to r.
func (l *Ledger) annotate(r record) record {
	l.mu.Lock()
	defer l.mu.Unlock()
	if n, ok := l.notes[r.Key]; ok && r.state == unsettled && r.Token == n.token {
		r.LastErr, r.result = n.lastErr, n.result
	}
	return r
}

func (l *Ledger) load(ctx context.Context, key string) (record, error) {
	r, err := l.store().load(ctx, key)
	return l.annotate(r), err
}

func (l *Ledger) take(ctx context.Context, key string) (r record, c claim, err error) {
	err = l.write(func() error {
		r, c, err = l.store().take(ctx, key)
		return err
	})
	return l.annotate(r), c, err
}
