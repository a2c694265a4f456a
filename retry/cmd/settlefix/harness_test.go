package main

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/settle/settle/retry/cmd/settlefix/internal/fixture"
)

func provider(t *testing.T, archive string) string {
	t.Helper()
	return fixture.Provider(t, txtar.Parse([]byte(archive)))
}

type result struct {
	stdout, stderr string
	status         int
}

func settlefix(t *testing.T, dir string, args ...string) result {
	var stdout, stderr strings.Builder
	status := run(t.Context(), dir, args, &stdout, &stderr)
	return result{stdout.String(), stderr.String(), status}
}

func (r result) String() string {
	return fmt.Sprintf("%s%sexit status %d\n", r.stdout, r.stderr, r.status)
}

func (r result) assert(t *testing.T, status int, texts ...string) {
	t.Helper()
	output := filepath.ToSlash(r.String())
	if r.status != status || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(output, text) }) {
		t.Errorf("want status %d and %q, got:\n%s", status, texts, output)
	}
}

func goCommand(t *testing.T, dir string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

type entry struct {
	Mode fs.FileMode
	Text string
}

// snapshot returns every file below dir, by path.
func snapshot(t *testing.T, dir string) map[string]entry {
	t.Helper()
	files := map[string]entry{}
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil || info.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		files[path] = entry{info.Mode(), string(text)}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func assertUnchanged(t *testing.T, dir string, want map[string]entry) {
	t.Helper()
	if d := cmp.Diff(want, snapshot(t, dir)); d != "" {
		t.Errorf("files differ (-want +got):\n%s", d)
	}
}

func changesBetween(before, after map[string]entry) (changes []change) {
	for _, path := range slices.Sorted(maps.Keys(after)) {
		if before[path] != after[path] {
			changes = append(changes, change{path: path, old: []byte(before[path].Text), new: []byte(after[path].Text)})
		}
	}
	return changes
}

func assertGolden(t *testing.T, file, got string) {
	t.Helper()
	if *update {
		fixture.Write(t, file, got)
	}
	want, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	if d := cmp.Diff(string(want), got); d != "" {
		t.Errorf("%s differs (-want +got); if that is right, run go test -update:\n%s", file, d)
	}
}
