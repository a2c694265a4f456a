package checks

import (
	"cmp"
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/analysis"

	"github.com/settle/settle/retry/cmd/settlefix/internal/sdk"
)

// Contexts reports waits and callbacks that ignore the context in scope.
var Contexts = &analysis.Analyzer{
	Name:     "contexts",
	Doc:      "report a wait or its callback that ignores the context in scope",
	Requires: []*analysis.Analyzer{waitsAnalyzer},
	Run:      runContexts,
}

func runContexts(pass *analysis.Pass) (any, error) {
	w := waitsOf(pass)
	reported := map[ast.Node]bool{} // waits nest, and share callbacks
	for _, call := range each[*ast.CallExpr](w.root) {
		name := sdk.Name(w.callee(call))
		if !sdk.IsWait(w.callee(call)) {
			continue
		}
		switch ctx := w.contextAt(pass.Pkg, call); {
		case ctx == "":
		case name == "Retry", name == "WaitForState":
			pass.ReportRangef(call, "%s ignores %s, so the wait goes on after a cancellation; pass it to %[1]sContext", name, ctx)
		case w.isBackground(call.Args[0]):
			reported[call.Args[0]] = true
			pass.ReportRangef(call.Args[0], "%s is given %s, so the wait goes on after a cancellation; pass %s", name, types.ExprString(call.Args[0]), ctx)
		}
	}
	for _, call := range each[*ast.CallExpr](w.root) {
		if !w.isWait(call) {
			continue
		}
		for _, body := range w.callbacks(call) {
			for inner := range inside[*ast.CallExpr](body) {
				if !w.isBackground(inner) || reported[inner] {
					continue
				}
				if ctx := cmp.Or(w.contextAt(pass.Pkg, inner), w.contextAt(pass.Pkg, call)); ctx != "" {
					reported[inner] = true
					pass.ReportRangef(inner, "a wait's callback uses %s, so a cancellation cannot stop it; "+
						"give it %s, or context.WithoutCancel(%[2]s) for a change that must finish", types.ExprString(inner), ctx)
				}
			}
		}
	}
	return nil, nil
}

func (c *code) isBackground(e ast.Expr) bool {
	return is(c.callee(e), "context", "Background", "TODO")
}

// contextAt returns the name of a local context that is in scope at n, or "".
// One that the function made from context.Background carries no caller's
// cancellation, and does not count.
func (c *code) contextAt(pkg *types.Package, n ast.Node) string {
	inner := pkg.Scope().Innermost(n.Pos())
	for scope := inner; scope != nil && scope != pkg.Scope(); scope = scope.Parent() {
		for _, name := range scope.Names() {
			_, obj := inner.LookupParent(name, n.Pos())
			if v, ok := obj.(*types.Var); ok && v.Parent() == scope && isType(v.Type(), "context", "Context") && !c.madeFromBackground(v) {
				return name
			}
		}
	}
	return ""
}

func (c *code) madeFromBackground(v *types.Var) bool {
	if v.Kind() == types.ParamVar || len(c.assigned[v]) == 0 {
		return false
	}
	for e := c.assigned[v][0].value; ; {
		call, ok := c.valueOf(e).(*ast.CallExpr)
		if !ok || len(call.Args) == 0 {
			return ok && c.isBackground(call)
		}
		e = call.Args[0] // the parent, in context.WithTimeout and its kin
	}
}
