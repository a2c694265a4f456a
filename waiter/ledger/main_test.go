package ledger_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/settle/settle/waiter"
	"github.com/settle/settle/waiter/ledger"
)

func TestMain(m *testing.M) {
	if dir := os.Getenv(childEnv); dir != "" {
		childMain(dir)
	}
	goleak.VerifyTestMain(m)
}

var (
	background = context.Background()

	errDenied = errors.New("denied")
	errLost   = waiter.Ambiguous(errors.New("reply lost"))
)

func open(t testing.TB, dir string) *ledger.Ledger {
	t.Helper()
	l, err := ledger.Open(dir)
	must(t, err)
	t.Cleanup(func() { must(t, l.Close()) })
	return l
}

func reopen(t *testing.T, l *ledger.Ledger, dir string) *ledger.Ledger {
	t.Helper()
	must(t, l.Close())
	return open(t, dir)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// once runs an operation whose Call gives value and err.
func once[T any](l *ledger.Ledger, key string, value T, err error) (T, error) {
	return ledger.Once(background, l, key, waiter.Policy{}, gives(value, err))
}

func gives[T any](value T, err error) waiter.Op[T] {
	return waiter.Op[T]{Call: func(context.Context) (T, error) { return value, err }}
}

// never is an operation that must not be called.
func never[T any](t *testing.T) waiter.Op[T] {
	return waiter.Op[T]{Call: func(context.Context) (zero T, _ error) {
		t.Error("Call was called")
		return zero, errDenied
	}}
}

// recall asks the ledger for what it knows of key.
func recall[T any](t *testing.T, l *ledger.Ledger, key string) (T, error) {
	return ledger.Once(background, l, key, waiter.Policy{}, never[T](t))
}

func wantResult[T any](t *testing.T, l *ledger.Ledger, key string, want T) {
	t.Helper()
	got, err := recall[T](t, l, key)
	must(t, err)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("result of %q (-want +got):\n%s", key, diff)
	}
}

// succeed makes key a new operation that succeeds with value.
func succeed[T any](t *testing.T, l *ledger.Ledger, key string, value T) {
	t.Helper()
	called := false
	_, err := ledger.Once(background, l, key, waiter.Policy{}, waiter.Op[T]{Call: func(context.Context) (T, error) {
		called = true
		return value, nil
	}})
	if err != nil || !called {
		t.Fatalf("%.50q: called = %v, err = %v", key, called, err)
	}
}

// doubt leaves key in doubt.
func doubt(t *testing.T, l *ledger.Ledger, key string) {
	t.Helper()
	_, err := once(l, key, 0, errLost)
	wantErr(t, err, waiter.ErrOutcomeUnknown)
}

// wantErr checks that err matches target, if there is one, and contains texts.
func wantErr(t *testing.T, err, target error, texts ...string) {
	t.Helper()
	if err == nil || target != nil && !errors.Is(err, target) {
		t.Fatalf("got the error %v, want %v %q", err, target, texts)
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			t.Errorf("the error %q lacks %q", err, text)
		}
	}
}

// wantPlain checks that err contains texts, and says that nothing happened.
func wantPlain(t *testing.T, err error, texts ...string) {
	t.Helper()
	wantErr(t, err, nil, texts...)
	if e := new(waiter.Error); errors.As(err, &e) {
		t.Errorf("got a wait's error, want a plain one: %v", err)
	}
}

// wantUnsettled checks the keys that l lists. A running one is followed by "*".
func wantUnsettled(t *testing.T, l *ledger.Ledger, want ...string) []ledger.Entry {
	t.Helper()
	var got []string
	entries := l.Unsettled()
	for _, e := range entries {
		if e.Running {
			e.Key += "*"
		}
		got = append(got, e.Key)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("Unsettled (-want +got):\n%s", diff)
	}
	return entries
}

// fileOf returns the path of key's file, by the documented rule.
func fileOf(dir, key, ext string) string {
	return filepath.Join(dir, fmt.Sprintf("%x%s", sha256.Sum256([]byte(key)), ext))
}

// contents returns the files in dir, but for the lock.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	files, err := os.ReadDir(dir)
	must(t, err)
	all := make(map[string]string)
	for _, f := range files {
		if f.Name() != "lock" && !f.IsDir() {
			data, err := os.ReadFile(filepath.Join(dir, f.Name()))
			must(t, err)
			all[f.Name()] = string(data)
		}
	}
	return all
}

// obstruct puts at path what can be neither written nor removed, even by root. It
// returns a way to undo that. Callbacks use it, so it does not end the test.
func obstruct(t *testing.T, path string) (undo func()) {
	t.Helper()
	if err := errors.Join(os.RemoveAll(path), os.MkdirAll(filepath.Join(path, "obstacle"), 0o700)); err != nil {
		t.Error(err)
	}
	return func() { must(t, os.RemoveAll(path)) }
}
