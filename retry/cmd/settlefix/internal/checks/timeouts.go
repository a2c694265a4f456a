package checks

import (
	"go/ast"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/settle/settle/retry/cmd/settlefix/internal/code"
	"github.com/settle/settle/retry/cmd/settlefix/internal/finding"
	"github.com/settle/settle/retry/cmd/settlefix/internal/sdk"
)

// checkTimeouts reports the tests for a timeout, which an unknown outcome does not
// pass, and above all those that go on to repeat a call or to clean up.
func (p *pass) checkTimeouts() {
	tests := timeoutTests{p.File}
	explained := map[ast.Expr]bool{} // tests that have a more precise finding
	guards := func(cur inspector.Cursor, test ast.Expr, stmts ...ast.Stmt) {
		if p.checkFinalRetry(cur, test, stmts) || p.checkCleanup(test, stmts) {
			explained[test] = true
		}
	}
	for cur, stmt := range each[*ast.IfStmt](p.root) {
		if test := tests.testIn(stmt.Cond, true); test != nil {
			guards(cur, test, stmt.Body)
		} else if test := tests.testIn(stmt.Cond, false); test != nil {
			guards(cur, test, otherwise(cur)...)
		}
	}
	for cur, clause := range each[*ast.CaseClause](p.root) {
		for _, e := range clause.List {
			if test := tests.testIn(e, true); test != nil {
				guards(cur, test, clause.Body...)
			}
		}
	}

	check := func(e ast.Expr) {
		if what := tests.directTest(e); what != "" && !explained[e] && !p.allowsForUnknown(e) {
			p.report(finding.TimeoutTest, e, "this %s does not allow for a callback that outlasts the wait, which settle reports as an unknown outcome; "+
				"handle ErrOutcomeUnknown too, but never by repeating a change", what)
		}
	}
	for cur := range p.root.Preorder((*ast.TypeAssertExpr)(nil), (*ast.CallExpr)(nil), (*ast.BinaryExpr)(nil)) {
		check(cur.Node().(ast.Expr))
	}
	for _, clause := range each[*ast.CaseClause](p.root) {
		for _, e := range clause.List {
			if p.Types[e].IsType() {
				check(e)
			}
		}
	}
}

// allowsForUnknown reports whether the function around n gives thought to an
// unknown outcome. A test file need not: it expects a timeout that it brought
// about, and fails by itself if it is wrong.
func (p *pass) allowsForUnknown(n ast.Node) bool {
	return p.IsTest() || slices.ContainsFunc(slices.Collect(code.Inside[*ast.Ident](p.Declaration(n))), func(id *ast.Ident) bool {
		return id.Name == "ErrOutcomeUnknown" && strings.HasPrefix(code.PathOf(p.Uses[id]), sdk.Settle)
	})
}

// otherwise returns what runs only if the condition of the if statement at cur is false.
func otherwise(cur inspector.Cursor) (stmts []ast.Stmt) {
	stmt := cur.Node().(*ast.IfStmt)
	if stmt.Else != nil {
		return []ast.Stmt{stmt.Else}
	}
	if last, ok := cur.ChildAt(edge.IfStmt_Body, -1).LastChild(); !ok || !isNode[*ast.ReturnStmt](last) {
		return nil
	}
	for next, ok := cur.NextSibling(); ok; next, ok = next.NextSibling() {
		if stmt, ok := next.Node().(ast.Stmt); ok {
			stmts = append(stmts, stmt)
		}
	}
	return stmts
}
