package boundary

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/settle/settle/retry/cmd/settlefix/internal/sdk"
)

// addTies links what must change type together. Nearly all of it is one rule:
// whatever has a type that changes is tied to the syntax around it. That joins
// the two sides of an assignment, a call to its arguments, and a name to its type.
func (b builder) addTies(n ast.Node, stack []ast.Node) {
	switch n := n.(type) {
	case *ast.FuncDecl: // it may implement an interface
		if n.Recv != nil && b.changes(n.Name) {
			b.tie(b.nodeOf(n), node{method: n.Name.Name})
		}
	case *ast.CaseClause:
		if v := b.info.Implicits[n]; v != nil && changes(v.Type()) {
			b.tie(b.nodeOf(n), node{decl: v.Pos()})
		}
	case *ast.CompositeLit:
		if s := b.unkeyed(n); s != nil {
			for i, elt := range n.Elts {
				if changes(s.Field(i).Type()) {
					b.tie(b.typeNode(elt), node{decl: s.Field(i).Pos()})
				}
			}
		}
	case *ast.SelectorExpr:
		b.tieEmbedded(n)
	case *ast.Ident:
		if sdk.IsWait(b.info.Uses[n]) {
			b.sources[b.nodeOf(n)] = true
		}
		if field, ok := b.info.Defs[n].(*types.Var); ok && field.Embedded() && changes(field.Type()) {
			b.tie(b.typeNode(n), node{decl: field.Pos()})
		}
	}

	if !b.changes(n) {
		return
	}
	b.sources[b.typeNode(n)] = true
	parent := stack[len(stack)-1]
	if _, ok := parent.(*ast.ReturnStmt); ok {
		_, parent = enclosingFunc(stack)
	}
	b.tie(b.typeNode(n), b.typeNode(parent))
}

// tieEmbedded ties a selection to the embedded helper that it goes through.
func (b builder) tieEmbedded(n *ast.SelectorExpr) {
	sel := b.info.Selections[n]
	if sel == nil {
		return
	}
	t, path := sel.Recv(), sel.Index()
	for _, i := range path[:len(path)-1] {
		field := deref(t).Underlying().(*types.Struct).Field(i)
		if t = field.Type(); changes(t) {
			b.tie(b.typeNode(n), node{decl: field.Pos()})
		}
	}
}

// typeNode is nodeOf, except that a use of something generic stands alone:
// its type arguments say nothing about the other uses.
func (b builder) typeNode(n ast.Node) node {
	switch n := n.(type) {
	case *ast.ParenExpr:
		return b.typeNode(n.X)
	case *ast.SelectorExpr:
		return b.typeNode(n.Sel)
	case *ast.Ident:
		if obj := b.info.Uses[n]; obj != nil && !changes(origin(obj).Type()) {
			return node{syntax: n}
		}
	}
	return b.nodeOf(n)
}

func origin(obj types.Object) types.Object {
	switch obj := obj.(type) {
	case *types.Var:
		return obj.Origin()
	case *types.Func:
		return obj.Origin()
	}
	return obj
}

// changes reports whether the migration can change the type of n. Syntax that
// has no type answers for what is in it.
func (b builder) changes(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.KeyValueExpr:
		return b.changes(n.Key) || b.changes(n.Value)
	case *ast.Field:
		return b.changes(n.Type)
	case *ast.FieldList:
		return n != nil && slices.ContainsFunc(n.List, func(f *ast.Field) bool { return b.changes(f) })
	case *ast.FuncType:
		return b.changes(n.Params) || b.changes(n.Results)
	case ast.Expr:
		return changes(b.info.TypeOf(n))
	}
	return false
}

func (g *graph) tie(a, b node) {
	g.ties.add(a, b)
	g.ties.add(b, a)
}
