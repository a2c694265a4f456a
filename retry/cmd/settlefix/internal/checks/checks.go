// Package checks holds the checks behind settlefix's findings. They know the
// helpers by type, in an SDK or in settle, so they say the same before and
// after the migration.
package checks

import (
	"fmt"
	"go/ast"
	"slices"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/settle/settle/retry/cmd/settlefix/internal/code"
	"github.com/settle/settle/retry/cmd/settlefix/internal/finding"
	"github.com/settle/settle/retry/cmd/settlefix/internal/load"
)

// A checker collects the findings of a program.
type checker struct {
	loaded *load.Program
	found  []finding.Finding
}

// A pass checks one file.
type pass struct {
	*checker
	*code.File
	root inspector.Cursor
}

// Run returns the findings in the selected files of p, the worst first, and
// the number that comments silence. Others, found elsewhere, are sorted in.
func Run(p *load.Program, others []finding.Finding) (found []finding.Finding, ignored int) {
	c := &checker{loaded: p, found: others}
	for _, f := range code.Index(p).Files {
		if p.Selected(f.Path) {
			(&pass{c, f, inspector.New([]*ast.File{f.Syntax}).Root()}).run()
		}
	}

	ignores := finding.ReadIgnores(p)
	found = finding.Sorted(c.found)
	ignored = len(found)
	found = slices.DeleteFunc(found, func(f finding.Finding) bool { return ignores.Cover(f.Pos) })
	ignored -= len(found)
	return finding.Sorted(append(oneRetryerEach(p, found), ignores.Bad...)), ignored
}

func (p *pass) run() {
	p.checkTimeouts()
	p.checkDeadlines()
	p.checkContexts()
	p.checkSettings()
	// What a test creates is no user's resource.
	for _, fn := range p.Frames() {
		if !p.servesTests(p.Declaration(fn.Body)) {
			p.checkCreates(fn)
			p.checkLateID(fn)
			p.checkHiddenOutcome(fn)
		}
	}
	for _, decl := range p.Syntax.Decls {
		if !p.servesTests(decl) {
			p.checkRetryers(decl)
		}
	}
}

// servesTests reports whether decl is in a test file, or takes a *testing.T or its like.
func (p *pass) servesTests(decl ast.Decl) bool {
	fn, ok := decl.(*ast.FuncDecl)
	return p.IsTest() || ok && slices.ContainsFunc(fn.Type.Params.List, func(param *ast.Field) bool {
		return code.PathOf(code.TypeObject(p.TypeOf(param.Type))) == "testing"
	})
}

func (c *checker) report(kind finding.Kind, n ast.Node, format string, args ...any) {
	if pos := c.loaded.Position(n.Pos()); c.loaded.Selected(pos.Filename) {
		c.found = append(c.found, finding.Finding{Kind: kind, Pos: pos, Message: fmt.Sprintf(format, args...)})
	}
}
