package migration_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The page's blocks hold exactly the functions of the page files, in any order.
func TestPageShowsTheCodeThatIsTested(t *testing.T) {
	want := slices.Concat(functions(t, "before/page.go"), functions(t, "after/page.go"), functions(t, "after/page_test.go"))

	var got []string
	label := regexp.MustCompile("(?m)^// (Before|After)\n")
	for _, block := range regexp.MustCompile("(?s)```(\\w*)\n(.*?)\n```").FindAllStringSubmatch(read(t, "../../../MIGRATION.md"), -1) {
		if block[1] != "sh" {
			got = append(got, strings.Split(label.ReplaceAllString(block[2], ""), "\n\n")...)
		}
	}
	slices.Sort(want)
	slices.Sort(got)
	if d := cmp.Diff(want, got); d != "" {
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
