package calls

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/settle/settle/retry/cmd/settlefix/internal/code"
)

// A setting is a named part of a request: a field, a key, a header or a parameter.
type setting struct {
	name  string
	value code.Operand
}

// A request collects the settings that reach a call through its operands.
type request struct {
	settings []setting
	seen     map[ast.Node]bool
	repeated []ast.Node // code that runs for each attempt, so that what follows the call also precedes it
}

func settingsOf(call code.Call, repeated []ast.Node) []setting {
	r := &request{seen: map[ast.Node]bool{}, repeated: repeated}
	r.add(call.At(call.Expr))
	return r.settings
}

func (r *request) add(o code.Operand) {
	if r.seen[o.Expr] {
		return
	}
	r.seen[o.Expr] = true
	switch e := o.Expr.(type) {
	case *ast.Ident:
		r.addChanges(o, e)
		for _, arg := range o.Passed(o.Uses[e]) {
			r.add(arg)
		}
	case *ast.CompositeLit:
		for _, elt := range e.Elts {
			if kv, ok := elt.(*ast.KeyValueExpr); ok {
				r.set(o.Frame, kv.Key, kv.Value)
			} else {
				r.add(o.At(elt))
			}
		}
	case *ast.StarExpr:
		r.add(o.At(e.X))
	case *ast.CallExpr:
		r.addCall(o.Frame, e)
	}
	if origin, ok := o.Origin(); ok {
		r.add(origin)
	}
}

// set records that a field, a key or an element is given a value.
func (r *request) set(f *code.Frame, target, value ast.Expr) {
	if index, ok := target.(*ast.IndexExpr); ok {
		target = index.Index
	}
	name := f.At(target).Text()
	if obj := f.Named(target); name == "" && obj != nil {
		name = obj.Name()
	}
	r.settings = append(r.settings, setting{name, f.At(value)})
	r.add(f.At(value))
}

// addChanges adds what is done to a variable between its last assignment and its use.
func (r *request) addChanges(o code.Operand, use *ast.Ident) {
	v, ok := o.Uses[use].(*types.Var)
	if !ok || v.Kind() == types.PackageVar || v.Kind() == types.RecvVar || code.IsBasic(v.Type(), ^types.BasicInfo(0)) || code.TypeName(v.Type()) == "ResourceData" {
		return
	}
	from := v.Pos()
	if last := o.LastAssigned(use); last != nil {
		from = last.End()
	}
	to := use.Pos()
	for _, n := range r.repeated {
		if code.Contains(n, use) && from < n.Pos() {
			to = max(to, n.End())
		}
	}
	ast.Inspect(o.Declaration(use), func(n ast.Node) bool {
		if n == nil || n.End() < from || n.Pos() > to {
			return false
		}
		if _, isStmt := n.(ast.Stmt); isStmt && from <= n.Pos() && n.End() <= to {
			r.addChange(o.Frame, n, v)
		}
		return true
	})
}

// addChange adds what a statement puts into v.
func (r *request) addChange(f *code.Frame, n ast.Node, v types.Object) {
	targets, values := code.Sides(n)
	for i, target := range targets {
		if _, whole := target.(*ast.Ident); !whole && f.Base(target) == v {
			r.set(f, target, values[min(i, len(values)-1)])
		}
	}
	stmt, ok := n.(*ast.ExprStmt)
	if !ok {
		return
	}
	// A setter, or a helper that fills it in. A call that can fail is another request.
	if call, ok := stmt.X.(*ast.CallExpr); ok && !slices.ContainsFunc(f.ResultsOf(call), code.IsFailure) &&
		(f.Base(call.Fun) == v || slices.ContainsFunc(call.Args, func(e ast.Expr) bool { return f.Base(e) == v })) {
		r.add(f.At(call))
	}
}

// addCall adds a call's arguments, under each name that they may go by, and what a helper builds from them.
func (r *request) addCall(f *code.Frame, call *ast.CallExpr) {
	sig, ok := f.TypeOf(call.Fun).Underlying().(*types.Signature)
	if !ok {
		return
	}
	for i, arg := range call.Args {
		names := []string{f.CalleeName(call)} // WithClientToken(token)
		if i < sig.Params().Len() {
			names = append(names, sig.Params().At(i).Name())
		}
		if i > 0 {
			names = append(names, f.TextOf(call.Args[i-1])) // Header.Set("Idempotency-Key", token)
		}
		for _, name := range names {
			r.settings = append(r.settings, setting{name, f.At(arg)})
		}
		r.add(f.At(arg))
	}
	if recv := f.Receiver(call); recv != nil {
		r.add(f.At(recv))
	}

	helper := f.Enter(call)
	if helper == nil || r.seen[helper.Body] {
		return
	}
	r.seen[helper.Body] = true
	for _, ret := range code.Own[*ast.ReturnStmt](helper.Body) {
		if len(ret.Results) > 0 && !code.IsFailure(helper.TypeOf(ret.Results[0])) {
			r.add(helper.At(ret.Results[0]))
		}
	}
	for target, value := range code.Assignments(helper.Body) {
		if _, whole := target.(*ast.Ident); !whole && helper.Passed(helper.Base(target)) != nil {
			r.set(helper, target, value)
		}
	}
}
