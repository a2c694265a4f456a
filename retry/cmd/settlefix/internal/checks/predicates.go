package checks

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/settle/settle/retry/cmd/settlefix/internal/code"
	"github.com/settle/settle/retry/cmd/settlefix/internal/sdk"
)

// timeoutTexts are the parts of TimeoutError's message that callers match on.
var timeoutTexts = []string{"timeout while waiting", "waiting for state to become", "waiting for resource to be gone"}

// timeoutTests recognises the tests for a timeout in one file.
type timeoutTests struct{ *code.File }

// directTest says how e itself tests for a timeout, or returns "".
func (t timeoutTests) directTest(e ast.Expr) string {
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
		callee := t.Callee(e)
		if callee != nil && callee.Name() == "As" && len(e.Args) == 2 {
			if p, ok := t.TypeOf(e.Args[1]).(*types.Pointer); ok && sdk.TypeName(p.Elem()) == "TimeoutError" {
				return byType
			}
		}
		matches := code.IsBasic(t.TypeOf(e), types.IsBoolean) || code.Is(callee, "regexp", "Compile", "MustCompile", "MatchString")
		if matches && slices.ContainsFunc(e.Args, t.isTimeoutText) {
			return byText
		}
		// Alone, the word says nothing about whose error is meant.
		if matches && len(e.Args) == 2 && isWaitText(t.File, e.Args[0]) && t.TextOf(e.Args[1]) == "timeout" {
			return byText
		}
	}
	return ""
}

// testIn returns the test for a timeout that makes cond come out as want, or nil.
func (t timeoutTests) testIn(cond ast.Expr, want bool) ast.Expr {
	cond = t.ValueOf(cond)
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
	if want && (t.directTest(cond) != "" || t.callsPredicate(cond)) {
		return cond
	}
	return nil
}

// callsPredicate reports whether e calls a function that is true for a timeout.
func (t timeoutTests) callsPredicate(e ast.Expr) bool {
	call, ok := e.(*ast.CallExpr)
	if !ok || len(call.Args) == 0 || !code.IsBasic(t.TypeOf(call), types.IsBoolean) {
		return false
	}
	fun := t.Top().At(call.Fun).Resolve()
	if generic, ok := fun.Expr.(*ast.IndexExpr); ok && (timeoutTests{fun.File}).isTimeoutType(generic.Index) {
		return true // var TimedOut = IsA[*TimeoutError]
	}
	fn := fun.Function()
	return fn != nil && fn.Has("tests for a timeout", func() bool { return timeoutTests{fn.File}.isPredicate(fn.Body) })
}

// isPredicate reports whether the function with this body returns true for a timeout.
func (t timeoutTests) isPredicate(body *ast.BlockStmt) bool {
	var conds []ast.Expr
	for _, ret := range code.Own[*ast.ReturnStmt](body) {
		conds = append(conds, ret.Results...)
	}
	returnsTrue := func(stmts []ast.Stmt) bool {
		return slices.ContainsFunc(stmts, func(s ast.Stmt) bool {
			ret, ok := s.(*ast.ReturnStmt)
			return ok && len(ret.Results) == 1 && types.ExprString(ret.Results[0]) != "false"
		})
	}
	for stmt := range code.Inside[*ast.IfStmt](body) {
		if returnsTrue(stmt.Body.List) {
			conds = append(conds, stmt.Cond)
		}
	}
	for clause := range code.Inside[*ast.CaseClause](body) {
		if returnsTrue(clause.Body) {
			conds = append(conds, clause.List...)
		}
	}
	return slices.ContainsFunc(conds, func(cond ast.Expr) bool { return t.testIn(cond, true) != nil })
}

func (t timeoutTests) isTimeoutType(e ast.Expr) bool {
	return t.Types[e].IsType() && sdk.TypeName(t.TypeOf(e)) == "TimeoutError"
}

func (t timeoutTests) isTimeoutText(e ast.Expr) bool {
	return slices.ContainsFunc(timeoutTexts, func(text string) bool { return strings.Contains(t.TextOf(e), text) })
}
