package checks

import (
	"go/ast"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/settle/settle/retry/cmd/settlefix/internal/sdk"
)

// waits knows which calls wait, directly or through the provider's own wrappers.
type waits struct {
	*code
	wrappers map[types.Object]bool
}

// returnsWaitError marks a function that returns the error of a wait as it is.
type returnsWaitError struct{}

func (*returnsWaitError) AFact() {}

var waitsAnalyzer = &analysis.Analyzer{
	Name:       "settlewaits",
	Doc:        "find the functions that return the error of a wait",
	Requires:   []*analysis.Analyzer{codeAnalyzer},
	FactTypes:  []analysis.Fact{new(returnsWaitError)},
	ResultType: reflect.TypeFor[*waits](),
	Run: func(pass *analysis.Pass) (any, error) {
		w := &waits{codeOf(pass), map[types.Object]bool{}}
		markFuncs(pass, new(returnsWaitError), func(fn *ast.FuncDecl) bool {
			return slices.ContainsFunc(returns(fn), func(result ast.Expr) bool {
				if _, ok := w.TypeOf(result).(*types.Tuple); !ok && !isError(w.TypeOf(result)) {
					return false
				}
				callee := w.callee(w.valueOf(result))
				return sdk.IsWait(callee) || callee != nil && pass.ImportObjectFact(callee, new(returnsWaitError))
			})
		})
		for _, f := range pass.AllObjectFacts() {
			w.wrappers[f.Object] = true
		}
		return w, nil
	},
}

func waitsOf(pass *analysis.Pass) *waits { return pass.ResultOf[waitsAnalyzer].(*waits) }

// isWait reports whether e is a call that returns the error of a wait.
func (w *waits) isWait(e ast.Expr) bool {
	callee := w.callee(e)
	return sdk.IsWait(callee) || w.wrappers[callee]
}

// isWaitText reports whether e is the text of a wait's error.
func (w *waits) isWaitText(e ast.Expr) bool {
	call, ok := w.valueOf(e).(*ast.CallExpr)
	if !ok {
		return false
	}
	sel, ok := call.Fun.(*ast.SelectorExpr)
	return ok && sel.Sel.Name == "Error" && w.isWait(w.valueOf(sel.X))
}

// callbacks returns the bodies of the functions that a wait calls, as far as
// they are in this package.
func (w *waits) callbacks(wait *ast.CallExpr) (bodies []*ast.BlockStmt) {
	args := wait.Args
	if sel, ok := wait.Fun.(*ast.SelectorExpr); ok && sdk.TypeName(w.TypeOf(sel.X)) == "StateChangeConf" {
		conf := w.valueOf(sel.X)
		if addr, ok := conf.(*ast.UnaryExpr); ok {
			conf = addr.X
		}
		if lit, ok := conf.(*ast.CompositeLit); ok {
			args = []ast.Expr{w.fields(lit)["Refresh"]}
		}
	}
	for _, arg := range args {
		arg = w.valueOf(arg)
		if call, ok := arg.(*ast.CallExpr); ok && w.Types[call.Fun].IsType() {
			arg = w.valueOf(call.Args[0])
		} else if ok && isFunc(w.TypeOf(call)) { // a function that makes the callback
			arg = call.Fun
		}
		if lit, ok := arg.(*ast.FuncLit); ok {
			bodies = append(bodies, lit.Body)
		} else if fn := w.funcs[w.objectOf(arg)]; fn != nil && fn.Body != nil {
			bodies = append(bodies, fn.Body)
		}
	}
	return bodies
}

// fields returns the values in a struct literal by field name.
func (c *code) fields(lit *ast.CompositeLit) map[string]ast.Expr {
	t := c.TypeOf(lit).Underlying()
	if p, ok := t.(*types.Pointer); ok {
		t = p.Elem().Underlying()
	}
	values := map[string]ast.Expr{}
	for i, elt := range lit.Elts {
		if kv, ok := elt.(*ast.KeyValueExpr); ok {
			values[kv.Key.(*ast.Ident).Name] = kv.Value
		} else {
			values[t.(*types.Struct).Field(i).Name()] = elt
		}
	}
	return values
}
