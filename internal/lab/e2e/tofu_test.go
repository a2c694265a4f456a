//go:build e2e

package e2e_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const configurations = "../../../testdata/terraform"

// A workspace is a folder in which tofu runs one provider against one cloud.
type workspace struct {
	t        *testing.T
	dir      string
	name     string // starts each resource's name
	env      []string
	contents func(context.Context) (inventory, error)
}

var workspaces atomic.Int64

// newWorkspace lays out a configuration with the named files of resources/.
// With dev_overrides tofu needs no init, so it asks no registry for anything.
func newWorkspace(t *testing.T, b build, endpoint string, contents func(context.Context) (inventory, error), resources ...string) *workspace {
	t.Helper()
	w := &workspace{t: t, dir: t.TempDir(), name: fmt.Sprintf("lab%d", workspaces.Add(1)), contents: contents}
	w.env = environ(w.dir, "TF_IN_AUTOMATION=1", "TF_CLI_CONFIG_FILE="+filepath.Join(w.dir, "tofurc"))
	w.write("tofurc", fmt.Appendf(nil, "provider_installation {\n  dev_overrides {\n    %q = %q\n  }\n}\n", "example.com/settle/lab", b.dir()))

	files := []string{"common.tf", "providers/" + b.source + ".tf"}
	for _, name := range resources {
		files = append(files, "resources/"+name+".tf")
	}
	for _, file := range files {
		text, err := os.ReadFile(filepath.Join(configurations, file))
		if err != nil {
			t.Fatal(err)
		}
		w.write(filepath.Base(file), text)
	}
	w.set("endpoint", endpoint)
	w.set("name", w.name)
	return w
}

// awsWorkspace returns a workspace for the AWS provider that uses h, and the
// new account that it works in.
func awsWorkspace(t *testing.T, h helpers, resources ...string) (*workspace, *account) {
	t.Helper()
	a := openAccount(rig.motoURL)
	t.Cleanup(a.Close)
	w := newWorkspace(t, awsBuild(h), a.URL(), a.contents, resources...)
	w.set("guard", strconv.FormatBool(h == withGuard))
	return w, a
}

func (w *workspace) write(name string, text []byte) {
	w.t.Helper()
	if err := os.WriteFile(filepath.Join(w.dir, name), text, 0o600); err != nil {
		w.t.Fatal(err)
	}
}

// set gives one of common.tf's variables a value for the commands to come.
func (w *workspace) set(variable, value string) {
	w.env = append(w.env, "TF_VAR_"+variable+"="+value)
}

func (w *workspace) apply() result   { return w.tofu("apply", nil) }
func (w *workspace) destroy() result { return w.tofu("destroy", nil) }

// tofu runs a command to its end, and passes on the signals that come meanwhile.
func (w *workspace) tofu(command string, signals <-chan os.Signal) result {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), 4*time.Minute)
	defer cancel()

	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, "tofu", command, "-auto-approve", "-input=false", "-no-color", "-parallelism=10")
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = w.dir, w.env, &stdout, &stderr
	// A killed tofu would leave its provider running, so ask first.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = time.Minute
	if err := cmd.Start(); err != nil {
		w.t.Fatal(err)
	}
	go func() {
		for {
			select {
			case signal := <-signals:
				_ = cmd.Process.Signal(signal) // fails only if tofu has exited
			case <-ctx.Done():
				return
			}
		}
	}()
	err := cmd.Wait()
	if ctx.Err() != nil {
		w.t.Fatalf("tofu %s hung:\n%s\n%s", command, &stdout, &stderr)
	}

	cloud, listErr := w.contents(w.t.Context())
	if listErr != nil {
		w.t.Fatal(listErr)
	}
	return result{command: command, ok: err == nil, cloud: cloud, state: w.state(), stderr: stderr.String()}
}

// state returns the ID of every resource in the state.
func (w *workspace) state() []string {
	w.t.Helper()
	text, err := os.ReadFile(filepath.Join(w.dir, "terraform.tfstate"))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(text) == 0 { // SIGTERM can leave it empty
		return nil
	}
	var state struct {
		Resources []struct {
			Instances []struct{ Attributes struct{ ID string } }
		}
	}
	if err := errors.Join(err, json.Unmarshal(text, &state)); err != nil {
		w.t.Fatal(err)
	}
	var ids []string
	for _, resource := range state.Resources {
		for _, instance := range resource.Instances {
			ids = append(ids, instance.Attributes.ID)
		}
	}
	return ids
}
