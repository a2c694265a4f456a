package ledger

import (
	"context"
	"fmt"
	"time"
)

// An Entry describes an operation that is running or in doubt.
type Entry struct {
	Key, Token string
	Started    time.Time // when its first Once began, in UTC
	Running    bool      // a Once is at work on it, or has left a call running
	LastErr    string    // Call's last error, or why the outcome could not be stored; may be empty
}

// Unsettled returns every operation that is running or in doubt, oldest first.
// To settle one, call [Once] with its key; to drop it, [Ledger.Forget].
func (l *Ledger) Unsettled() []Entry {
	var entries []Entry
	records, _ := l.store().list(context.Background()) // A local store cannot fail to list.
	for _, r := range records {
		entries = append(entries, l.annotate(r).Entry)
	}
	return entries
}

// Forget drops the key's result or its doubt, so that the next [Once] is a new
// operation with a new token. Callers that were already waiting for a result
// still get it. An unknown key is no error, but a running one is refused.
func (l *Ledger) Forget(key string) error {
	if err := l.write(func() error { return l.store().delete(context.Background(), key) }); err != nil {
		return fmt.Errorf("cannot forget %s: %w", quoted(key), err)
	}
	l.dropNote(key)
	return nil
}
