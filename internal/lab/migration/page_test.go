package migration_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The page shows each function of before/page.go, and then its twin in after/page.go.
func TestPageShowsTheCodeThatIsTested(t *testing.T) {
	before, after := functions(t, "before/page.go"), functions(t, "after/page.go")
	if len(before) == 0 || len(before) != len(after) {
		t.Fatalf("before has %d functions and after has %d; want pairs", len(before), len(after))
	}
	var want []string
	for i := range before {
		want = append(want, "```go\n// Before\n"+before[i]+"\n\n// After\n"+after[i]+"\n```")
	}

	var got []string
	for _, block := range regexp.MustCompile("(?s)```.*?```").FindAllString(read(t, "../../../MIGRATION.md"), -1) {
		if !strings.HasPrefix(block, "```sh\n") {
			got = append(got, block)
		}
	}
	if d := cmp.Diff(strings.Join(want, "\n"), strings.Join(got, "\n")); d != "" {
		t.Errorf("MIGRATION.md differs from the code (-code +page):\n%s", d)
	}
}

// functions returns the text of each function in a file, without its comment.
func functions(t *testing.T, path string) (texts []string) {
	t.Helper()
	src := read(t, path)
	file, err := parser.ParseFile(token.NewFileSet(), path, src, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	for _, decl := range file.Decls {
		if _, ok := decl.(*ast.FuncDecl); ok {
			texts = append(texts, src[decl.Pos()-file.FileStart:decl.End()-file.FileStart])
		}
	}
	return texts
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}
