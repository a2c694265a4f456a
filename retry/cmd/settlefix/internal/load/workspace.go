package load

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/build"
	"go/version"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// A Module is a main module: the one in the working directory, or one that
// go.work uses.
type Module struct {
	Path      string
	Dir       string
	GoVersion string // "" if go.mod has no go line
}

// A Workspace is what the go command sees from one directory, and the part of
// it that the user selected.
type Workspace struct {
	Dir     string
	GoWork  string // the go.work file in use, or ""
	Modules []Module

	patterns []pattern
	host     config
	flags    []string // for every go list
	env      []string // likewise
}

// A pattern selects the packages in a directory, or in and below it.
type pattern struct {
	dir  string
	tree bool
}

// Open finds the main modules from dir and resolves args, which are
// directories or import paths, each with an optional "/...".
func Open(ctx context.Context, dir string, args []string) (*Workspace, error) {
	w := &Workspace{Dir: dir}
	if err := w.readEnv(ctx); err != nil {
		return nil, err
	}
	out, err := w.goCommand(ctx, slices.Concat([]string{"list", "-m", "-json"}, w.flags)...)
	if err != nil {
		return nil, err
	}
	for dec := json.NewDecoder(bytes.NewReader(out)); dec.More(); {
		var m Module
		if err := dec.Decode(&m); err != nil {
			return nil, fmt.Errorf("go list -m: %w", err)
		}
		w.Modules = append(w.Modules, m)
	}
	for _, arg := range args {
		p, err := w.resolve(arg)
		if err != nil {
			return nil, err
		}
		w.patterns = append(w.patterns, p)
	}
	return w, nil
}

func (w *Workspace) readEnv(ctx context.Context) error {
	out, err := w.goCommand(ctx, "env", "-json", "GOMOD", "GOWORK", "GOFLAGS", "GOOS", "GOARCH", "GOVERSION", "CGO_ENABLED")
	if err != nil {
		return err
	}
	var env map[string]string
	if err := json.Unmarshal(out, &env); err != nil {
		return fmt.Errorf("go env: %w", err)
	}
	if env["GOWORK"] != "off" {
		w.GoWork = env["GOWORK"]
	}
	if w.GoWork == "" && (env["GOMOD"] == "" || env["GOMOD"] == os.DevNull) {
		return errors.New("no go.mod here or in any parent directory: run settlefix inside the module to migrate")
	}
	if err := checkToolchain(runtime.Version(), env["GOVERSION"]); err != nil {
		return err
	}
	w.host = config{goos: env["GOOS"], goarch: env["GOARCH"], cgo: env["CGO_ENABLED"] == "1"}
	for flag := range strings.FieldsSeq(env["GOFLAGS"]) {
		switch name, value, _ := strings.Cut(strings.TrimLeft(flag, "-"), "="); {
		case name == "tags":
			w.host.tags = value
		case name == "mod" && value == "mod": // would let go list edit go.mod
			w.flags = append(w.flags, "-mod=readonly")
		case name == "modfile":
			// go/packages also runs the go command with modules off, which refuses
			// this flag. That run gets the environment, but not the flags.
			w.flags = append(w.flags, "-modfile="+value)
			w.env = []string{"GOFLAGS=" + env["GOFLAGS"] + " -modfile="}
		}
	}
	return nil
}

// checkToolchain refuses a module whose Go is newer than the type checker built
// into this program, which would blame the module for what it cannot read.
// "go run" does not prevent that: with a version, it ignores the local go.mod.
func checkToolchain(built, used string) error {
	if !version.IsValid(built) || version.Compare(version.Lang(built), version.Lang(used)) >= 0 {
		return nil
	}
	return fmt.Errorf("this module uses %s, but settlefix was built with %s and cannot check it; "+
		"run go run or go install again with GOTOOLCHAIN=%[1]s", used, built)
}

func (w *Workspace) resolve(arg string) (pattern, error) {
	path, tree := strings.CutSuffix(filepath.ToSlash(arg), "/...")
	dir := filepath.Join(w.Dir, path)
	if filepath.IsAbs(arg) {
		dir = filepath.Clean(path)
	} else if !build.IsLocalImport(path) {
		for _, m := range w.Modules {
			if rest, ok := strings.CutPrefix(path+"/", m.Path+"/"); ok {
				dir = filepath.Join(m.Dir, rest)
			}
		}
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return pattern{}, fmt.Errorf("%s is not a directory or a package of this module", arg)
	}
	return pattern{dir, tree}, nil
}

// selects reports whether a pattern covers the directory.
func (w *Workspace) selects(dir string) bool {
	return slices.ContainsFunc(w.patterns, func(p pattern) bool {
		return dir == p.dir || p.tree && within(dir, p.dir)
	})
}

// Rel returns path as the user would type it.
func (w *Workspace) Rel(path string) string {
	if rel, err := filepath.Rel(w.Dir, path); err == nil {
		return filepath.ToSlash(rel)
	}
	return path
}

func (w *Workspace) goCommand(ctx context.Context, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = w.Dir
	out, err := cmd.Output()
	if exit := new(exec.ExitError); errors.As(err, &exit) && len(exit.Stderr) > 0 {
		return nil, errors.New(strings.TrimSpace(string(exit.Stderr)))
	}
	return out, err
}

func within(path, dir string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}
