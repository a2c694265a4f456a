package checks

import (
	"go/ast"
	"go/types"

	"github.com/settle/settle/retry/cmd/settlefix/internal/code"
	"github.com/settle/settle/retry/cmd/settlefix/internal/sdk"
)

// retryLoops returns the loops of fn that do not range over a collection.
func retryLoops(fn *code.Frame) (loops []ast.Node) {
	for _, stmt := range code.Own[ast.Stmt](fn.Body) {
		switch loop := stmt.(type) {
		case *ast.ForStmt:
			loops = append(loops, loop)
		case *ast.RangeStmt:
			if code.IsBasic(fn.TypeOf(loop.X), types.IsInteger) {
				loops = append(loops, loop)
			}
		}
	}
	return loops
}

// loopAround returns the innermost of the retryLoops around a call, or nil.
func loopAround(call code.Call) ast.Node {
	for _, loop := range retryLoops(call.Frame) {
		if code.Contains(loop, call.Expr) {
			return loop
		}
	}
	return nil
}

// repeatedCode returns the code that runs for each attempt of the wait or the loop at chain[step].
func repeatedCode(chain code.Chain, step int) (nodes []ast.Node) {
	if call := chain[step]; !sdk.IsWait(call.Callee(call.Expr)) {
		nodes = append(nodes, loopAround(call))
	}
	for _, call := range chain[step+1:] {
		nodes = append(nodes, call.Body)
	}
	return nodes
}
