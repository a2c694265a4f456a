package checks

import (
	"cmp"
	"go/ast"
	"go/types"

	"github.com/settle/settle/retry/cmd/settlefix/internal/code"
	"github.com/settle/settle/retry/cmd/settlefix/internal/finding"
	"github.com/settle/settle/retry/cmd/settlefix/internal/sdk"
)

// checkContexts reports waits and callbacks that ignore the context in scope.
func (p *pass) checkContexts() {
	reported := map[ast.Node]bool{} // waits nest, and share callbacks
	for _, call := range each[*ast.CallExpr](p.root) {
		name := sdk.Name(p.Callee(call))
		if !sdk.IsWait(p.Callee(call)) {
			continue
		}
		switch ctx := p.contextAt(call); {
		case ctx == "":
		case name == "Retry", name == "WaitForState":
			p.report(finding.IgnoredContext, call, "%s ignores %s, so the wait goes on after a cancellation; pass it to %[1]sContext", name, ctx)
		case p.isBackground(call.Args[0]):
			reported[call.Args[0]] = true
			p.report(finding.IgnoredContext, call.Args[0], "%s is given %s, so the wait goes on after a cancellation; pass %s", name, types.ExprString(call.Args[0]), ctx)
		}
	}
	for _, call := range each[*ast.CallExpr](p.root) {
		if !returnsWaitError(p.File, call) {
			continue
		}
		for _, fn := range p.callbacks(call) {
			callback := &pass{checker: p.checker, File: fn.File}
			for inner := range code.Inside[*ast.CallExpr](fn.Body) {
				if !callback.isBackground(inner) || reported[inner] {
					continue
				}
				if ctx := cmp.Or(callback.contextAt(inner), p.contextAt(call)); ctx != "" {
					reported[inner] = true
					p.report(finding.IgnoredContext, inner, "a wait's callback uses %s, so a cancellation cannot stop it; "+
						"give it %s, or context.WithoutCancel(%[2]s) for a change that must finish", types.ExprString(inner), ctx)
				}
			}
		}
	}
}

func (p *pass) isBackground(e ast.Expr) bool {
	return code.Is(p.Callee(e), "context", "Background", "TODO")
}

// contextAt returns the name of a local context that is in scope at n, or "".
// One that the function made from context.Background carries no caller's
// cancellation, and does not count.
func (p *pass) contextAt(n ast.Node) string {
	inner := p.Pkg.Scope().Innermost(n.Pos())
	for scope := inner; scope != nil && scope != p.Pkg.Scope(); scope = scope.Parent() {
		for _, name := range scope.Names() {
			_, obj := inner.LookupParent(name, n.Pos())
			if v, ok := obj.(*types.Var); ok && v.Parent() == scope && code.IsType(v.Type(), "context", "Context") && !p.madeFromBackground(v) {
				return name
			}
		}
	}
	return ""
}

func (p *pass) madeFromBackground(v *types.Var) bool {
	if v.Kind() == types.ParamVar || len(p.Assigned(v)) == 0 {
		return false
	}
	for e := p.Assigned(v)[0]; ; {
		call, ok := p.ValueOf(e).(*ast.CallExpr)
		if !ok || len(call.Args) == 0 {
			return ok && p.isBackground(call)
		}
		e = call.Args[0] // the parent, in context.WithTimeout and its kin
	}
}
