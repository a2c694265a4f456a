// Package boundary finds the uses of the helpers that must stay on the SDK,
// because they meet code that is not being migrated.
//
// Two uses must be on the same side if their types meet, or the result would
// not compile (ties.go). They must also be if a value from one can reach a type
// assertion of the other, which would compile and be false (flows.go). Starting
// from the uses that cannot move, this package follows both kinds of link. Both
// ignore the order of statements, so it errs towards keeping.
package boundary

import (
	"fmt"
	"go/ast"
	"slices"

	"github.com/settle/settle/retry/cmd/settlefix/internal/load"
	"github.com/settle/settle/retry/cmd/settlefix/internal/sdk"
)

// Kept is the set of uses that stay on the SDK.
type Kept struct {
	Notes []load.Note // one for each declaration with such uses

	graph   *graph
	because map[node]string // the package that holds a node to the SDK
	emits   map[node]bool   // may hold a value of an SDK type
	feeds   map[node]bool   // may reach an assertion on an SDK type
}

// Find works out what must stay in p.
func Find(p *load.Program) *Kept {
	k := &Kept{because: map[node]string{}, emits: map[node]bool{}, feeds: map[node]bool{}}
	for _, f := range p.Files {
		if p.Selected(f.Path) {
			continue
		}
		for _, id := range uses(f, f.Syntax) {
			if k.graph == nil { // most providers never need it
				k.graph = newGraph(p)
			}
			k.keep(node{syntax: id}, f.Packages[0].PkgPath)
		}
	}
	for _, f := range p.Files {
		if k.graph != nil && p.Selected(f.Path) {
			k.note(p, f)
		}
	}
	return k
}

// Has reports whether the use of a helper at id stays.
func (k *Kept) Has(id *ast.Ident) bool { return k.because[node{syntax: id}] != "" }

func (k *Kept) keep(n node, because string) {
	if k.because[n] != "" {
		return
	}
	k.because[n] = because
	for _, next := range k.graph.ties[n] {
		k.keep(next, because)
	}
	for _, operand := range k.graph.operands[n] {
		k.backward(operand, because)
	}
	if k.graph.sources[n] {
		k.forward(n, because)
	}
}

// forward keeps the assertions that the value in n can reach.
func (k *Kept) forward(n node, because string) {
	if k.emits[n] {
		return
	}
	k.emits[n] = true
	for _, assertion := range k.graph.assertions[n] {
		k.keep(assertion, because)
	}
	for _, next := range k.graph.into[n] {
		k.forward(next, because)
	}
}

// backward keeps whatever can put a value into n.
func (k *Kept) backward(n node, because string) {
	if k.feeds[n] {
		return
	}
	k.feeds[n] = true
	if k.graph.sources[n] {
		k.keep(n, because)
	}
	for _, next := range k.graph.from[n] {
		k.backward(next, because)
	}
}

func (k *Kept) note(p *load.Program, f *load.File) {
	for _, decl := range f.Syntax.Decls {
		ids := uses(f, decl)
		i := slices.IndexFunc(ids, k.Has)
		if i < 0 {
			continue
		}
		k.Notes = append(k.Notes, load.Note{
			Pos: p.Position(ids[i].Pos()),
			Message: fmt.Sprintf("%s is left on the SDK, because its type or its errors are shared with %s, which is not being migrated; "+
				"migrate that package too, then run settlefix again", ids[i].Name, k.because[node{syntax: ids[i]}]),
		})
	}
}

// uses returns the uses of the SDKs' helpers under root.
func uses(f *load.File, root ast.Node) (ids []*ast.Ident) {
	for n := range ast.Preorder(root) {
		if id, ok := n.(*ast.Ident); ok && sdk.Moves(f.Packages[0].TypesInfo.Uses[id]) {
			ids = append(ids, id)
		}
	}
	return ids
}
