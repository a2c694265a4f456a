//go:build e2e

package e2e_test

import (
	"bytes"
	"debug/buildinfo"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const (
	sdkModule   = "github.com/hashicorp/terraform-plugin-sdk/v2"
	sdkRetry    = sdkModule + "/helper/retry"
	settleRetry = "github.com/settle/settle/retry"
)

// helpers says whose retry helpers a provider uses. Each is a column of the README's table.
type helpers string

const (
	withSDK    helpers = "sdk"
	withRetry  helpers = "retry"
	withGuard  helpers = "guard" // the build for retry, with its guard setting on
	withWaiter helpers = "waiter"
)

// A build is one provider binary.
type build struct {
	source  string // a folder of ../providers
	helpers helpers
}

var builds = []build{
	{"fakecloud", withSDK}, {"fakecloud", withRetry},
	{"sdkv2", withSDK}, {"sdkv2", withRetry},
	{"framework", withWaiter},
}

// awsBuild returns the provider for AWS that uses h.
func awsBuild(h helpers) build {
	switch h {
	case withWaiter:
		return build{"framework", h}
	case withGuard:
		return build{"sdkv2", withRetry}
	}
	return build{"sdkv2", h}
}

func (b build) dir() string    { return filepath.Join(rig.dir, b.source+"-"+string(b.helpers)) }
func (b build) binary() string { return filepath.Join(b.dir(), "terraform-provider-lab") }

func buildProviders() error {
	for _, b := range builds {
		if err := b.compile(); err != nil {
			return fmt.Errorf("building %s with %s: %w", b.source, b.helpers, err)
		}
	}
	return nil
}

func (b build) compile() error {
	source, err := filepath.Abs(filepath.Join("..", "providers", b.source))
	if err != nil {
		return err
	}
	if err := os.Mkdir(b.dir(), 0o700); err != nil {
		return err
	}
	args := []string{"build", "-buildvcs=false", "-ldflags=-s -w", "-o", b.binary()}
	if b.helpers == withSDK {
		overlay, err := swapImport(source, b.dir())
		if err != nil {
			return err
		}
		args = append(args, "-overlay", overlay)
	}
	if out, err := exec.Command("go", append(args, source)...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
}

// swapImport writes, in dir, an overlay that points source's imports of retry
// back at the SDK and changes nothing else. It returns the overlay's path.
func swapImport(source, dir string) (string, error) {
	files, err := filepath.Glob(filepath.Join(source, "*.go"))
	if err != nil {
		return "", err
	}
	replace := map[string]string{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return "", err
		}
		replace[file] = filepath.Join(dir, filepath.Base(file))
		text = bytes.ReplaceAll(text, []byte(`"`+settleRetry+`"`), []byte(`"`+sdkRetry+`"`))
		if err := os.WriteFile(replace[file], text, 0o600); err != nil {
			return "", err
		}
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "overlay.json")
	return path, os.WriteFile(path, overlay, 0o600)
}

// The comparison means nothing unless each column runs the code that it names.
func TestEachBuildLinksOnlyItsOwnHelpers(t *testing.T) {
	for _, b := range builds {
		binary, err := os.ReadFile(b.binary())
		if err != nil {
			t.Fatal(err)
		}
		for pkg, h := range map[string]helpers{sdkRetry: withSDK, settleRetry: withRetry} {
			linked := bytes.Contains(binary, []byte(pkg+".RetryContext"))
			if want := b.helpers == h; linked != want {
				t.Errorf("%v links %s: %t, want %t", b, pkg, linked, want)
			}
		}
	}
	info, err := buildinfo.ReadFile(awsBuild(withWaiter).binary())
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(info.String(), sdkModule) {
		t.Errorf("the framework provider depends on %s", sdkModule)
	}
}
