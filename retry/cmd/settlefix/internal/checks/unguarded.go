package checks

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/settle/settle/retry/cmd/settlefix/internal/code"
	"github.com/settle/settle/retry/cmd/settlefix/internal/finding"
	"github.com/settle/settle/retry/cmd/settlefix/internal/load"
	"github.com/settle/settle/retry/cmd/settlefix/internal/sdk"
)

// oneRetryerEach drops all but one unguarded-retryer from each module, and that
// one too if the module has a Guard. It prefers a retryer that was asked for.
func oneRetryerEach(p *load.Program, found []finding.Finding) []finding.Finding {
	chosen := map[load.Module]finding.Finding{}
	for _, f := range found {
		m := p.ModuleOf(f.Pos.Filename)
		first, ok := chosen[m]
		if f.Kind == finding.UnguardedRetryer && (!ok || strings.HasPrefix(f.Message, givenRetryer) && !strings.HasPrefix(first.Message, givenRetryer)) {
			chosen[m] = f
		}
	}
	found = slices.DeleteFunc(found, func(f finding.Finding) bool { return f.Kind == finding.UnguardedRetryer })
	for m, f := range chosen {
		if !hasGuard(m.Dir) {
			found = append(found, f)
		}
	}
	return found
}

// hasGuard reports whether the module in dir mentions httpretry.Guard outside its
// tests. It reads the files, since the arguments may have selected only some.
func hasGuard(dir string) (found bool) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, d fs.DirEntry, err error) error { // what cannot be read has no Guard
		switch {
		case err != nil, path == ".":
		case d.IsDir():
			if _, err := os.Stat(filepath.Join(dir, path, "go.mod")); err == nil || d.Name() == "vendor" || d.Name() == "testdata" || d.Name()[0] == '.' {
				return fs.SkipDir
			}
		case strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") && mentionsGuard(filepath.Join(dir, path)):
			found = true
			return fs.SkipAll
		}
		return nil
	})
	return found
}

func mentionsGuard(path string) bool {
	src, err := os.ReadFile(path)
	if err != nil || !strings.Contains(string(src), strconv.Quote(sdk.HTTPRetry)) {
		return false
	}
	f, err := parser.ParseFile(token.NewFileSet(), path, src, parser.SkipObjectResolution)
	return err == nil && slices.ContainsFunc(slices.Collect(code.Inside[*ast.Ident](f)), func(id *ast.Ident) bool { return id.Name == "Guard" })
}
