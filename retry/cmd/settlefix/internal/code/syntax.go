package code

import (
	"go/ast"
	"iter"
	"slices"
)

// Inside yields the nodes of type N at or below root, in source order.
func Inside[N ast.Node](root ast.Node) iter.Seq[N] {
	return func(yield func(N) bool) {
		for n := range ast.Preorder(root) {
			if n, ok := n.(N); ok && !yield(n) {
				return
			}
		}
	}
}

// Own lists the nodes of type N at or below root, leaving out those in function
// literals. Inner nodes come first, which for calls is the order that they run in.
func Own[N ast.Node](root ast.Node) (nodes []N) {
	var stack []ast.Node
	ast.Inspect(root, func(n ast.Node) bool {
		if _, ok := n.(*ast.FuncLit); ok {
			return false
		}
		if n != nil {
			stack = append(stack, n)
			return true
		}
		if done, ok := stack[len(stack)-1].(N); ok {
			nodes = append(nodes, done)
		}
		stack = stack[:len(stack)-1]
		return true
	})
	return nodes
}

// Assignments yields each target that is assigned or declared below root, with
// its value. An expression with several values stands for each of them.
func Assignments(root ast.Node) iter.Seq2[ast.Expr, ast.Expr] {
	return func(yield func(ast.Expr, ast.Expr) bool) {
		for n := range ast.Preorder(root) {
			targets, values := Sides(n)
			for i, target := range targets {
				if len(values) > 0 && !yield(target, values[min(i, len(values)-1)]) {
					return
				}
			}
		}
	}
}

// Sides returns the two sides of an assignment or of a declaration of variables.
// Any other node has none.
func Sides(n ast.Node) (targets, values []ast.Expr) {
	switch n := n.(type) {
	case *ast.AssignStmt:
		return n.Lhs, n.Rhs
	case *ast.ValueSpec:
		for _, name := range n.Names {
			targets = append(targets, name)
		}
		return targets, n.Values
	}
	return nil, nil
}

// Contains reports whether inner is at or below outer.
func Contains(outer, inner ast.Node) bool {
	return outer.Pos() <= inner.Pos() && inner.End() <= outer.End()
}

// AnyContains reports whether inner is at or below one of the nodes.
func AnyContains(nodes []ast.Node, inner ast.Node) bool {
	return slices.ContainsFunc(nodes, func(n ast.Node) bool { return Contains(n, inner) })
}
