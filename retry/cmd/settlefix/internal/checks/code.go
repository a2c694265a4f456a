package checks

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"iter"
	"reflect"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/inspect"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"
)

// code answers the questions about a package that the analyzers share.
type code struct {
	*types.Info
	root     inspector.Cursor
	assigned map[types.Object][]assignment // in source order
	funcs    map[types.Object]*ast.FuncDecl
}

// An assignment gives a variable the value of an expression, or one of its values.
type assignment struct {
	end   token.Pos
	value ast.Expr
}

var codeAnalyzer = &analysis.Analyzer{
	Name:       "settlecode",
	Doc:        "index assignments and functions for the other analyzers",
	Requires:   []*analysis.Analyzer{inspect.Analyzer},
	ResultType: reflect.TypeFor[*code](),
	Run: func(pass *analysis.Pass) (any, error) {
		c := &code{
			Info:     pass.TypesInfo,
			root:     pass.ResultOf[inspect.Analyzer].(*inspector.Inspector).Root(),
			assigned: map[types.Object][]assignment{},
			funcs:    map[types.Object]*ast.FuncDecl{},
		}
		for cur := range c.root.Preorder((*ast.AssignStmt)(nil), (*ast.ValueSpec)(nil), (*ast.FuncDecl)(nil)) {
			switch n := cur.Node().(type) {
			case *ast.AssignStmt:
				for i, lhs := range n.Lhs {
					c.record(lhs, i, n.Rhs)
				}
			case *ast.ValueSpec:
				for i, name := range n.Names {
					c.record(name, i, n.Values)
				}
			case *ast.FuncDecl:
				c.funcs[c.Defs[n.Name]] = n
			}
		}
		return c, nil
	},
}

func codeOf(pass *analysis.Pass) *code { return pass.ResultOf[codeAnalyzer].(*code) }

func (c *code) record(lhs ast.Expr, i int, values []ast.Expr) {
	if id, ok := lhs.(*ast.Ident); ok && c.ObjectOf(id) != nil && len(values) > 0 {
		value := values[min(i, len(values)-1)]
		c.assigned[c.ObjectOf(id)] = append(c.assigned[c.ObjectOf(id)], assignment{value.End(), value})
	}
}

// TypeOf is never nil, as [types.Info.TypeOf] is for what comes from cgo.
func (c *code) TypeOf(e ast.Expr) types.Type {
	return cmp.Or(c.Info.TypeOf(e), types.Type(types.Typ[types.Invalid]))
}

// textOf returns the value of e if that is a constant string, and else "".
func (c *code) textOf(e ast.Expr) string {
	if v := c.Types[e].Value; v != nil && v.Kind() == constant.String {
		return constant.StringVal(v)
	}
	return ""
}

// valueOf follows a variable to what was last assigned to it above e.
func (c *code) valueOf(e ast.Expr) ast.Expr {
	e = ast.Unparen(e)
	if id, ok := e.(*ast.Ident); ok {
		for _, a := range slices.Backward(c.assigned[c.Uses[id]]) {
			if a.end <= id.Pos() {
				return c.valueOf(a.value)
			}
		}
	}
	return e
}

// objectOf returns what a name, plain or qualified, refers to.
func (c *code) objectOf(e ast.Expr) types.Object {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return c.ObjectOf(e)
	case *ast.SelectorExpr:
		return c.Uses[e.Sel]
	}
	return nil
}

// callee returns what e calls, or nil if e is not a call of something named.
func (c *code) callee(e ast.Expr) types.Object {
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok {
		return typeutil.Callee(c.Info, call)
	}
	return nil
}

// is reports whether obj is one of the named members of the package at path.
func is(obj types.Object, path string, names ...string) bool {
	return obj != nil && obj.Pkg() != nil && obj.Pkg().Path() == path && slices.Contains(names, obj.Name())
}

// isType reports whether t is the named type of the package at path.
func isType(t types.Type, path, name string) bool {
	n, ok := types.Unalias(t).(*types.Named)
	return ok && is(n.Obj(), path, name)
}

func isError(t types.Type) bool {
	return types.Identical(t, types.Universe.Lookup("error").Type())
}

func isFunc(t types.Type) bool {
	_, ok := t.Underlying().(*types.Signature)
	return ok
}

// each yields the nodes of type N at or below cur, in source order.
func each[N ast.Node](cur inspector.Cursor) iter.Seq2[inspector.Cursor, N] {
	return func(yield func(inspector.Cursor, N) bool) {
		var filter N
		for cur := range cur.Preorder(filter) {
			if !yield(cur, cur.Node().(N)) {
				return
			}
		}
	}
}

// inside yields the nodes of type N at or below root, in source order.
func inside[N ast.Node](root ast.Node) iter.Seq[N] {
	return func(yield func(N) bool) {
		for n := range ast.Preorder(root) {
			if n, ok := n.(N); ok && !yield(n) {
				return
			}
		}
	}
}

func isNode[N ast.Node](cur inspector.Cursor) bool {
	_, ok := cur.Node().(N)
	return ok
}

// declarationOf returns the top-level declaration around cur.
func declarationOf(cur inspector.Cursor) inspector.Cursor {
	for !isNode[*ast.File](cur.Parent()) {
		cur = cur.Parent()
	}
	return cur
}

// returns lists the expressions that a function returns, leaving out those of
// the function literals in it.
func returns(fn *ast.FuncDecl) (results []ast.Expr) {
	ast.Inspect(fn, func(n ast.Node) bool {
		if ret, ok := n.(*ast.ReturnStmt); ok {
			results = append(results, ret.Results...)
		}
		_, nested := n.(*ast.FuncLit)
		return !nested
	})
	return results
}

// markFuncs exports fact for each function of the package that qualifies. One
// function may qualify by calling another, so it repeats until none is new.
func markFuncs(pass *analysis.Pass, fact analysis.Fact, qualifies func(*ast.FuncDecl) bool) {
	for again := true; again; {
		again = false
		for obj, decl := range codeOf(pass).funcs {
			if obj != nil && !pass.ImportObjectFact(obj, fact) && qualifies(decl) {
				pass.ExportObjectFact(obj, fact)
				again = true
			}
		}
	}
}
