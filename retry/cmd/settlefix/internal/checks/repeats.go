package checks

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/settle/settle/retry/cmd/settlefix/internal/sdk"
)

// checkRepeats reports the first call in stmts, which run when test finds a
// timeout, that the callback of the wait above it makes too.
func (t timeouts) checkRepeats(cur inspector.Cursor, test ast.Expr, stmts ...ast.Stmt) {
	made := t.changesBefore(declarationOf(cur), test)
	for _, stmt := range stmts {
		for call := range inside[*ast.CallExpr](stmt) {
			if callee := t.callee(call); made[callee] {
				t.explained[test] = true
				t.ReportRangef(call, "%s is called again after a timeout, though the wait's own call may have taken effect; "+
					"delete this last try, or use waiter.Once", callee.Name())
				return
			}
		}
	}
}

// changesBefore returns what the last wait above test calls that may change something.
func (t timeouts) changesBefore(decl inspector.Cursor, test ast.Expr) map[types.Object]bool {
	var last *ast.CallExpr
	for _, call := range each[*ast.CallExpr](decl) {
		if t.isWait(call) && call.End() <= test.End() && (last == nil || call.End() > last.End()) {
			last = call
		}
	}
	if last == nil {
		return nil
	}
	made := map[types.Object]bool{}
	for _, body := range t.callbacks(last) {
		for call := range inside[*ast.CallExpr](body) {
			if callee := t.callee(call); mayChange(callee) && !sdk.IsWait(callee) {
				made[callee] = true
			}
		}
	}
	if len(made) > 0 { // the callback itself, called by name
		for _, arg := range last.Args {
			if obj := t.objectOf(arg); obj != nil {
				made[obj] = true
			}
		}
	}
	return made
}

// reads matches the names of calls that are safe to repeat. A word in the middle
// of a name proves nothing, as in PromoteReadReplica.
var reads = regexp.MustCompile(`^(?i:batch)?(?i:get|list|describe|read|find|fetch|lookup|query|search|show|head|check|status|` +
	`extract|parse|marshal|unmarshal|expand|flatten|byid)([A-Z0-9_]|$)|Exists$|^(resource|dataSource).*Read$`)

// mayChange reports whether fn looks like a call to an API that is not a read:
// it can fail, and its business is not to make or handle errors.
func mayChange(fn types.Object) bool {
	if fn == nil || reads.MatchString(fn.Name()) && !strings.Contains(fn.Name(), "OrCreate") {
		return false
	}
	if pkg := fn.Pkg(); pkg == nil || pkg.Name() == "fmt" || strings.HasSuffix(pkg.Name(), "errors") || strings.HasPrefix(pkg.Path(), "github.com/hashicorp/terraform-plugin-") {
		return false
	}
	sig, ok := fn.Type().Underlying().(*types.Signature)
	if !ok {
		return false
	}
	hasError := func(vars *types.Tuple) bool {
		return slices.ContainsFunc(slices.Collect(vars.Variables()), func(v *types.Var) bool { return isError(v.Type()) })
	}
	return hasError(sig.Results()) && !hasError(sig.Params())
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
