package boundary

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"

	"github.com/settle/settle/retry/cmd/settlefix/internal/load"
	"github.com/settle/settle/retry/cmd/settlefix/internal/sdk"
)

// A node is something that has a type or holds a value. One of the first three
// fields is set. As a value, a function stands for its results.
type node struct {
	syntax ast.Node  // an expression or a statement
	decl   token.Pos // a variable, field, function or type, the same in every build
	method string    // every interface method of this name
	depth  int       // 1 for the arguments passed to the above, 2 for those passed to them
}

// args returns the node for all the arguments that n is called with.
func (n node) args() node {
	n.depth++
	return n
}

// links is a relation between nodes.
type links map[node][]node

func (l links) add(from, to node) { l[from] = append(l[from], to) }

type graph struct {
	ties       links // both ways
	into, from links // values, with the flow and against it
	assertions links // from an operand to the assertions on it
	operands   links // the reverse
	sources    map[node]bool

	visible map[string]bool // packages whose function bodies are in the graph
}

func newGraph(p *load.Program) *graph {
	g := &graph{
		ties: links{}, into: links{}, from: links{}, assertions: links{}, operands: links{},
		sources: map[node]bool{}, visible: map[string]bool{},
	}
	for _, pkg := range p.Packages {
		g.visible[pkg.PkgPath] = true
	}
	for _, pkg := range p.Packages {
		b := builder{g, pkg.TypesInfo}
		for _, f := range pkg.Syntax {
			ast.PreorderStack(f, nil, func(n ast.Node, stack []ast.Node) bool {
				b.addTies(n, stack)
				b.addFlows(n, stack)
				return true
			})
		}
	}
	return g
}

// A builder adds one package to a graph.
type builder struct {
	*graph
	info *types.Info
}

// nodeOf returns the node that n denotes. Each use of a helper is a node of its
// own, since two calls of Retry need not be on the same side.
func (b builder) nodeOf(n ast.Node) node {
	switch n := n.(type) {
	case *ast.ParenExpr:
		return b.nodeOf(n.X)
	case *ast.SelectorExpr:
		return b.nodeOf(n.Sel)
	case *ast.FuncDecl:
		return b.nodeOf(n.Name)
	case *ast.Ident:
		obj := cmp.Or(b.info.Uses[n], b.info.Defs[n]) // an embedded field is both
		if obj == nil {                               // the x of "switch x := v.(type)"
			return node{decl: n.Pos()}
		}
		if fn, ok := obj.(*types.Func); ok && fn.Signature().Recv() != nil && types.IsInterface(fn.Signature().Recv().Type()) {
			return node{method: fn.Name()}
		}
		if obj.Pos().IsValid() && sdk.Name(obj) == "" {
			return node{decl: obj.Pos()}
		}
	}
	return node{syntax: n}
}

// enclosingFunc returns the innermost function on the stack, and its type.
func enclosingFunc(stack []ast.Node) (ast.Node, *ast.FuncType) {
	for i := len(stack) - 1; i >= 0; i-- {
		switch fn := stack[i].(type) {
		case *ast.FuncDecl:
			return fn, fn.Type
		case *ast.FuncLit:
			return fn, fn.Type
		}
	}
	return nil, nil
}

// unkeyed returns the struct that lit fills in by position, or nil.
func (b builder) unkeyed(lit *ast.CompositeLit) *types.Struct {
	t := b.info.TypeOf(lit)
	if t == nil || len(lit.Elts) == 0 {
		return nil
	}
	if _, keyed := lit.Elts[0].(*ast.KeyValueExpr); keyed {
		return nil
	}
	s, _ := deref(t).Underlying().(*types.Struct)
	if s == nil || sdk.Name(s.Field(0)) != "" {
		return nil
	}
	return s
}
