package ledger_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/settle/settle/waiter"
	"github.com/settle/settle/waiter/ledger"
)

// childEnv names the directory of a test binary that is run as a child, to be killed.
const childEnv = "LEDGER_TEST_CHILD"

// A fileCloud outlives its clients: each effect is a line "key token" in a file,
// added by one write. A resource's ID is the token that made it.
type fileCloud string

func cloudIn(dir string) fileCloud { return fileCloud(filepath.Join(dir, "cloud")) }

func (c fileCloud) effects() []string {
	data, err := os.ReadFile(string(c))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		log.Fatal(err)
	}
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })
}

func (c fileCloud) has(key, token string) bool { return slices.Contains(c.effects(), key+" "+token) }

func (c fileCloud) apply(key, token string) {
	f, err := os.OpenFile(string(c), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err == nil {
		_, err = f.WriteString(key + " " + token + "\n")
	}
	if err = errors.Join(err, f.Close()); err != nil {
		log.Fatal(err)
	}
}

func resource(n int) string { return fmt.Sprint("resource-", n) }

// create makes resource n, and calls step at each point on the way. The cloud
// knows the tokens of the even ones; the odd ones have to be looked for.
func create(l *ledger.Ledger, c fileCloud, n int, step func()) (string, error) {
	key := resource(n)
	op := waiter.Op[string]{Idempotent: n%2 == 0}
	op.Call = func(ctx context.Context) (string, error) {
		step()
		if token := ledger.Token(ctx); !op.Idempotent || !c.has(key, token) {
			c.apply(key, token)
		}
		step()
		return ledger.Token(ctx), nil
	}
	if !op.Idempotent {
		op.ResendAfter = time.Nanosecond // this cloud shows an effect at once
		op.Find = func(ctx context.Context) (string, error) {
			if step(); !c.has(key, ledger.Token(ctx)) {
				return "", waiter.ErrNotFound
			}
			return ledger.Token(ctx), nil
		}
	}
	return ledger.Once(background, l, key, waiter.Policy{Backoff: waiter.Constant(0)}, op)
}

// childMain never returns. At each step it prints a line and waits for a byte.
func childMain(dir string) {
	step := func() {
		fmt.Println()
		if _, err := os.Stdin.Read(make([]byte, 1)); err != nil {
			log.Fatal("the parent is gone: ", err)
		}
	}
	l, err := ledger.Open(filepath.Join(dir, "ledger"))
	if err != nil {
		log.Fatal(err)
	}
	if os.Args[1] == "destroy" {
		destroySome(l, cloudIn(dir), step)
	}
	for n := 0; ; n++ {
		worked := false
		if _, err := create(l, cloudIn(dir), n, func() { worked = true; step() }); err != nil {
			log.Fatal(err)
		}
		if worked {
			step()
		}
	}
}

type child struct {
	cmd    *exec.Cmd
	in     io.Writer
	out    *bufio.Reader
	stderr strings.Builder
}

// startChild returns a child that is waiting at its first step.
func startChild(t *testing.T, dir, job string) *child {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	c := &child{cmd: exec.Command(self, job)}
	c.cmd.Env, c.cmd.Stderr = append(os.Environ(), childEnv+"="+dir), &c.stderr
	c.in, err = c.cmd.StdinPipe()
	must(t, err)
	out, err := c.cmd.StdoutPipe()
	must(t, err)
	c.out = bufio.NewReader(out)
	must(t, c.cmd.Start())
	t.Cleanup(func() { _, _ = c.cmd.Process.Kill(), c.cmd.Wait() })
	c.awaitStep(t)
	return c
}

func (c *child) awaitStep(t *testing.T) {
	t.Helper()
	if _, err := c.out.ReadString('\n'); err != nil {
		t.Fatalf("the child ended by itself: %v\n%s", c.cmd.Wait(), &c.stderr)
	}
}

func (c *child) release(t *testing.T) {
	t.Helper()
	_, err := c.in.Write([]byte{0})
	must(t, err)
}

// kill sends SIGKILL, or on Windows terminates the process.
func (c *child) kill(t *testing.T) {
	t.Helper()
	must(t, c.cmd.Process.Kill())
	if err := c.cmd.Wait(); err == nil || c.stderr.Len() > 0 {
		t.Fatalf("the child ended with %v\n%s", err, &c.stderr)
	}
}

// A third of the kills fall on a step, so that each kind of doubt is sure to arise.
// The rest fall up to a millisecond after one, which may be inside a write.
func TestKilledAtAHundredPoints(t *testing.T) {
	t.Parallel()
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	cloud := cloudIn(dir)
	var applied, notApplied, midWrite int
	for range 100 {
		c := startChild(t, dir, "create")
		for range random.IntN(4) {
			c.release(t)
			c.awaitStep(t)
		}
		if random.IntN(3) > 0 {
			c.release(t)
			for end := time.Now().Add(time.Duration(random.IntN(1000)) * time.Microsecond); time.Now().Before(end); {
				continue // a sleep would be too coarse
			}
		}
		c.kill(t)

		temps, err := filepath.Glob(filepath.Join(dir, "ledger", "*.tmp"))
		must(t, err)
		midWrite += len(temps)
		l := open(t, filepath.Join(dir, "ledger"))
		for _, e := range l.Unsettled() {
			if cloud.has(e.Key, e.Token) {
				applied++
			} else {
				notApplied++
			}
		}
		must(t, l.Close())
	}

	l := open(t, filepath.Join(dir, "ledger"))
	var want []string
	for n := range len(cloud.effects()) + 1 {
		id, err := create(l, cloud, n, func() {})
		must(t, err)
		want = append(want, resource(n)+" "+id)
	}
	if got := cloud.effects(); !slices.Equal(got, want) {
		t.Errorf("the cloud has\n%q\nbut the ledger's results are\n%q", got, want)
	}
	wantUnsettled(t, l)
	t.Logf("%d resources; %d kills left an applied call in doubt, %d one not applied, and %d a temporary file", len(want), applied, notApplied, midWrite)
	if applied == 0 || notApplied == 0 {
		t.Error("the kills missed a kind of doubt")
	}
}

var lostVolumes = []string{"volume-1", "volume-2", "volume-3"}

func destroy(c fileCloud, key string, reply error) waiter.Op[struct{}] {
	return waiter.Op[struct{}]{Call: func(ctx context.Context) (struct{}, error) {
		c.apply(key, ledger.Token(ctx))
		return struct{}{}, reply
	}}
}

// destroySome destroys one volume from two goroutines, and loses the replies for
// three others.
func destroySome(l *ledger.Ledger, c fileCloud, step func()) {
	var wg sync.WaitGroup
	for range 2 {
		wg.Add(1)
		go func() {
			defer wg.Done()
			if _, err := ledger.Once(background, l, "volume-0", waiter.Policy{}, destroy(c, "volume-0", nil)); err != nil {
				log.Fatal(err)
			}
		}()
	}
	wg.Wait()
	for _, key := range lostVolumes {
		if _, err := ledger.Once(background, l, key, waiter.Policy{}, destroy(c, key, io.ErrUnexpectedEOF)); !errors.Is(err, waiter.ErrOutcomeUnknown) {
			log.Fatal(err)
		}
	}
	step()
}

func TestNextRunSettlesEveryLostDestroy(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	cloud, c := cloudIn(dir), startChild(t, dir, "destroy")
	_, err := ledger.Open(filepath.Join(dir, "ledger"))
	wantErr(t, err, nil, "in use by another process")
	c.kill(t)

	l := open(t, filepath.Join(dir, "ledger"))
	wantResult(t, l, "volume-0", struct{}{})
	for _, e := range wantUnsettled(t, l, lostVolumes...) {
		op := never[struct{}](t)
		op.Find = func(ctx context.Context) (struct{}, error) {
			if !cloud.has(e.Key, ledger.Token(ctx)) {
				return struct{}{}, waiter.ErrNotFound
			}
			return struct{}{}, nil
		}
		_, err := ledger.Once(background, l, e.Key, waiter.Policy{MaxAttempts: 1}, op)
		must(t, err)
	}
	wantUnsettled(t, l)
	if effects := cloud.effects(); len(effects) != 4 {
		t.Errorf("four volumes were destroyed by %q", effects)
	}
}
