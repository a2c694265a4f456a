//go:build e2e

// Package e2e_test runs real providers under OpenTofu against a cloud that
// misbehaves, and counts what ends up in the cloud and in the state.
//
// It needs tofu and moto_server on PATH; see the lab's README.
package e2e_test

import (
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"testing"
)

// parallelism is the default for -parallel. The cases mostly sleep, several
// of them through a 30s grace period, so it is not the number of cores.
const parallelism = 12

// rig is what all the tests share. TestMain sets it up.
var rig struct {
	dir     string // holds the built providers
	motoURL string
	fence   *fence
}

func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", strconv.Itoa(parallelism)); err != nil {
		panic(err)
	}
	flag.Parse() // after the default, so that -parallel overrides it
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, "e2e:", err)
		os.Exit(1)
	}
}

func run(m *testing.M) error {
	err := errors.Join(need("tofu", "opentofu"), need("moto_server", "moto flask flask-cors"))
	if err != nil {
		return err
	}
	if rig.dir, err = os.MkdirTemp("", "settle-e2e-"); err != nil {
		return err
	}
	defer os.RemoveAll(rig.dir)

	rig.fence = startFence()
	defer rig.fence.Close()

	if err := buildProviders(); err != nil {
		return err
	}
	var stopMoto func()
	if rig.motoURL, stopMoto, err = startMoto(); err != nil {
		return err
	}
	defer stopMoto()

	m.Run() // the test binary exits with its result when TestMain returns
	return rig.fence.breaches()
}

func need(program, packages string) error {
	if _, err := exec.LookPath(program); err != nil {
		return fmt.Errorf("%s is not on PATH. Install it with\n\tmicromamba create -p DIR -c conda-forge %s\nand add DIR/bin to PATH", program, packages)
	}
	return nil
}

// environ returns the whole environment of a tool. It inherits only PATH, so
// none of the user's credentials or settings reach it.
func environ(home string, more ...string) []string {
	return append([]string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + home,
		"CHECKPOINT_DISABLE=1",
		"AWS_EC2_METADATA_DISABLED=true",
		"HTTP_PROXY=" + rig.fence.URL,
		"HTTPS_PROXY=" + rig.fence.URL,
		"NO_PROXY=127.0.0.1",
	}, more...)
}

// A fence is the tools' HTTP proxy for every address but loopback. It forwards
// nothing, and a request to it fails the run.
type fence struct {
	*httptest.Server
	mu   sync.Mutex
	errs []error
}

func startFence() *fence {
	f := &fence{}
	f.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.errs = append(f.errs, fmt.Errorf("a tool tried to reach %s", r.Host))
		http.Error(w, "the tests stay on loopback", http.StatusForbidden)
	}))
	return f
}

func (f *fence) breaches() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return errors.Join(f.errs...)
}
