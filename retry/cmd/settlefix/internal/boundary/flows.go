package boundary

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/settle/settle/retry/cmd/settlefix/internal/sdk"
)

// addFlows links each value that can hide a helper's, most often an error, to
// where it goes next, and to the assertions on it.
func (b builder) addFlows(n ast.Node, stack []ast.Node) {
	switch n := n.(type) {
	case *ast.AssignStmt:
		for i, lhs := range n.Lhs {
			b.store(n.Rhs[min(i, len(n.Rhs)-1)], lhs)
		}
	case *ast.ValueSpec:
		for i := 0; i < len(n.Names) && len(n.Values) > 0; i++ {
			b.store(n.Values[min(i, len(n.Values)-1)], n.Names[i])
		}
	case *ast.RangeStmt:
		b.store(n.X, n.Key)
		b.store(n.X, n.Value)
	case *ast.SendStmt:
		b.store(n.Value, n.Chan)
	case *ast.ReturnStmt:
		fn, _ := enclosingFunc(stack)
		b.flow(b.nodeOf(fn), n.Results...)

	case *ast.FuncDecl:
		b.addFunc(b.nodeOf(n), n.Type)
		if n.Recv != nil {
			b.link(b.nodeOf(n), node{method: n.Name.Name}, true)
		}
	case *ast.FuncLit:
		b.addFunc(b.nodeOf(n), n.Type)
	case *ast.CallExpr:
		b.addCall(n)

	case *ast.CompositeLit:
		b.addLiteral(n)
	case *ast.SelectorExpr:
		if sdk.Name(b.info.Uses[n.Sel]) != "" { // conf.WaitForState, timeout.LastError
			b.flow(b.nodeOf(n), n.X)
		}
	case *ast.UnaryExpr:
		b.flow(b.nodeOf(n), n.X)
	case *ast.StarExpr:
		b.flow(b.nodeOf(n), n.X)
	case *ast.IndexExpr:
		b.flow(b.nodeOf(n), n.X)
	case *ast.IndexListExpr:
		b.flow(b.nodeOf(n), n.X)
	case *ast.SliceExpr:
		b.flow(b.nodeOf(n), n.X)

	case *ast.TypeAssertExpr:
		if n.Type == nil {
			b.addTypeSwitch(n, stack)
			break
		}
		b.flow(b.nodeOf(n), n.X)
		if b.changes(n.Type) {
			b.assert(n, n.X)
		}
	}
}

func (b builder) addFunc(fn node, t *ast.FuncType) {
	for _, field := range t.Params.List {
		for _, name := range field.Names {
			if t := b.info.TypeOf(name); canHide(t) {
				b.link(fn.args(), b.nodeOf(name), isFunc(t))
			}
		}
	}
	if t.Results != nil {
		for _, field := range t.Results.List {
			for _, name := range field.Names {
				b.flow(fn, name)
			}
		}
	}
}

func (b builder) addCall(call *ast.CallExpr) {
	b.flow(b.nodeOf(call), call.Fun)
	b.flow(b.nodeOf(call.Fun).args(), call.Args...)

	// Code that is out of sight may return what it was given, as fmt.Errorf
	// does, or have its receiver do so later, as errgroup.Group.Go does.
	if fn := typeutil.StaticCallee(b.info, call); fn == nil || fn.Pkg() == nil || !b.visible[fn.Pkg().Path()] {
		b.flow(b.nodeOf(call), call.Args...)
		if sel, ok := call.Fun.(*ast.SelectorExpr); ok && b.info.Selections[sel] != nil {
			b.link(b.nodeOf(sel.X), b.nodeOf(call), false)
			for _, arg := range call.Args {
				if isFunc(b.info.TypeOf(arg)) {
					b.store(arg, sel.X)
				}
			}
		}
	}

	// errors.As(err, &target), errors.AsType[T](err) and their likes.
	asserts := slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return isTarget(b.info.TypeOf(arg)) })
	if index, ok := call.Fun.(*ast.IndexExpr); ok && b.changes(index.Index) {
		b.tie(b.nodeOf(index), b.nodeOf(call))
		asserts = true
	}
	if asserts {
		b.assert(call, call.Args...)
	}
}

func (b builder) addLiteral(lit *ast.CompositeLit) {
	s := b.unkeyed(lit)
	for i, elt := range lit.Elts {
		if kv, ok := elt.(*ast.KeyValueExpr); ok {
			elt = kv.Value
			b.store(elt, kv.Key)
		} else if s != nil {
			b.flow(node{decl: s.Field(i).Pos()}, elt)
		}
		b.flow(b.nodeOf(lit), elt)
	}
}

// addTypeSwitch adds the switch whose guard is x.(type).
func (b builder) addTypeSwitch(guard *ast.TypeAssertExpr, stack []ast.Node) {
	if assign, ok := stack[len(stack)-1].(*ast.AssignStmt); ok {
		b.store(guard.X, assign.Lhs[0])
	}
	for _, clause := range stack[len(stack)-2].(*ast.TypeSwitchStmt).Body.List {
		if slices.ContainsFunc(clause.(*ast.CaseClause).List, func(t ast.Expr) bool { return b.changes(t) }) {
			b.assert(clause, guard.X)
		}
	}
}

// store adds the flow of an assignment. A store into part of something is a
// store into all of it, except that the fields of other types are kept apart.
func (b builder) store(value, to ast.Expr) {
	switch to := ast.Unparen(to).(type) {
	case nil:
	case *ast.IndexExpr:
		b.store(value, to.X)
	case *ast.StarExpr:
		b.store(value, to.X)
	default:
		if sel, ok := to.(*ast.SelectorExpr); ok && sdk.Name(b.info.Uses[sel.Sel]) != "" {
			to = sel.X
		}
		b.flow(b.nodeOf(to), value)
	}
}

func (b builder) flow(to node, values ...ast.Expr) {
	for _, v := range values {
		if t := b.info.TypeOf(v); canHide(t) {
			b.link(b.nodeOf(v), to, isFunc(t))
		}
	}
}

// link adds one flow. When a function flows, its arguments flow the other way.
func (g *graph) link(from, to node, isFunc bool) {
	g.into.add(from, to)
	g.from.add(to, from)
	if isFunc {
		g.link(to.args(), from.args(), false)
	}
}

func (b builder) assert(assertion ast.Node, operands ...ast.Expr) {
	for _, operand := range operands {
		b.assertions.add(b.nodeOf(operand), b.nodeOf(assertion))
		b.operands.add(b.nodeOf(assertion), b.nodeOf(operand))
	}
}

func isFunc(t types.Type) bool {
	if t == nil {
		return false
	}
	_, ok := t.Underlying().(*types.Signature)
	return ok
}
