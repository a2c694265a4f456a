package checks

import (
	"go/ast"
	"iter"

	"golang.org/x/tools/go/ast/inspector"
)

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
