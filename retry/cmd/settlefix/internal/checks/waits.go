package checks

import (
	"go/ast"
	"slices"

	"github.com/settle/settle/retry/cmd/settlefix/internal/calls"
	"github.com/settle/settle/retry/cmd/settlefix/internal/code"
	"github.com/settle/settle/retry/cmd/settlefix/internal/sdk"
)

// returnsWaitError reports whether e is a call that returns the error of a wait
// as it is, directly or through the provider's own wrappers.
func returnsWaitError(f *code.File, e ast.Expr) bool {
	callee := f.Callee(e)
	fn := f.Program.FuncOf(callee)
	return sdk.IsWait(callee) || fn.Has("returns a wait's error", func() bool {
		for _, ret := range code.Own[*ast.ReturnStmt](fn.Body) {
			for _, result := range ret.Results {
				if slices.ContainsFunc(fn.ResultsOf(result), code.IsError) && returnsWaitError(fn.File, fn.ValueOf(result)) {
					return true
				}
			}
		}
		return false
	})
}

// isWaitText reports whether e is the text of a wait's error.
func isWaitText(f *code.File, e ast.Expr) bool {
	call, ok := f.ValueOf(e).(*ast.CallExpr)
	if !ok {
		return false
	}
	sel, ok := call.Fun.(*ast.SelectorExpr)
	return ok && sel.Sel.Name == "Error" && returnsWaitError(f, f.ValueOf(sel.X))
}

// callbacks returns the functions that a wait, or a wrapper of one, is given.
func (p *pass) callbacks(wait *ast.CallExpr) (fns []*code.Frame) {
	if sdk.IsWait(p.Callee(wait)) {
		fns = append(fns, calls.Callback(code.Call{Frame: p.Top(), Expr: wait}))
	} else {
		for _, arg := range wait.Args {
			if code.IsFunc(p.TypeOf(arg)) {
				fns = append(fns, p.Top().At(arg).Function())
			}
		}
	}
	return slices.DeleteFunc(fns, func(fn *code.Frame) bool { return fn == nil })
}
