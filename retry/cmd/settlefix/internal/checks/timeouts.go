package checks

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/settle/settle/retry/cmd/settlefix/internal/sdk"
)

// Timeouts reports the tests for a timeout, which an unknown outcome does not
// pass, and above all those that go on to repeat the callback's call.
var Timeouts = &analysis.Analyzer{
	Name:      "timeouts",
	Doc:       "report a call repeated after a timeout, and other tests for *TimeoutError",
	Requires:  []*analysis.Analyzer{codeAnalyzer, waitsAnalyzer},
	FactTypes: []analysis.Fact{new(testsTimeout)},
	Run:       runTimeouts,
}

// testsTimeout marks a func(error) bool that is true for a timeout.
type testsTimeout struct{}

func (*testsTimeout) AFact() {}

func (*testsTimeout) String() string { return "tests for a timeout" }

// timeoutTexts are the parts of TimeoutError's message that callers match on.
var timeoutTexts = []string{"timeout while waiting", "waiting for state to become", "waiting for resource to be gone"}

type timeouts struct {
	*analysis.Pass
	*waits
	explained map[ast.Node]bool // tests that a repeated call was reported for
}

func runTimeouts(pass *analysis.Pass) (any, error) {
	t := timeouts{pass, waitsOf(pass), map[ast.Node]bool{}}
	markFuncs(pass, new(testsTimeout), t.isPredicate)

	for cur, stmt := range each[*ast.IfStmt](t.root) {
		if test := t.testIn(stmt.Cond, true); test != nil {
			t.checkRepeats(cur, test, stmt.Body)
		} else if test := t.testIn(stmt.Cond, false); test != nil {
			t.checkRepeats(cur, test, otherwise(cur)...)
		}
	}
	for cur, clause := range each[*ast.CaseClause](t.root) {
		for _, e := range clause.List {
			if test := t.testIn(e, true); test != nil {
				t.checkRepeats(cur, test, clause.Body...)
			}
		}
	}

	for cur := range t.root.Preorder((*ast.TypeAssertExpr)(nil), (*ast.CallExpr)(nil), (*ast.BinaryExpr)(nil)) {
		t.checkTest(cur, cur.Node().(ast.Expr))
	}
	for cur, clause := range each[*ast.CaseClause](t.root) {
		for _, e := range clause.List {
			if t.Types[e].IsType() {
				t.checkTest(cur, e)
			}
		}
	}
	return nil, nil
}

// checkTest reports e if it is a test for a timeout, in a function that gives
// no thought to an unknown outcome. It lets test files be: they expect a timeout
// that they brought about, and fail by themselves if they are wrong.
func (t timeouts) checkTest(cur inspector.Cursor, e ast.Expr) {
	what := t.directTest(e)
	if what == "" || t.explained[e] || strings.HasSuffix(t.Fset.File(e.Pos()).Name(), "_test.go") {
		return
	}
	for _, id := range each[*ast.Ident](declarationOf(cur)) {
		if obj := t.Uses[id]; id.Name == "ErrOutcomeUnknown" && obj != nil && strings.HasPrefix(obj.Pkg().Path(), sdk.Settle) {
			return
		}
	}
	t.ReportRangef(e, "this %s does not allow for a callback that outlasts the wait, which settle reports as an unknown outcome; "+
		"handle ErrOutcomeUnknown too, but never by repeating a change", what)
}

// directTest says how e itself tests for a timeout, or returns "".
func (t timeouts) directTest(e ast.Expr) string {
	const byType, byText = "test for *TimeoutError", "match on a timeout's text"
	if t.isTimeoutType(e) { // a case of a type switch
		return byType
	}
	switch e := e.(type) {
	case *ast.TypeAssertExpr:
		if t.isTimeoutType(e.Type) {
			return byType
		}
	case *ast.BinaryExpr:
		if (e.Op == token.EQL || e.Op == token.NEQ) && (t.isTimeoutText(e.X) || t.isTimeoutText(e.Y)) {
			return byText
		}
	case *ast.CallExpr:
		if index, ok := e.Fun.(*ast.IndexExpr); ok && t.isTimeoutType(index.Index) { // errors.AsType
			return byType
		}
		callee := t.callee(e)
		if callee != nil && callee.Name() == "As" && len(e.Args) == 2 {
			if p, ok := t.TypeOf(e.Args[1]).(*types.Pointer); ok && sdk.TypeName(p.Elem()) == "TimeoutError" {
				return byType
			}
		}
		matches := isBool(t.TypeOf(e)) || is(callee, "regexp", "Compile", "MustCompile", "MatchString")
		if matches && slices.ContainsFunc(e.Args, t.isTimeoutText) {
			return byText
		}
		// Alone, the word says nothing about whose error is meant.
		if matches && len(e.Args) == 2 && t.isWaitText(e.Args[0]) && t.textOf(e.Args[1]) == "timeout" {
			return byText
		}
	}
	return ""
}

// testIn returns the test for a timeout that makes cond come out as want, or nil.
func (t timeouts) testIn(cond ast.Expr, want bool) ast.Expr {
	cond = t.valueOf(cond)
	if not, ok := cond.(*ast.UnaryExpr); ok && not.Op == token.NOT {
		return t.testIn(not.X, !want)
	}
	if op, ok := cond.(*ast.BinaryExpr); ok {
		switch op.Op {
		case token.LAND, token.LOR:
			if test := t.testIn(op.X, want); test != nil {
				return test
			}
			return t.testIn(op.Y, want)
		case token.NEQ:
			want = !want
		}
	}
	callee := t.callee(cond)
	if want && (t.directTest(cond) != "" || callee != nil && t.ImportObjectFact(callee, new(testsTimeout))) {
		return cond
	}
	return nil
}

// isPredicate reports whether fn takes an error and returns true for a timeout.
func (t timeouts) isPredicate(fn *ast.FuncDecl) bool {
	sig := t.Defs[fn.Name].(*types.Func).Signature()
	if sig.Results().Len() != 1 || !isBool(sig.Results().At(0).Type()) || sig.Params().Len() == 0 {
		return false
	}
	conds := returns(fn)
	returnsTrue := func(stmts []ast.Stmt) bool {
		return slices.ContainsFunc(stmts, func(s ast.Stmt) bool {
			ret, ok := s.(*ast.ReturnStmt)
			return ok && len(ret.Results) == 1 && types.ExprString(ret.Results[0]) != "false"
		})
	}
	for stmt := range inside[*ast.IfStmt](fn) {
		if returnsTrue(stmt.Body.List) {
			conds = append(conds, stmt.Cond)
		}
	}
	for clause := range inside[*ast.CaseClause](fn) {
		if returnsTrue(clause.Body) {
			conds = append(conds, clause.List...)
		}
	}
	return slices.ContainsFunc(conds, func(cond ast.Expr) bool { return t.testIn(cond, true) != nil })
}

func (t timeouts) isTimeoutType(e ast.Expr) bool {
	return t.Types[e].IsType() && sdk.TypeName(t.TypeOf(e)) == "TimeoutError"
}

func (t timeouts) isTimeoutText(e ast.Expr) bool {
	return slices.ContainsFunc(timeoutTexts, func(text string) bool { return strings.Contains(t.textOf(e), text) })
}

func isBool(t types.Type) bool { return types.Identical(t, types.Typ[types.Bool]) }
